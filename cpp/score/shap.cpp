#include "score/shap.hpp"

#include <algorithm>
#include <vector>

namespace hornbeam {

namespace {

constexpr std::size_t kFewestRowsForBlocks = 5;
constexpr std::size_t kEnoughTasks = 32;
constexpr std::size_t kMostSpareValues = std::size_t{1} << 22;
constexpr std::size_t kColumnsWorthCounting = 32;

std::size_t most_columns_on_a_path(const PackedTree& tree, std::size_t n_columns) {
  std::vector<uint32_t> uses(n_columns), path, right_depths;
  std::size_t distinct = 0, most = 0;
  tree.for_each_node([&](const PackedNode& node) {
    if (!node.is_leaf()) {
      path.push_back(node.column);
      right_depths.push_back(static_cast<uint32_t>(path.size()));
      most = std::max(most, distinct += uses[node.column]++ == 0);
    } else if (!right_depths.empty()) {
      for (; path.size() > right_depths.back(); path.pop_back()) {
        distinct -= --uses[path.back()] == 0;
      }
      right_depths.pop_back();
    }
  });
  return most;
}

void add_base_values(const PackedTree& tree, double* sums) {
  std::vector<uint32_t> uses(std::size_t{tree.header().n_entries} + 1);  // the first counts splits
  for (uint32_t position = 0; position < tree.header().n_nodes; ++position) {
    const PackedNode node = tree.node(position);
    ++uses[node.key * node.is_leaf()];
  }
  std::vector<double> weighted(tree.width());
  double total = 0;
  for (uint32_t entry = 0; entry < tree.header().n_entries; ++entry) {
    const double weight = uses[entry + 1] * tree.weight(entry);
    total += weight;
    tree.for_each_value(entry,
                        [&](uint32_t place, double value) { weighted[place] += weight * value; });
  }
  for (uint32_t place = 0; place < tree.width(); ++place) sums[place] += weighted[place] / total;
}

// Adds up the `n_groups` runs of `size` sums that `first` and then `others` hold, into `first`.
void average_groups(double* first, const std::vector<double>& others, std::size_t size,
                    std::size_t n_trees) {
  for (std::size_t start = 0; start < others.size(); start += size) {
    for (std::size_t i = 0; i < size; ++i) first[i] += others[start + i];
  }
  for (std::size_t i = 0; i < size; ++i) first[i] /= static_cast<double>(n_trees);
}

}  // namespace

void TreeSurvey::survey(const PackedTree& tree, const ColumnPlan& plan) {
  const uint32_t n_nodes = tree.header().n_nodes;
  Subtree* subtrees = subtrees_.room(std::size_t{n_nodes} + 2);
  // Children stand after their parent. Whether a node is a leaf cannot be foreseen, so in place of
  // a branch, leaves are given two empty children and splits a weight of their own times 0.
  subtrees[n_nodes] = subtrees[n_nodes + 1] = {0, 0};
  for (uint32_t position = n_nodes; position-- > 0;) {
    const PackedNode node = tree.node(position);
    const uint32_t is_leaf = node.is_leaf();
    const Subtree* children = subtrees + node.left + (n_nodes - position) * is_leaf;
    const double own = tree.weight(node.entry() * is_leaf) * is_leaf;
    subtrees[position] = {own + (children[0].weight + children[1].weight),
                          std::max(children[0].height, children[1].height) + 1 - is_leaf};
  }
  most_columns_ = std::min(depth(), plan.read.size());
  if (most_columns_ > kColumnsWorthCounting) {
    most_columns_ = most_columns_on_a_path(tree, plan.columns.size());
  }
}

// A task is a block of rows and a group of trees. Few rows make work for many threads only if the
// trees are divided too. How they are depends on the table alone, so the sums are always the same.
void shap_values(Job& job, const Forest& forest, const TableView& table, double* values,
                 double* base_values) {
  const std::size_t n_trees = forest.n_trees(), width = forest.width();
  const std::size_t row_size = forest.n_columns() * width, size = table.n_rows * row_size;
  const std::size_t block_rows = table.n_rows < kFewestRowsForBlocks ? 1 : kShapBlockRows;
  const std::size_t n_blocks = (table.n_rows + block_rows - 1) / block_rows;
  const std::size_t n_groups =
      std::min({n_trees, kEnoughTasks / (n_blocks + 1) + 1, kMostSpareValues / (size + 1) + 1});

  std::fill_n(values, size, 0.0);
  std::vector<double> later_groups((n_groups - 1) * size);
  std::vector<std::unique_ptr<ShapKernel>> kernels(job.n_threads());
  job.for_each(n_blocks * n_groups, [&](std::size_t task, int thread) {
    const std::size_t group = task / n_blocks, first_row = task % n_blocks * block_rows;
    if (!kernels[thread]) {
      kernels[thread] = HORNBEAM_DISPATCH(make_shap_kernel)(job, forest, table, block_rows);
    }
    double* sums = group == 0 ? values : later_groups.data() + (group - 1) * size;
    kernels[thread]->add({first_row, std::min(first_row + block_rows, table.n_rows)},
                         {n_trees * group / n_groups, n_trees * (group + 1) / n_groups},
                         sums + first_row * row_size);
  });
  average_groups(values, later_groups, size, n_trees);
  if (explained_places(forest).begin == 1) {
    for (std::size_t i = 0; i < size; i += 2) values[i] = 0 - values[i + 1];
  }

  std::fill_n(base_values, width, 0.0);
  std::vector<double> later_trees((n_trees - 1) * width);
  job.for_each(n_trees, [&](std::size_t tree, int) {
    add_base_values(forest.trees()[tree],
                    tree == 0 ? base_values : &later_trees[(tree - 1) * width]);
  });
  average_groups(base_values, later_trees, width, n_trees);
}

}  // namespace hornbeam
