// The scorer's inner loop: many walks from root to leaf, all in flight at once.
//
// One walk is a chain of loads, each waiting on the last. So a pass takes one step of every walk,
// without a branch, and prefetches the nodes that the next pass will need. A leaf steps to itself,
// so that finished walks need only be swept out now and then.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "packed_tree.hpp"
#include "staged_rows.hpp"

#if defined(__GNUC__)
#define HORNBEAM_RARELY(condition) __builtin_expect(!!(condition), 0)
#define HORNBEAM_PREFETCH(address) __builtin_prefetch(address)
#define HORNBEAM_NOINLINE __attribute__((noinline))
#else
#define HORNBEAM_RARELY(condition) (condition)
#define HORNBEAM_PREFETCH(address) static_cast<void>(address)
#define HORNBEAM_NOINLINE __declspec(noinline)
#endif

namespace hornbeam {

// Neighbouring trees, all with links of one width, by neighbouring staged rows.
struct Tile {
  const PackedTree* trees;
  std::size_t n_trees, first_row, n_rows;
};

class Walks {
 public:
  static constexpr std::size_t kCapacity = 256;

  explicit Walks(const StagedRows& rows) : rows_(rows), links_(rows.plan().columns.size()) {}

  // Walks each row of the tile down each of its trees, unless skips(tree, row) says not to.
  template <class Skips>
  void run(const Tile& tile, Skips skips) {
    tile_ = tile;
    bool is_wary = rows_.has_unseen_ordinal();
    std::size_t count = 0, id = 0, total_depth = 0;
    const std::size_t stride = rows_.stride();
    for (std::size_t tree = 0; tree < tile.n_trees; ++tree) {
      const uint8_t* root = tile.trees[tree].root();
      const uint32_t* keys = rows_.row(tile.first_row);
      for (std::size_t row = 0; row < tile.n_rows; ++row, ++id, keys += stride) {
        nodes_[count] = root;
        keys_[count] = keys;
        ids_[count] = static_cast<uint32_t>(id);
        count += !skips(tree, row);
      }
      is_wary |= tile.trees[tree].header().tests > Tests::masks;
      total_depth += tile.trees[tree].header().mean_depth;
    }
    const std::size_t depth = total_depth / tile.n_trees;
    with_flag(rows_.is_doubled(), [&](auto doubled) {
      with_flag(rows_.plan().has_nominal, [&](auto masked) {
        with_flag(is_wary, [&](auto wary) {
          constexpr bool kDoubled = decltype(doubled)::value, kMasked = decltype(masked)::value,
                         kWary = decltype(wary)::value;
          tile.trees->is_wide() ? finish<uint64_t, kDoubled, kMasked, kWary>(count, depth)
                                : finish<uint32_t, kDoubled, kMasked, kWary>(count, depth);
        });
      });
    });
  }

  // For each row of the tile that was not skipped, the leaf that it reached in one tree.
  const uint8_t* const* leaves(std::size_t tree) const { return leaves_ + tree * tile_.n_rows; }

 private:
  template <class Use>
  static void with_flag(bool flag, Use use) {
    flag ? use(std::true_type{}) : use(std::false_type{});
  }

  // The first two flags give the layout of the staged rows. With the third, each step looks out
  // for kLookUpKey.
  template <class Link, bool kDoubled, bool kMasked, bool kWary>
  void finish(std::size_t count, std::size_t n_steps) {
    // The longer the walks, the fewer end at any one step.
    const std::size_t steps_between_sweeps = 2 + n_steps / 32;
    for (; count != 0; n_steps = steps_between_sweeps) {
      for (; n_steps != 0; --n_steps) {
        settle<Link, kDoubled, kMasked>(step<Link, kDoubled, kMasked, kWary>(count));
      }
      count = sweep<Link>(count);
    }
  }

  // Steps every walk, and returns how many it set aside because two keys could not tell the way.
  // It stands alone and calls nothing, so that all it needs stays in registers.
  template <class Link, bool kDoubled, bool kMasked, bool kWary>
  HORNBEAM_NOINLINE std::size_t step(std::size_t count) {
    const unsigned shift = links_.offset_shift;
    const auto slot_mask = static_cast<Link>(links_.slot_mask | Link{kDoubled});
    std::size_t n_aside = 0;
    const auto step_one = [&](std::size_t walk) {
      const uint8_t* node = nodes_[walk];
      const auto link = load<Link>(node + 4);
      const uint32_t* slot = slot_of<kDoubled, kMasked>(walk, link & slot_mask);
      const uint32_t key = load<uint32_t>(node) | (kMasked ? slot[1] : 0), value = slot[0];
      const bool is_tie = HORNBEAM_RARELY(key == value);
      if (kWary || is_tie) {
        aside_walks_[n_aside] = walk;
        aside_nodes_[n_aside] = node;
        n_aside += is_tie ? 1 : value == kLookUpKey;
      }
      nodes_[walk] = child<Link>(node, (link >> shift) + (key < value));
      HORNBEAM_PREFETCH(nodes_[walk]);
    };
    std::size_t walk = 0;
    for (; walk + 4 <= count; walk += 4) {
      for (std::size_t i = 0; i < 4; ++i) step_one(walk + i);
    }
    for (; walk < count; ++walk) step_one(walk);
    return n_aside;
  }

  // Takes the steps that were set aside again, the long way.
  template <class Link, bool kDoubled, bool kMasked>
  void settle(std::size_t n_aside) {
    const LinkFormat links = links_;
    for (std::size_t i = 0; i < n_aside; ++i) {
      const std::size_t walk = aside_walks_[i];
      const uint8_t* node = aside_nodes_[i];
      const auto link = load<Link>(node + 4);
      bool right;
      if (kMasked && link & links.set_flag) {
        const uint32_t level = slot_of<kDoubled, true>(walk, link & links.slot_mask)[1];
        const Tests test = link & LinkFormat::kMissingRight ? Tests::lists : Tests::bitsets;
        right = LevelSet{node + load<uint32_t>(node), test}.sends_right(level);
      } else {
        right = goes_right(walk, node);
      }
      nodes_[walk] = child<Link>(node, (link >> links.offset_shift) + right);
      HORNBEAM_PREFETCH(nodes_[walk]);
    }
  }

  template <class Link>
  static const uint8_t* child(const uint8_t* node, std::size_t distance) {
    return node + distance * (4 + sizeof(Link));
  }

  template <bool kDoubled, bool kMasked>
  const uint32_t* slot_of(std::size_t walk, std::size_t slot_bits) const {
    const auto* row = reinterpret_cast<const uint8_t*>(keys_[walk]);
    return reinterpret_cast<const uint32_t*>(row + (slot_bits << (1 + kDoubled + kMasked)));
  }

  template <class Link>
  std::size_t sweep(std::size_t count) {
    std::size_t n_left = 0;
    for (std::size_t walk = 0; walk < count; ++walk) {
      const uint8_t* node = nodes_[walk];
      const uint32_t id = ids_[walk];
      leaves_[id] = nodes_[n_left] = node;
      keys_[n_left] = keys_[walk];
      ids_[n_left] = id;
      n_left += load<Link>(node + 4) != 0;
    }
    return n_left;
  }

  // At a tie, or an ordinal level that is unknown.
  HORNBEAM_NOINLINE bool goes_right(std::size_t walk, const uint8_t* node) const {
    const auto n_rows = static_cast<uint32_t>(tile_.n_rows);
    const PackedTree& tree = tile_.trees[ids_[walk] / n_rows];
    const std::size_t row = tile_.first_row + ids_[walk] % n_rows;
    return rows_.goes_right(row, tree, tree.node(tree.position_of(node)));
  }

  const StagedRows& rows_;
  const LinkFormat links_;
  Tile tile_;
  const uint8_t* nodes_[kCapacity];
  const uint32_t* keys_[kCapacity];
  uint32_t ids_[kCapacity];
  std::size_t aside_walks_[kCapacity];
  const uint8_t* aside_nodes_[kCapacity];
  const uint8_t* leaves_[kCapacity];  // by id, which counts the tile's rows tree by tree
};

}  // namespace hornbeam

#undef HORNBEAM_RARELY
#undef HORNBEAM_PREFETCH
#undef HORNBEAM_NOINLINE
