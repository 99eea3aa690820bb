#include "score/shap.hpp"

#include <algorithm>
#include <vector>

namespace hornbeam {

namespace {

constexpr std::size_t kFewestRowsForBlocks = 4;
constexpr std::size_t kEnoughTasks = 32;
// Each group has sums of its own to clear and to add up, which its nodes must be enough to repay.
constexpr std::size_t kLeastNodesPerSum = 4;

}  // namespace

// A task is a block of rows and a group of trees. Few rows make work for many threads only if the
// trees are divided too. How they are does not depend on the threads, so nor do the sums.
void shap_values(Job& job, const Forest& forest, const ShapPlan& plan, const TableView& table,
                 double* values) {
  const std::size_t n_trees = forest.n_trees();
  const std::size_t row_size = forest.n_columns() * forest.width(), size = table.n_rows * row_size;
  const std::size_t block_rows = table.n_rows < kFewestRowsForBlocks ? 1 : kShapBlockRows;
  const std::size_t n_blocks = (table.n_rows + block_rows - 1) / block_rows;
  const std::size_t n_groups =
      std::min({n_trees, kEnoughTasks / (n_blocks + 1) + 1,
                forest.n_nodes() / (kLeastNodesPerSum * row_size + 1) + 1});

  std::fill_n(values, size, 0.0);
  std::vector<double> later_groups((n_groups - 1) * size);
  std::vector<std::unique_ptr<ShapKernel>> kernels(job.n_threads());
  job.for_each(n_blocks * n_groups, [&](std::size_t task, int thread) {
    const std::size_t group = task / n_blocks, first_row = task % n_blocks * block_rows;
    if (!kernels[thread]) {
      kernels[thread] = HORNBEAM_DISPATCH(make_shap_kernel)(job, forest, plan, table, block_rows);
    }
    double* sums = group == 0 ? values : later_groups.data() + (group - 1) * size;
    kernels[thread]->add({first_row, std::min(first_row + block_rows, table.n_rows)},
                         {n_trees * group / n_groups, n_trees * (group + 1) / n_groups},
                         sums + first_row * row_size);
  });

  for (std::size_t start = 0; start < later_groups.size(); start += size) {
    for (std::size_t i = 0; i < size; ++i) values[i] += later_groups[start + i];
  }
  for (std::size_t i = 0; i < size; ++i) values[i] /= static_cast<double>(n_trees);
  if (explained_places(forest).begin == 1) {
    for (std::size_t i = 0; i < size; i += 2) values[i] = 0 - values[i + 1];
  }
}

}  // namespace hornbeam
