// Turns a stream of nodes into the blob that hornbeam/packed_tree.hpp describes.
#pragma once

#include <cstddef>
#include <cstdint>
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
    uint64_t link;
    uint32_t key;  // for a bitset or a list, twice its place in `sets_` until the blob is written
    uint32_t low;  // the low half of the threshold that leads to this node, if it is a left child
  };
  struct Vacancy {
    uint32_t position, depth;
  };

  void add_split(uint32_t key, uint32_t column, uint64_t flags, uint32_t low = 0) {
    const auto left = static_cast<uint32_t>(n_nodes_);
    n_nodes_ += 2;
    if (n_nodes_ > nodes_.size()) make_room();
    nodes_[next_.position].key = key;
    nodes_[next_.position].link = links_.link(left - next_.position, column, flags);
    nodes_[left].low = low;
    link_bits_ |= nodes_[next_.position].link;
    low_bits_ |= low;
    next_ = {left, next_.depth + 1};
    pending_.push_back({left + 1, next_.depth});
  }

  void make_room();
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
  std::size_t n_nodes_;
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
