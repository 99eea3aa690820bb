// One binary tree as a self-contained little-endian blob, which may lie at any address.
//
// A TreeHeader is followed by these sections, each padded to a multiple of 8 bytes, and by 8 zero
// bytes that let any narrow integer be read with one 4-byte load.
//
//   nodes    n_nodes × {u32 key; u32 or u64 link}. The root comes first. Siblings are adjacent,
//            and the pairs stand in the preorder of their parents.
//   sets     set_words × u32: the level sets.
//   values   f64: n_entries × width if dense, n_shares if sparse, none if one-hot.
//   labels   the place in a row of values of each entry (one-hot) or of each share (sparse).
//   starts   n_entries + 1 positions in `values` and `labels`, if sparse.
//   lows     for each split, the top `low_bytes` bytes of the low half of its threshold.
//   weights  for each entry, an integer of `weight_bytes` bytes, or an f64 if that is 8.
//   counts   for each entry, its training rows in `count_bytes` bytes.
//
// From its lowest bit up, a link holds: whether missing values go right; the column's slot, which
// is its index plus one, in as many bits as the last column needs; whether the test is a level
// set; and the distance in nodes to the left child.
//
//   leaf       link 0; key = 1 + its entry in the leaf table, which leaves may share.
//   threshold  key = threshold_key(threshold), or cut_key(...) in an ordinal column.
//   mask       key = 1 + the mask_bit(...) of each level that goes left: odd, unlike a bitset's.
//   bitset     key = bytes from the node to its set. Bit nominal_key(code) is 1 to go right.
//   list       the same, marked by the missing bit. The set is {2 × count + listed go right},
//              then the ascending nominal keys that are listed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "keys.hpp"
#include "table_view.hpp"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Packed trees are read in place, which needs a little-endian machine."
#endif

namespace hornbeam {

template <class T>
T load(const uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// The most general test in a tree; each kind includes those before it.
enum class Tests : uint8_t { thresholds, masks, bitsets, lists };
enum class LeafFormat : uint8_t { dense, one_hot, sparse };

// Longer sets are not shared between nodes, which bounds the size of an unpacked tree.
constexpr uint32_t kMaxSharedSetWords = 9;

struct TreeHeader {
  uint32_t n_columns, width;  // a leaf has `width` values: outputs × (classes or 1)
  uint32_t n_nodes, n_entries, n_shares, set_words;
  uint8_t link_bytes, low_bytes, weight_bytes, count_bytes;
  Tests tests;
  LeafFormat leaf_format;
  uint8_t mean_depth;  // only a hint of when walks begin to end
  uint8_t reserved;
};
static_assert(sizeof(TreeHeader) == 32);

// The bytes of the narrowest unsigned type that holds `largest`.
inline uint8_t bytes_for(uint64_t largest) {
  return largest <= 0xFF ? 1 : largest <= 0xFFFF ? 2 : 4;
}

inline uint32_t bitset_words(uint32_t n_levels) { return (n_levels + 1) / 32 + 1; }

// Where each section of a blob starts.
struct Sections {
  uint64_t nodes, sets, values, labels, starts, lows, weights, counts, end = sizeof(TreeHeader);
  uint8_t label_bytes, start_bytes;

  explicit Sections(const TreeHeader& header)
      : label_bytes(bytes_for(header.width - 1)), start_bytes(bytes_for(header.n_shares)) {
    const uint64_t entries = header.n_entries, shares = header.n_shares;
    const LeafFormat format = header.leaf_format;
    nodes = append(header.n_nodes, 4 + header.link_bytes);
    sets = append(header.set_words, 4);
    values = append(format == LeafFormat::dense ? entries * header.width : shares, 8);
    labels = append(format == LeafFormat::one_hot ? entries : shares, label_bytes);
    starts = append(format == LeafFormat::sparse ? entries + 1 : 0, start_bytes);
    lows = append(header.n_nodes / 2, header.low_bytes);
    weights = append(entries, header.weight_bytes);
    counts = append(entries, header.count_bytes);
    append(1, 8);
  }

 private:
  uint64_t append(uint64_t count, uint64_t bytes_each) {
    constexpr uint64_t kBeyondAnyMemory = uint64_t{1} << 52;  // keeps a damaged count from wrapping
    const uint64_t start = end;
    end += ((count < kBeyondAnyMemory ? count : kBeyondAnyMemory) * bytes_each + 7) / 8 * 8;
    return start;
  }
};

// The places of a link's fields, which depend only on the number of columns.
struct LinkFormat {
  static constexpr uint64_t kMissingRight = 1;
  unsigned offset_shift = 2;
  uint64_t set_flag, slot_mask;

  explicit LinkFormat(std::size_t n_columns) {
    for (; n_columns != 0; n_columns >>= 1) ++offset_shift;
    set_flag = uint64_t{1} << (offset_shift - 1);
    slot_mask = set_flag - 2;
  }

  uint64_t link(uint64_t offset, uint32_t column, uint64_t flags) const {
    return offset << offset_shift | (uint64_t{column} + 1) << 1 | flags;
  }
};

// A node with its fields taken apart, for every use but the scorer's inner loop.
struct PackedNode {
  uint32_t position, key;
  uint64_t link, left;  // the right child is at left + 1
  uint32_t column;
  Tests test;

  bool is_leaf() const { return link == 0; }
  uint32_t entry() const { return key - 1; }
};

// Unsigned integers of 0 to 4 bytes.
struct NarrowArray {
  const uint8_t* data = nullptr;
  uint32_t bytes = 0, mask = 0;

  NarrowArray() = default;
  NarrowArray(const uint8_t* data, uint32_t bytes)
      : data(data), bytes(bytes), mask(bytes < 4 ? (1u << 8 * bytes) - 1 : ~0u) {}
  uint32_t operator[](std::size_t i) const { return load<uint32_t>(data + i * bytes) & mask; }
};

// The keys that one level test sends right.
struct LevelSet {
  const uint8_t* data;
  Tests test;

  uint32_t word(std::size_t i) const { return load<uint32_t>(data + 4 * i); }
  uint32_t list_size() const { return word(0) / 2; }

  bool sends_right(uint32_t key) const {
    if (test == Tests::masks) return !(word(0) & mask_bit(key));
    if (test == Tests::bitsets) return word(key / 32) >> key % 32 & 1;
    uint32_t last_at_most = 1, size = list_size();
    for (; size > 1; size -= size / 2) {
      last_at_most += word(last_at_most + size / 2) <= key ? size / 2 : 0;
    }
    return (size == 1 && word(last_at_most) == key) == (word(0) & 1);
  }
};

inline void require_sound(bool condition, const char* fault) {
  if (!condition) throw std::invalid_argument(std::string("A tree is damaged: ") + fault + ".");
}

// A view of a blob. The constructor checks the header; `validate` checks all the rest.
class PackedTree {
 public:
  PackedTree(const uint8_t* data, std::size_t size)
      : data_(data),
        header_(read_header(data, size)),
        sections_(header_),
        links_(header_.n_columns) {
    require_sound(sections_.end == size, "its size does not match its header");
    labels_ = {data + sections_.labels, sections_.label_bytes};
    starts_ = {data + sections_.starts, sections_.start_bytes};
  }

  const TreeHeader& header() const { return header_; }
  const Sections& sections() const { return sections_; }
  const NarrowArray& labels() const { return labels_; }
  const NarrowArray& starts() const { return starts_; }
  uint32_t width() const { return header_.width; }
  bool is_wide() const { return header_.link_bytes == 8; }
  std::size_t node_bytes() const { return 4 + header_.link_bytes; }
  const uint8_t* root() const { return data_ + sizeof(TreeHeader); }

  uint32_t position_of(const uint8_t* node) const {
    return static_cast<uint32_t>(is_wide() ? (node - root()) / 12 : (node - root()) / 8);
  }

  PackedNode node(uint32_t position) const {
    const uint8_t* at = root() + position * node_bytes();
    const auto key = load<uint32_t>(at);
    const uint64_t link = is_wide() ? load<uint64_t>(at + 4) : load<uint32_t>(at + 4);
    const Tests test = !(link & links_.set_flag)          ? Tests::thresholds
                       : link & LinkFormat::kMissingRight ? Tests::lists
                       : key % 2 == 1                     ? Tests::masks
                                                          : Tests::bitsets;
    const auto column = static_cast<uint32_t>((link & links_.slot_mask) / 2 - 1);
    return {position, key, link, position + (link >> links_.offset_shift), column, test};
  }

  // Calls visit(node) in preorder, each time before the node's link is followed.
  template <class Visit>
  void for_each_node(Visit&& visit) const {
    std::vector<uint32_t> pending{0};
    while (!pending.empty()) {
      PackedNode at = node(pending.back());
      pending.pop_back();
      for (visit(at); !at.is_leaf(); visit(at)) {
        pending.push_back(static_cast<uint32_t>(at.left + 1));
        at = node(static_cast<uint32_t>(at.left));
      }
    }
  }

  // The threshold of a numeric split, as to_ordered gives it.
  uint64_t ordered_threshold(const PackedNode& split) const {
    const uint64_t low = NarrowArray(data_ + sections_.lows, header_.low_bytes)[split.left / 2];
    return uint64_t{split.key - 1} << 32 | low << (32 - 8 * header_.low_bytes);
  }

  uint64_t set_start(const PackedNode& split) const {
    const uint64_t node = sections_.nodes + split.position * node_bytes();
    return split.test == Tests::masks ? node : node + split.key;
  }

  LevelSet level_set(const PackedNode& split) const {
    return {data_ + set_start(split), split.test};
  }

  bool sends_missing_right(const PackedNode& split) const {
    return split.test == Tests::thresholds ? split.link & LinkFormat::kMissingRight
                                           : level_set(split).sends_right(kMissingKey);
  }

  double weight(uint32_t entry) const {
    const uint8_t* weights = data_ + sections_.weights;
    return header_.weight_bytes == 8 ? load<double>(weights + std::size_t{entry} * 8)
                                     : NarrowArray(weights, header_.weight_bytes)[entry];
  }

  uint32_t n_rows(uint32_t entry) const {
    return NarrowArray(data_ + sections_.counts, header_.count_bytes)[entry];
  }

  // Calls visit(place, value) for each value of an entry that is not zero.
  template <class Visit>
  [[gnu::always_inline]] void for_each_value(std::size_t entry, Visit&& visit) const {
    if (header_.leaf_format == LeafFormat::one_hot) return visit(labels_[entry], 1.0);
    const uint8_t* values = data_ + sections_.values;
    if (header_.leaf_format == LeafFormat::sparse) {
      for (std::size_t i = starts_[entry]; i < starts_[entry + 1]; ++i) {
        visit(labels_[i], load<double>(values + 8 * i));
      }
      return;
    }
    for (uint32_t place = 0; place < width(); ++place) {
      const auto value = load<double>(values + 8 * (entry * width() + place));
      if (value != 0) visit(place, value);
    }
  }

  // The value of an entry at one place, without a branch on what it is unless it is sparse.
  double value(std::size_t entry, uint32_t place) const {
    if (header_.leaf_format == LeafFormat::one_hot) return labels_[entry] == place;
    if (header_.leaf_format == LeafFormat::dense) {
      return load<double>(data_ + sections_.values + 8 * (entry * width() + place));
    }
    double found = 0;
    for_each_value(entry, [&](uint32_t at, double value) { found = at == place ? value : found; });
    return found;
  }

  // Calls use(add) once, where add(entry, sums) adds the values of an entry to `width` sums. The
  // format is chosen out here so that the caller's loop has no choice to make.
  template <class Use>
  void with_leaf_adder(Use&& use) const {
    const auto value = [values = data_ + sections_.values](std::size_t i) {
      return load<double>(values + 8 * i);
    };
    const auto dense = [value](auto width) {
      return [=](std::size_t entry, double* sums) {
        for (uint32_t i = 0; i < width; ++i) sums[i] += value(entry * width + i);
      };
    };
    const NarrowArray labels = labels_, starts = starts_;
    if (header_.leaf_format == LeafFormat::one_hot) {
      use([=](std::size_t entry, double* sums) { sums[labels[entry]] += 1; });
    } else if (header_.leaf_format == LeafFormat::sparse) {
      use([=](std::size_t entry, double* sums) {
        for (uint32_t i = starts[entry]; i < starts[entry + 1]; ++i) sums[labels[i]] += value(i);
      });
    } else if (width() == 1) {
      use(dense(std::integral_constant<uint32_t, 1>{}));
    } else if (width() == 2) {
      use(dense(std::integral_constant<uint32_t, 2>{}));
    } else {
      use(dense(width()));
    }
  }

 private:
  static TreeHeader read_header(const uint8_t* data, std::size_t size) {
    require_sound(size >= sizeof(TreeHeader), "it is shorter than its header");
    const auto header = load<TreeHeader>(data);
    const auto is_narrow = [](uint8_t bytes) { return bytes == 1 || bytes == 2 || bytes == 4; };
    require_sound(header.n_nodes % 2 == 1 && header.n_nodes <= INT32_MAX && header.n_entries != 0 &&
                      (header.link_bytes == 4 || header.link_bytes == 8) &&
                      (header.low_bytes == 0 || is_narrow(header.low_bytes)) &&
                      (header.weight_bytes == 8 || is_narrow(header.weight_bytes)) &&
                      is_narrow(header.count_bytes) && header.tests <= Tests::lists &&
                      header.leaf_format <= LeafFormat::sparse &&
                      (header.leaf_format == LeafFormat::sparse || header.n_shares == 0),
                  "its header is not valid");
    return header;
  }

  const uint8_t* data_;
  TreeHeader header_;
  NarrowArray labels_, starts_;
  Sections sections_;
  LinkFormat links_;
};

}  // namespace hornbeam
