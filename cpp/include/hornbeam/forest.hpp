// Packed trees that share their columns and outputs. A lone tree is a forest of one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "packed_tree.hpp"
#include "staged_rows.hpp"

namespace hornbeam {

struct Blob {
  const uint8_t* data;
  std::size_t size;

  uint32_t width() const { return PackedTree(data, size).width(); }
};

// Borrows its blobs and never changes, so any number of threads may score with it at once.
// Blobs that come from outside must pass `validate` before they are scored.
class Forest {
 public:
  // `n_classes` is the most of any output, and 0 in regression.
  Forest(std::vector<ColumnInfo> columns, uint32_t n_outputs, uint32_t n_classes,
         const std::vector<Blob>& blobs)
      : plan_{std::move(columns), {}, {}}, n_outputs_(n_outputs), n_classes_(n_classes) {
    if (blobs.empty() || n_outputs == 0 ||
        uint64_t{n_outputs} * std::max(n_classes, 1u) > INT32_MAX) {
      throw std::invalid_argument("A model needs a tree, and from 1 to 2^31 - 1 values a leaf.");
    }
    trees_.reserve(blobs.size());
    for (const Blob& blob : blobs) {
      const TreeHeader& header = trees_.emplace_back(blob.data, blob.size).header();
      require_sound(header.n_columns == n_columns() && header.width == width() &&
                        (n_classes != 0 || header.leaf_format == LeafFormat::dense),
                    "its columns or outputs are not those of its model");
      n_nodes_ += header.n_nodes;
      steps_a_row_ += header.mean_depth + 1;
    }
    choose_columns();
  }

  const std::vector<PackedTree>& trees() const { return trees_; }
  const std::vector<ColumnInfo>& columns() const { return plan_.columns; }
  const ColumnPlan& plan() const { return plan_; }
  std::size_t n_trees() const { return trees_.size(); }
  std::size_t n_nodes() const { return n_nodes_; }
  std::size_t n_columns() const { return plan_.columns.size(); }
  uint32_t n_outputs() const { return n_outputs_; }
  uint32_t n_classes() const { return n_classes_; }

  // The number of values that a row is given: outputs × (classes or 1).
  uint32_t width() const { return n_outputs_ * std::max(n_classes_, 1u); }

  // A guess at the time that scoring takes on one core.
  double rough_ns(std::size_t n_rows) const {
    return static_cast<double>(n_rows) *
           static_cast<double>(steps_a_row_ + plan_.read.size() + width());
  }

 private:
  // A small forest may leave most columns of a wide table alone. A large one is not searched:
  // that would take long, and staging is a small part of its work.
  void choose_columns() {
    const bool is_small = n_nodes_ <= 32 * n_columns();
    std::vector<uint8_t>& is_read = plan_.is_read;
    is_read.assign(n_columns(), !is_small);
    for (std::size_t tree = 0; is_small && tree < n_trees(); ++tree) {
      for (uint32_t position = 0; position < trees_[tree].header().n_nodes; ++position) {
        const uint32_t column = trees_[tree].node(position).column;
        if (column < n_columns()) is_read[column] = true;
      }
    }
    for (uint32_t column = 0; column < n_columns(); ++column) {
      const ColumnKind kind = plan_.columns[column].kind;
      is_read[column] &= kind != ColumnKind::ignored;
      if (is_read[column]) plan_.read.push_back(column);
      plan_.has_ordinal |= kind == ColumnKind::ordinal;
      plan_.has_nominal |= kind == ColumnKind::nominal;
    }
  }

  ColumnPlan plan_;
  uint32_t n_outputs_, n_classes_;
  std::vector<PackedTree> trees_;
  std::size_t n_nodes_ = 0, steps_a_row_ = 0;
};

}  // namespace hornbeam
