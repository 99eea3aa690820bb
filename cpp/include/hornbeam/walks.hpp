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
      is_wary |= tile.trees[tree].header().tests == Tests::lists;
      total_depth += tile.trees[tree].header().mean_depth;
    }
    const std::size_t depth = total_depth / tile.n_trees;
    with_flag(rows_.is_doubled(), [&](auto doubled) {
      with_flag(rows_.plan().has_nominal, [&](auto probes) {
        with_flag(is_wary, [&](auto wary) {
          constexpr bool kDoubled = decltype(doubled)::value, kProbes = decltype(probes)::value,
                         kWary = decltype(wary)::value;
          tile.trees->is_wide() ? finish<uint64_t, kDoubled, kProbes, kWary>(count, depth)
                                : finish<uint32_t, kDoubled, kProbes, kWary>(count, depth);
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
  // for lists of levels and unknown ordinal levels.
  template <class Link, bool kDoubled, bool kProbes, bool kWary>
  void finish(std::size_t count, std::size_t n_steps) {
    // The longer the walks, the fewer end at any one step.
    const std::size_t steps_between_sweeps = 2 + n_steps / 32;
    for (; count != 0; n_steps = steps_between_sweeps) {
      for (; n_steps != 0; --n_steps) {
        for (std::size_t walk = 0;
             (walk = step<Link, kDoubled, kProbes, kWary>(walk, count)) < count;) {
          step_with_care(walk++);
        }
        if constexpr (kWary && kProbes) step_past_lists<Link, kDoubled>();
      }
      count = sweep<Link>(count);
    }
  }

  // Steps the walks from `walk` on, and returns the first that needs more than its keys. It stands
  // alone and calls nothing, so that all it needs stays in registers.
  template <class Link, bool kDoubled, bool kProbes, bool kWary>
  HORNBEAM_NOINLINE std::size_t step(std::size_t walk, std::size_t count) {
    const unsigned shift = links_.offset_shift;
    const auto list_flags = static_cast<Link>(links_.set_flag | LinkFormat::kMissingRight);
    const auto slot_mask = static_cast<Link>(links_.slot_mask | Link{kDoubled});
    const auto try_step = [&](std::size_t i) {
      const uint8_t* node = nodes_[i];
      const uint64_t key = load<uint32_t>(node);
      const auto link = load<Link>(node + 4);
      const uint8_t* slot = slot_of<kDoubled, kProbes>(i, link & slot_mask);
      const auto value = load<uint32_t>(slot);
      if (kWary && HORNBEAM_RARELY(value == kUnseenOrdinalKey)) return false;
      if (kWary && kProbes && (link & list_flags) == list_flags) {
        at_lists_[n_at_lists_++] = i;
        HORNBEAM_PREFETCH(node + key);
        return true;
      }
      const uint64_t margin = key - value;  // negative to go right
      if (HORNBEAM_RARELY(margin == 0)) return false;
      uint64_t right = margin >> 63;
      if constexpr (kProbes) {
        const uint8_t* probe = slot + sizeof value;
        const auto mask =
            static_cast<uint32_t>(load<int16_t>(probe + offsetof(BitProbe, all_if_nominal)));
        const uint8_t byte = (node - BitProbe::kBias)[margin & mask];
        const auto veto = static_cast<uint8_t>(probe[offsetof(BitProbe, bit)] & ~byte);
        right = static_cast<uint8_t>(right) > veto;
      }
      nodes_[i] = node + ((link >> shift) + right) * (4 + sizeof(Link));
      HORNBEAM_PREFETCH(nodes_[i]);
      return true;
    };
    for (; walk + 4 <= count; walk += 4) {
      for (std::size_t i = 0; i < 4; ++i) {
        if (!try_step(walk + i)) return walk + i;
      }
    }
    while (walk < count && try_step(walk)) ++walk;
    return walk;
  }

  template <bool kDoubled, bool kProbes>
  const uint8_t* slot_of(std::size_t walk, std::size_t slot_bits) const {
    return reinterpret_cast<const uint8_t*>(keys_[walk]) + (slot_bits << (1 + kDoubled + kProbes));
  }

  // A pass sets aside the walks that stand at a list of levels, which gives the lists time to load.
  template <class Link, bool kDoubled>
  void step_past_lists() {
    for (; n_at_lists_ != 0; --n_at_lists_) {
      const std::size_t walk = at_lists_[n_at_lists_ - 1];
      const uint8_t* node = nodes_[walk];
      const auto link = load<Link>(node + 4);
      const uint8_t* slot = slot_of<kDoubled, true>(walk, link & links_.slot_mask);
      const uint32_t level = StagedRows::level_key(reinterpret_cast<const uint32_t*>(slot));
      const bool right = LevelSet{node + load<uint32_t>(node), true}.sends_right(level);
      nodes_[walk] = node + ((link >> links_.offset_shift) + right) * (4 + sizeof(Link));
      HORNBEAM_PREFETCH(nodes_[walk]);
    }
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

  // What staged rows cannot settle: a tie, or an ordinal level that is unknown.
  HORNBEAM_NOINLINE void step_with_care(std::size_t walk) {
    const auto n_rows = static_cast<uint32_t>(tile_.n_rows);
    const PackedTree& tree = tile_.trees[ids_[walk] / n_rows];
    const PackedNode split = tree.node(tree.position_of(nodes_[walk]));
    const bool right = rows_.goes_right(tile_.first_row + ids_[walk] % n_rows, tree, split);
    nodes_[walk] = tree.root() + (split.left + right) * tree.node_bytes();
  }

  const StagedRows& rows_;
  const LinkFormat links_;
  Tile tile_;
  const uint8_t* nodes_[kCapacity];
  const uint32_t* keys_[kCapacity];
  uint32_t ids_[kCapacity];
  std::size_t at_lists_[kCapacity], n_at_lists_ = 0;
  const uint8_t* leaves_[kCapacity];  // by id, which counts the tile's rows tree by tree
};

}  // namespace hornbeam

#undef HORNBEAM_RARELY
#undef HORNBEAM_PREFETCH
#undef HORNBEAM_NOINLINE
