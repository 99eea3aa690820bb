// The C++ twin of the Python `Tree`, whose docstring gives the meaning of each array.
#pragma once

#include <cstdint>
#include <vector>

namespace hornbeam {

constexpr int32_t kNoNode = -1;
constexpr int32_t kNoFeature = -2;

struct TreeArrays {
  std::vector<int32_t> parent, feature;
  std::vector<double> upper, gap_low, gap_high;
  std::vector<int64_t> level_start{0};
  std::vector<int32_t> levels;
  std::vector<uint8_t> takes_missing, takes_unseen, met_missing;
  std::vector<double> weight;
  std::vector<int64_t> n_node_samples;
  std::vector<double> value;  // nodes × outputs × classes
  std::vector<double> impurity;

  // Calls visit(name, array) for each array; `Self` is TreeArrays, const or not.
  template <class Self, class Visit>
  static void for_each(Self& tree, Visit&& visit) {
    visit("parent", tree.parent);
    visit("feature", tree.feature);
    visit("upper", tree.upper);
    visit("gap_low", tree.gap_low);
    visit("gap_high", tree.gap_high);
    visit("level_start", tree.level_start);
    visit("levels", tree.levels);
    visit("takes_missing", tree.takes_missing);
    visit("takes_unseen", tree.takes_unseen);
    visit("met_missing", tree.met_missing);
    visit("weight", tree.weight);
    visit("n_node_samples", tree.n_node_samples);
    visit("value", tree.value);
    visit("impurity", tree.impurity);
  }
};

}  // namespace hornbeam
