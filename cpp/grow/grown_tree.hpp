// A tree as the builder leaves it: in rows, keys and scaled units, with siblings side by side.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/scratch.hpp"
#include "split/split.hpp"

namespace hornbeam {

struct GrownNode {
  double weight;
  uint32_t n_rows;
  uint32_t first_child = 0;  // 0 at a leaf
  uint32_t column;
  Gap gap;
  bool is_cut, met_missing, missing_left;
  bool has_one_class;
  // The class, if the node has only one; otherwise where its prediction starts in `values`.
  std::size_t value_at;
  // For a cut, the drawn threshold or NaN; otherwise see `level_splits`.
  union {
    double drawn_threshold;
    std::size_t level_split;
  };
  double impurity;
};

struct LevelSplit {
  std::size_t first_level;
  uint32_t n_levels, n_branches;
};

struct GrownTree {
  BlockVector<GrownNode> nodes;
  BlockVector<double> values;
  BlockVector<LevelSplit> level_splits;
  BlockVector<LevelBranch> levels;

  // Leaves a root and nothing else, with room for the tree of this many rows.
  void reset(std::size_t n_rows);
  // Puts `subtree` in the place of the leaf `id`.
  void graft(uint32_t id, const GrownTree& subtree);
};

}  // namespace hornbeam
