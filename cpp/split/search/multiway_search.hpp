// One branch for each level of a nominal column.
#pragma once

#include "split/search/level_table.hpp"

namespace hornbeam::HORNBEAM_TARGET {

// Levels too small to be a leaf join the heaviest branch, as levels that the node never met do.
// `branch_criterion` is a spare, with which the branches are measured.
template <class Crit>
void search_multiway(Search<Crit>& search, const LevelTable<Crit>& levels, uint32_t column,
                     Crit& branch_criterion) {
  constexpr uint32_t kTooSmall = UINT32_MAX;
  std::vector<uint32_t> branches(levels.size(), kTooSmall);
  uint32_t n_branches = 0, heaviest = 0;
  double most_weight = 0;
  // Missing has the first key, but takes the last branch.
  const uint32_t first = levels[0].key == kMissingKey;
  for (uint32_t i = 0; i < levels.size(); ++i) {
    const uint32_t l = (first + i) % levels.size();
    if (levels[l].n_rows < search.limits->min_rows ||
        levels[l].weight < search.limits->min_weight) {
      continue;
    }
    if (levels[l].weight > most_weight * (1 + kTieTolerance)) {
      most_weight = levels[l].weight;
      heaviest = n_branches;
    }
    branches[l] = n_branches++;
  }
  if (n_branches < 2) return;
  std::replace(branches.begin(), branches.end(), kTooSmall, heaviest);

  std::vector<std::vector<Sample>> rows(n_branches);
  for (uint32_t i = 0; i < search.n_rows(); ++i) {
    rows[branches[levels.level_of_row(i)]].push_back(search.reader.rows().samples[i]);
  }
  std::vector<double> value(search.target.value_size());
  double gain = search.node_weight * search.criterion.impurity();
  for (const std::vector<Sample>& branch : rows) {
    const double weight =
        branch_criterion.open({branch.data(), static_cast<uint32_t>(branch.size())}).weight;
    if (search.rules.criterion == Criterion::poisson) {
      branch_criterion.write_value(value.data());
      if (*std::min_element(value.begin(), value.end()) <= 0) return;
    }
    gain -= weight * branch_criterion.impurity();
  }
  if (search.best->offer(std::max(gain, 0.0), column)) {
    search.best->split().n_branches = n_branches;
    levels.describe(branches, search.best->split());
  }
}

}  // namespace hornbeam::HORNBEAM_TARGET
