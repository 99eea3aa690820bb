// The levels of a nominal column that occur in a node, each with the cells of its rows. Missing
// is one more level.
#pragma once

#include "split/search/scan.hpp"

namespace hornbeam::HORNBEAM_TARGET {

template <class Crit>
class LevelTable {
 public:
  struct Level {
    uint32_t key, n_rows;
    double weight;
  };

  // Levels are numbered in the order of their keys.
  void fill(Search<Crit>& search, uint32_t column) {
    const uint32_t n_rows = search.n_rows();
    uint32_t* const index_by_key = index_by_key_.room(search.column(column).last_key + 1);
    levels_.clear();
    distinct_keys_.for_each(search.reader, column, [&](uint32_t key) {
      index_by_key[key] = size();
      levels_.push_back({key, 0, 0});
    });
    const uint32_t count = size();
    if (count < 2) return;

    n_cells_ = search.criterion.n_cells();
    std::fill_n(cells_.room(count * n_cells_), count * n_cells_, 0.0);
    uint32_t* const level_of_row = level_of_row_.room(n_rows);
    search.reader.with_key_at(column, [&](auto key_at) {
      for (uint32_t i = 0; i < n_rows; ++i) {
        const uint32_t level = level_of_row[i] = index_by_key[key_at(i)];
        ++levels_[level].n_rows;
        search.criterion.template row_adder<1>(i)(&cells_[level * n_cells_]);
      }
    });
    for (uint32_t l = 0; l < count; ++l) {
      levels_[l].weight = search.criterion.template weight<1>(cells(l))[0];
    }
  }

  uint32_t size() const { return static_cast<uint32_t>(levels_.size()); }
  const Level& operator[](uint32_t level) const { return levels_[level]; }
  const double* cells(uint32_t level) const { return &cells_[level * n_cells_]; }
  uint32_t level_of_row(uint32_t position) const { return level_of_row_[position]; }

  // Completes the split that `best` has just taken.
  void describe(const std::vector<uint32_t>& branch_of_level, Split& split) const {
    split.levels.resize(size());
    for (uint32_t l = 0; l < size(); ++l) split.levels[l] = {levels_[l].key, branch_of_level[l]};
  }

 private:
  std::vector<Level> levels_;
  DistinctKeys distinct_keys_;
  Scratch<uint32_t> index_by_key_, level_of_row_;
  Scratch<double> cells_;
  std::size_t n_cells_ = 0;
};

}  // namespace hornbeam::HORNBEAM_TARGET
