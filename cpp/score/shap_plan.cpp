#include "score/shap_plan.hpp"

#include <algorithm>
#include <cstdint>

namespace hornbeam {

namespace {

// Also gives the tree's mean leaf value, in `means`, which starts at zero.
TreePlan plan_tree(const PackedTree& tree, std::size_t n_columns, double* means) {
  struct Split {
    uint32_t column, number;
    double left_weight;  // negative while the left child is open
  };
  TreePlan plan;
  plan.left_shares.resize(tree.header().n_nodes / 2);
  std::vector<Split> path;
  std::vector<uint32_t> uses(n_columns);
  std::size_t n_distinct = 0;
  double weight = 0;  // of the subtree that was closed last
  tree.for_each_node([&](const PackedNode& node) {
    if (!node.is_leaf()) {
      path.push_back({node.column, static_cast<uint32_t>(node.left / 2), -1});
      n_distinct += uses[node.column]++ == 0;
      return;
    }
    plan.depth = std::max(plan.depth, path.size());
    plan.n_points = std::max(plan.n_points, (n_distinct + 1) / 2);
    weight = tree.weight(node.entry());
    tree.for_each_value(node.entry(),
                        [&](uint32_t place, double value) { means[place] += weight * value; });
    for (; !path.empty() && path.back().left_weight >= 0; path.pop_back()) {
      const Split& split = path.back();
      weight += split.left_weight;
      plan.left_shares[split.number] = weight > 0 ? split.left_weight / weight : 0.5;
      n_distinct -= --uses[split.column] == 0;
    }
    if (!path.empty()) path.back().left_weight = weight;
  });
  for (uint32_t place = 0; place < tree.width(); ++place) means[place] /= weight;
  return plan;
}

}  // namespace

ShapPlan::ShapPlan(Job& job, const Forest& forest)
    : trees(forest.n_trees()), base_values(forest.width()) {
  const std::size_t width = forest.width();
  std::vector<double> means(trees.size() * width);
  job.for_each(trees.size(), [&](std::size_t tree, int) {
    std::vector<double> own(width);  // so that threads do not write to one cache line
    trees[tree] = plan_tree(forest.trees()[tree], forest.n_columns(), own.data());
    std::copy(own.begin(), own.end(), &means[tree * width]);
  });
  for (std::size_t i = 0; i < means.size(); ++i) base_values[i % width] += means[i];
  for (double& value : base_values) value /= static_cast<double>(trees.size());
  for (const TreePlan& tree : trees) rules.try_emplace(tree.n_points, tree.n_points, kPointsAtOnce);
}

}  // namespace hornbeam
