// Turns a stream of nodes into the blob that hornbeam/packed_tree.hpp describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "hornbeam/packed_tree.hpp"
#include "score/record_pool.hpp"

namespace hornbeam {

// Takes the nodes of a binary tree in preorder. One packer serves tree after tree on one thread.
class TreePacker {
 public:
  // `n_classes` is the most of any output, and 0 in regression.
  TreePacker(const std::vector<ColumnInfo>& columns, uint32_t n_outputs, uint32_t n_classes);

  void add_threshold(uint32_t column, double threshold, bool missing_right) {
    add_split(threshold_key(threshold), column, missing_right,
              static_cast<uint32_t>(to_ordered(threshold)));
  }

  // A cut at or past the last level parts the present values from the missing ones.
  void add_ordinal_cut(uint32_t column, uint32_t last_left_code, bool missing_right,
                       bool unseen_right);

  // `listed` holds the ascending codes of one child. Every other level goes to its sibling.
  void add_level_set(uint32_t column, const int32_t* listed, std::size_t n_listed,
                     bool listed_right, bool missing_right);

  // `values` has outputs × max(classes, 1) numbers.
  void add_leaf(double weight, uint32_t n_rows, const double* values);

  // A leaf of one class, where there is one output.
  void add_pure_leaf(double weight, uint32_t n_rows, uint32_t label);

  // The blob of the tree so far, after which the next tree may begin.
  std::vector<uint8_t> finish();

 private:
  struct Node {
    uint32_t key;   // for a bitset or a list, twice its place in `sets_` until the blob is written
    uint32_t link;  // without the distance to the children
  };
  // Split i has the nodes 2i + 1 and 2i + 2 as its children.
  struct SplitNode {
    uint32_t position;
    uint32_t low;  // the low half of the threshold
  };
  struct Vacancy {
    uint32_t position, depth;
  };

  void add_split(uint32_t key, uint32_t column, uint64_t flags, uint32_t low = 0) {
    const auto left = static_cast<uint32_t>(nodes_.size());
    if (left > INT32_MAX - 2) throw std::length_error("A tree has too many nodes.");
    nodes_[next_.position] = {key, static_cast<uint32_t>(links_.link(0, column, flags))};
    nodes_.emplace_back();
    nodes_.emplace_back();
    splits_.push_back({next_.position, low});
    link_bits_ |= links_.link(left - next_.position, column, flags);
    low_bits_ |= low;
    next_ = {left, next_.depth + 1};
    pending_.push_back({left + 1, next_.depth});
  }

  void close_leaf(uint32_t entry, double weight);
  void describe_leaves(TreeHeader& header) const;
  void write_nodes(const TreeHeader& header, const Sections& sections, uint8_t* blob) const;
  void write_leaves(const TreeHeader& header, const Sections& sections, uint8_t* blob) const;
  void begin_tree();

  std::vector<ColumnInfo> columns_;
  LinkFormat links_;
  uint32_t width_;
  bool has_classes_;

  BlockVector<Node> nodes_;
  BlockVector<SplitNode> splits_;
  Vacancy next_;
  std::vector<Vacancy> pending_;  // right children that are still to come
  uint64_t link_bits_;
  uint32_t low_bits_;
  Tests tests_;
  double total_weight_, total_depth_;

  RecordPool<uint32_t> sets_;
  RecordPool<uint64_t> leaves_;  // weight, rows, then (place, value) for each value that is not 0
  std::vector<uint32_t> set_;
  std::vector<uint64_t> leaf_;
};

}  // namespace hornbeam
