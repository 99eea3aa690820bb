// How a tree grows; `hornbeam.growth.options.GrowthOptions` gives the meaning of each field.
#pragma once

#include <cstdint>

#include "data/ranked_table.hpp"
#include "data/target.hpp"
#include "split/splitter.hpp"

namespace hornbeam {

constexpr uint32_t kNoLimit = UINT32_MAX;

struct GrowthOptions {
  SplitRules rules;
  uint32_t max_depth = kNoLimit;
  uint32_t max_leaf_nodes = kNoLimit;
  uint32_t min_samples_split = 2;
  uint32_t min_samples_leaf = 1;
  double min_weight_fraction_leaf = 0;
  double min_impurity_decrease = 0;
  uint32_t max_features = kNoLimit;
  uint32_t root_feature = Split::kNoColumn;
  bool in_ensemble = false;

  bool is_best_first() const { return max_leaf_nodes != kNoLimit; }
};

// All that stays the same from tree to tree.
struct Problem {
  const RankedTable& table;
  const Target& target;
  GrowthOptions options;
  // Whether to work out the impurities and the inner nodes' values, which scoring does not need.
  bool in_detail;
  std::vector<KeyValues> key_values = {};  // by column, if thresholds are random

  // What an impurity of 1 is in the user's units.
  double impurity_unit() const {
    const bool is_squared = options.rules.criterion == Criterion::squared_error;
    return is_squared ? target.unit * target.unit : target.unit;
  }
};

}  // namespace hornbeam
