// Tells which branch of a split each key of its node takes.
#pragma once

#include <cstdint>
#include <vector>

#include "data/ranked_table.hpp"
#include "split/split.hpp"

namespace hornbeam {

class Router {
 public:
  // The split is borrowed.
  void set(const Split& split, const RankedColumn& column) {
    split_ = &split;
    if (!split.is_cut() && branch_of_level_.size() <= column.last_key) {
      branch_of_level_.resize(column.last_key + 1);
    }
    for (const LevelBranch& level : split.levels) branch_of_level_[level.key] = level.branch;
  }

  // Calls use(branch_of), with a function that is specialised for the kind of split.
  template <class Use>
  void with_branch_of(Use&& use) const {
    if (split_->is_cut()) {
      // Taking one off every key wraps the missing key round to the very end.
      const uint32_t shift = !split_->missing_left, last_left = split_->key - shift;
      use([=](uint32_t key) { return uint32_t{key - shift > last_left}; });
    } else {
      use([table = branch_of_level_.data()](uint32_t key) { return table[key]; });
    }
  }

 private:
  const Split* split_ = nullptr;
  std::vector<uint32_t> branch_of_level_;
};

}  // namespace hornbeam
