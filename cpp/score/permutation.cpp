// A shuffled column changes a tree's answer only if the row's path tests it, and the donor's value
// goes the other way there. So each row walks each tree once, and only from the first such split
// of each column does a detour set out. The cost does not grow with the number of columns.
#include "score/permutation.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace hornbeam {

namespace {

constexpr std::size_t kMostTasks = 32, kLeastTaskRows = 128;
constexpr std::size_t kBlockValues = std::size_t{1} << 20, kMostBlockRows = 4096;

class Shuffler {
 public:
  Shuffler(const Job& job, const Forest& forest, const ShuffledRows& rows, std::size_t block_rows)
      : job_(job),
        forest_(forest),
        rows_(rows),
        n_columns_(forest.n_columns()),
        width_(forest.width()),
        own_(forest.plan(), rows.own),
        donors_(forest.plan(), rows.donors),
        leaves_(block_rows),
        last_detour_(block_rows * n_columns_),
        changes_(block_rows * n_columns_ * width_) {}

  void add_rises(std::size_t first_row, std::size_t n_rows, double* rises) {
    own_.stage(first_row, n_rows);
    donors_.stage(first_row, n_rows);
    sums_.assign(n_rows * width_, 0.0);
    n_trees_.assign(n_rows, 0);
    for (uint32_t tree = 0; tree < forest_.n_trees(); ++tree) {
      job_.stop_if_cancelled();
      walk_own_paths(tree);
      walk_detours(forest_.trees()[tree]);
    }
    for (const std::size_t cell : changed_) {
      const std::size_t row = cell / n_columns_;
      const double* sums = &sums_[row * width_];
      double* shuffled = &changes_[cell * width_];
      for (std::size_t place = 0; place < width_; ++place) shuffled[place] += sums[place];
      rises[cell % n_columns_] += loss(row, shuffled) - loss(row, sums);
      std::fill_n(shuffled, width_, 0.0);
      last_detour_[cell] = 0;
    }
    changed_.clear();
  }

 private:
  struct Walk {
    uint32_t row, position, shuffled_column;
  };

  // Takes one step of every walk at a time, so that they wait for memory together.
  template <class GoesRight, class Arrive>
  static void finish(const PackedTree& tree, std::vector<Walk>& walks, GoesRight goes_right,
                     Arrive arrive) {
    while (!walks.empty()) {
      std::size_t n_left = 0;
      for (Walk walk : walks) {
        const PackedNode node = tree.node(walk.position);
        if (node.is_leaf()) {
          arrive(walk, node.entry());
          continue;
        }
        walk.position = static_cast<uint32_t>(node.left + goes_right(walk, node));
        walks[n_left++] = walk;
      }
      walks.resize(n_left);
    }
  }

  void walk_own_paths(uint32_t index) {
    const PackedTree& tree = forest_.trees()[index];
    for (uint32_t row = 0; row < own_.n_rows(); ++row) {
      if (!rows_.in_bag(index, own_.first_row() + row)) paths_.push_back({row, 0, 0});
    }
    const auto goes_right = [&](const Walk& walk, const PackedNode& split) {
      const bool right = own_.goes_right(walk.row, tree, split);
      if (right == donors_.goes_right(walk.row, tree, split)) return right;
      const std::size_t cell = walk.row * n_columns_ + split.column;
      if (last_detour_[cell] == 0) changed_.push_back(cell);
      if (std::exchange(last_detour_[cell], index + 1) != index + 1) {
        detours_.push_back({walk.row, static_cast<uint32_t>(split.left + !right), split.column});
      }
      return right;
    };
    finish(tree, paths_, goes_right, [&](const Walk& walk, uint32_t entry) {
      leaves_[walk.row] = entry;
      ++n_trees_[walk.row];
      double* sums = &sums_[walk.row * width_];
      tree.for_each_value(entry, [&](uint32_t place, double value) { sums[place] += value; });
    });
  }

  void walk_detours(const PackedTree& tree) {
    const StagedRows* const sources[] = {&own_, &donors_};
    const auto goes_right = [&](const Walk& walk, const PackedNode& split) {
      return sources[split.column == walk.shuffled_column]->goes_right(walk.row, tree, split);
    };
    finish(tree, detours_, goes_right, [&](const Walk& walk, uint32_t entry) {
      double* change = &changes_[(walk.row * n_columns_ + walk.shuffled_column) * width_];
      tree.for_each_value(entry, [&](uint32_t place, double value) { change[place] += value; });
      tree.for_each_value(leaves_[walk.row],
                          [&](uint32_t place, double value) { change[place] -= value; });
    });
  }

  double loss(std::size_t row, const double* sums) const {
    const std::size_t n_outputs = forest_.n_outputs(), n_classes = forest_.n_classes();
    const double* truth = rows_.truth + (own_.first_row() + row) * n_outputs;
    double squares = 0;
    for (std::size_t output = 0; output < n_outputs; ++output) {
      if (n_classes == 0) {
        const double error =
            (sums[output] / n_trees_[row] - truth[output]) * rows_.output_scales[output];
        squares += error * error;
      } else {
        const double* votes = sums + output * n_classes;
        if (std::max_element(votes, votes + n_classes) - votes != truth[output]) return 1;
      }
    }
    return squares;
  }

  const Job& job_;
  const Forest& forest_;
  const ShuffledRows& rows_;
  const std::size_t n_columns_, width_;
  StagedRows own_, donors_;
  std::vector<Walk> paths_, detours_;

  // By row: the entry reached in the current tree, the trees so far, and the sums of their values.
  std::vector<uint32_t> leaves_, n_trees_;
  std::vector<double> sums_;

  // By cell, which is a row and a shuffled column: the last tree to make a detour, counted from 1,
  // and what all detours have added to the sums.
  std::vector<uint32_t> last_detour_;
  std::vector<double> changes_;
  std::vector<std::size_t> changed_;
};

}  // namespace

// The rows are divided without regard to the threads, so the sums are always the same.
std::vector<double> shuffled_loss_rises(Job& job, const Forest& forest, const ShuffledRows& rows) {
  const std::size_t n_rows = rows.own.n_rows, n_columns = forest.n_columns();
  const std::size_t n_tasks = std::min(n_rows / kLeastTaskRows + 1, kMostTasks);
  const std::size_t block_rows = std::min(
      {kBlockValues / (n_columns * forest.width() + 1) + 1, n_rows / n_tasks + 1, kMostBlockRows});

  std::vector<double> rises(n_tasks * n_columns);
  std::vector<std::unique_ptr<Shuffler>> shufflers(job.n_threads());
  job.for_each(n_tasks, [&](std::size_t task, int thread) {
    auto& shuffler = shufflers[thread];
    if (!shuffler) shuffler = std::make_unique<Shuffler>(job, forest, rows, block_rows);
    const std::size_t end = n_rows * (task + 1) / n_tasks;
    for (std::size_t first = n_rows * task / n_tasks; first < end; first += block_rows) {
      shuffler->add_rises(first, std::min(block_rows, end - first), &rises[task * n_columns]);
    }
  });
  for (std::size_t i = n_columns; i < rises.size(); ++i) rises[i % n_columns] += rises[i];
  rises.resize(n_columns);
  return rises;
}

}  // namespace hornbeam
