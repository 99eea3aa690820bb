// The check that stands between bytes from outside and the scorer.
//
// A forest that passes cannot make the scorer or the unpacker read out of bounds or loop, and
// unpacks to a size in proportion to its nodes.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "forest.hpp"
#include "packed_tree.hpp"

namespace hornbeam {

namespace detail {

inline void validate_leaf_table(const PackedTree& tree) {
  const TreeHeader& header = tree.header();
  for (uint32_t entry = 0; header.weight_bytes == 8 && entry < header.n_entries; ++entry) {
    require_sound(tree.weight(entry) >= 0, "a weight is negative or not a number");
  }
  const bool is_one_hot = header.leaf_format == LeafFormat::one_hot;
  for (uint32_t i = 0; i < (is_one_hot ? header.n_entries : header.n_shares); ++i) {
    require_sound(tree.labels()[i] < tree.width(), "a leaf names a class that does not exist");
  }
  if (header.leaf_format != LeafFormat::sparse) return;
  for (std::size_t entry = 0; entry < header.n_entries; ++entry) {
    const uint32_t begin = tree.starts()[entry], end = tree.starts()[entry + 1];
    require_sound(begin <= end && end <= header.n_shares && end - begin <= tree.width(),
                  "the values of a leaf lie outside its table");
  }
}

// Returns how many words of the pool the set takes.
inline uint64_t validate_level_set(const PackedTree& tree, const PackedNode& split,
                                   uint32_t n_levels) {
  const bool is_mask = split.test == Tests::masks;
  require_sound(is_mask == (n_levels <= kMostMaskLevels) && (!is_mask || split.key <= kFullMask),
                "a level set does not suit its column");
  if (is_mask) return 0;
  const uint64_t start = tree.set_start(split), first = tree.sections().sets;
  const uint64_t end = first + 4 * uint64_t{tree.header().set_words};
  require_sound(start >= first && start + 4 <= end, "a level set lies outside its pool");
  const LevelSet set = tree.level_set(split);
  const bool is_list = split.test == Tests::lists;
  const uint64_t n_words = is_list ? set.list_size() + 1 : bitset_words(n_levels);
  require_sound(start + 4 * n_words <= end, "a level set lies outside its pool");
  for (uint64_t i = 1; is_list && i < n_words; ++i) {
    require_sound(set.word(i) <= n_levels && (i == 1 || set.word(i - 1) < set.word(i)),
                  "a list of levels is out of order or out of range");
  }
  return n_words;
}

inline void validate_threshold(const PackedTree& tree, const PackedNode& split, ColumnInfo column) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (column.kind == ColumnKind::ordinal) {
    require_sound(split.key % 2 == 1 && last_left_code(split.key) < column.n_levels,
                  "a cut lies outside the levels of its column");
    return;
  }
  const uint64_t threshold = tree.ordered_threshold(split);
  require_sound(threshold >= to_ordered(-kInfinity) && threshold <= to_ordered(kInfinity),
                "a threshold is not a number");
}

}  // namespace detail

// Throws std::invalid_argument, naming the fault, unless the tree is sound.
inline void validate(const PackedTree& tree, const std::vector<ColumnInfo>& columns) {
  const TreeHeader& header = tree.header();
  uint64_t next_pair = 1, long_set_words = 0;
  tree.for_each_node([&](const PackedNode& node) {
    if (node.is_leaf()) {
      require_sound(node.entry() < header.n_entries, "a leaf lies outside its table");
      return;
    }
    require_sound(node.left == next_pair && next_pair < header.n_nodes,
                  "its nodes do not form a tree");
    next_pair += 2;
    require_sound(node.column < columns.size(), "a split reads a column that does not exist");
    const ColumnInfo column = columns[node.column];
    const bool has_set = node.test != Tests::thresholds;
    require_sound(column.kind != ColumnKind::ignored && node.test <= header.tests &&
                      has_set == (column.kind == ColumnKind::nominal),
                  "a split does not suit its column");
    if (!has_set) return detail::validate_threshold(tree, node, column);
    const uint64_t n_words = detail::validate_level_set(tree, node, column.n_levels);
    if (n_words > kMaxSharedSetWords) long_set_words += n_words;
    require_sound(long_set_words <= header.set_words, "its long level sets overlap");
  });
  require_sound(next_pair == header.n_nodes, "some of its nodes cannot be reached");
  detail::validate_leaf_table(tree);
}

inline void validate(const Forest& forest) {
  for (const ColumnInfo& column : forest.columns()) {
    require_sound(column.n_levels < 1u << 29, "a column has too many levels");
  }
  for (const PackedTree& tree : forest.trees()) validate(tree, forest.columns());
}

}  // namespace hornbeam
