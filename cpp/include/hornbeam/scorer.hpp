// The one scorer: Python, other extensions and C++ programs all come through here.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "forest.hpp"
#include "staged_rows.hpp"
#include "walks.hpp"

namespace hornbeam {

// One bit for each tree and row of the table, lowest bit first. A set bit leaves the tree out.
struct InBag {
  const uint8_t* bits;
  std::size_t bytes_a_tree;

  bool operator()(std::size_t tree, std::size_t row) const {
    return bits[tree * bytes_a_tree + row / 8] >> row % 8 & 1;
  }
};

// The rows to stage at a time. Each block pulls every tree through the cache, and each tree pulls
// the block through it, so large trees call for large blocks.
inline std::size_t block_rows(const Forest& forest, const TableView& table) {
  constexpr std::size_t kLeastBytes = 32 << 10, kMostBytes = 4 << 20;
  const std::size_t row_bytes = (forest.plan().has_nominal ? 8 : 4) * (forest.n_columns() + 1) +
                                8 * std::size_t{forest.width()};
  if (table.is_sparse()) return std::clamp<std::size_t>(kMostBytes / row_bytes, 1, 4096);
  const std::size_t tree_bytes =
      forest.n_trees() == 1 ? 0 : 8 * forest.n_nodes() / forest.n_trees();
  const std::size_t least_rows = std::clamp<std::size_t>(kMostBytes / row_bytes, 1, 64);
  return std::max(std::clamp(4 * tree_bytes, kLeastBytes, kMostBytes) / row_bytes, least_rows);
}

// Scores rows of one table on one thread. The forest and the table must outlive it.
//
// Each method takes the rows from `begin` up to `end` and writes their results from the start of
// `out`. Trees are summed in order, so a row's result does not depend on the rows around it.
class Scorer {
 public:
  Scorer(const Forest& forest, const TableView& table)
      : forest_(forest),
        block_rows_(block_rows(forest, table)),
        rows_(forest.plan(), table),
        walks_(rows_) {}
  Scorer(const Scorer&) = delete;
  Scorer& operator=(const Scorer&) = delete;

  // Class probabilities or predictions: rows × outputs × (classes or 1).
  void mean_values(std::size_t begin, std::size_t end, double* out) {
    for_each_block(begin, end, [&](std::size_t done) { average(out + done * forest_.width()); });
  }

  // The same over the trees that are not left out for a row; NaN where all are.
  void mean_values(std::size_t begin, std::size_t end, double* out, InBag in_bag) {
    const std::size_t width = forest_.width();
    for_each_block(begin, end, [&](std::size_t done) {
      double* sums = out + done * width;
      add_up(sums, in_bag);
      std::vector<uint32_t> n_left_out(rows_.n_rows());
      for (std::size_t tree = 0; tree < forest_.n_trees(); ++tree) {
        for (std::size_t row = 0; row < n_left_out.size(); ++row) {
          n_left_out[row] += in_bag(tree, begin + done + row);
        }
      }
      for (const uint32_t count : n_left_out) {
        divide(sums, width, forest_.n_trees() - count);
        sums += width;
      }
    });
  }

  // The first most probable class of each output: rows × outputs.
  void best_classes(std::size_t begin, std::size_t end, int64_t* out) {
    const std::size_t n_classes = forest_.width() / forest_.n_outputs();
    means_.resize(std::min(end - begin, block_rows_) * forest_.width());
    for_each_block(begin, end, [&](std::size_t) {
      average(means_.data());
      const double* shares = means_.data();
      for (std::size_t i = 0; i < rows_.n_rows() * forest_.n_outputs(); ++i, shares += n_classes) {
        *out++ = first_largest(shares, n_classes);
      }
    });
  }

  // Calls visit(tree, row - begin, position), with the position of the leaf among the packed nodes.
  template <class Visit>
  void for_each_leaf(std::size_t begin, std::size_t end, Visit visit) {
    for_each_block(begin, end, [&](std::size_t done) {
      walk(NoneLeftOut{}, [&](std::size_t tree, const Tile& tile, const uint8_t* const* leaves) {
        for (std::size_t row = 0; row < tile.n_rows; ++row) {
          visit(tree, done + tile.first_row + row, forest_.trees()[tree].position_of(leaves[row]));
        }
      });
    });
  }

 private:
  struct NoneLeftOut {
    bool operator()(std::size_t, std::size_t) const { return false; }
  };

  static int64_t first_largest(const double* values, std::size_t count) {
    std::size_t best = 0;
    double largest = values[0];
    for (std::size_t i = 1; i < count; ++i) {
      best = values[i] > largest ? i : best;
      largest = std::max(largest, values[i]);
    }
    return static_cast<int64_t>(best);
  }

  static void divide(double* sums, std::size_t count, std::size_t n_trees) {
    if (n_trees == 1) return;
    const double divisor =
        n_trees == 0 ? std::numeric_limits<double>::quiet_NaN() : static_cast<double>(n_trees);
    for (std::size_t i = 0; i < count; ++i) sums[i] /= divisor;
  }

  // Stages each block in turn, and calls score(the number of rows before it).
  template <class Score>
  void for_each_block(std::size_t begin, std::size_t end, Score score) {
    for (std::size_t first = begin; first < end; first += block_rows_) {
      rows_.stage(first, std::min(block_rows_, end - first));
      score(first - begin);
    }
  }

  // Calls visit(tree, tile, leaves) so that each staged row meets the trees in order. With few
  // rows a tile spans many trees, which keeps as many walks in flight.
  template <class LeftOut, class Visit>
  void walk(LeftOut left_out, Visit visit) {
    const std::vector<PackedTree>& trees = forest_.trees();
    const std::size_t n_rows = rows_.n_rows(), tile_rows = std::min(n_rows, Walks::kCapacity);
    for (std::size_t first = 0, end = 0; first < trees.size(); first = end) {
      const std::size_t limit = std::min(first + Walks::kCapacity / tile_rows, trees.size());
      while (end < limit && trees[end].is_wide() == trees[first].is_wide()) ++end;
      for (std::size_t first_row = 0; first_row < n_rows; first_row += tile_rows) {
        const Tile tile{&trees[first], end - first, first_row,
                        std::min(tile_rows, n_rows - first_row)};
        const std::size_t table_row = rows_.first_row() + first_row;
        walks_.run(tile, [=](std::size_t tree, std::size_t row) {
          return left_out(first + tree, table_row + row);
        });
        for (std::size_t tree = first; tree < end; ++tree) {
          visit(tree, tile, walks_.leaves(tree - first));
        }
      }
    }
  }

  template <class LeftOut>
  void add_up(double* sums, LeftOut left_out) {
    const std::size_t width = forest_.width();
    std::fill_n(sums, rows_.n_rows() * width, 0.0);
    walk(left_out, [&](std::size_t tree, const Tile& tile, const uint8_t* const* leaves) {
      forest_.trees()[tree].with_leaf_adder([&](auto add) {
        double* row_sums = sums + tile.first_row * width;
        for (std::size_t row = 0; row < tile.n_rows; ++row, row_sums += width) {
          if (left_out(tree, rows_.first_row() + tile.first_row + row)) continue;
          add(std::size_t{load<uint32_t>(leaves[row])} - 1, row_sums);
        }
      });
    });
  }

  void average(double* out) {
    add_up(out, NoneLeftOut{});
    divide(out, rows_.n_rows() * forest_.width(), forest_.n_trees());
  }

  const Forest& forest_;
  const std::size_t block_rows_;
  StagedRows rows_;
  Walks walks_;
  std::vector<double> means_;
};

// Scores a whole table on the caller's thread.
inline void mean_values(const Forest& forest, const TableView& table, double* out) {
  Scorer(forest, table).mean_values(0, table.n_rows, out);
}

inline void best_classes(const Forest& forest, const TableView& table, int64_t* out) {
  Scorer(forest, table).best_classes(0, table.n_rows, out);
}

}  // namespace hornbeam
