// What SHAP must know of a forest, whatever the rows. It takes 8 bytes a leaf.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "hornbeam/forest.hpp"
#include "parallel/job.hpp"
#include "score/quadrature.hpp"

namespace hornbeam {

constexpr int kPointsAtOnce = 8;

struct TreePlan {
  std::vector<double> left_shares;  // of each split's training weight, by its left child / 2
  std::size_t depth = 0;
  std::size_t n_points = 0;  // half the most distinct columns on any path, rounded up
};

struct ShapPlan {
  ShapPlan(Job& job, const Forest& forest);

  std::vector<TreePlan> trees;
  std::map<std::size_t, Quadrature> rules;  // by their number of points
  std::vector<double> base_values;          // the mean leaf value by training weight
};

}  // namespace hornbeam
