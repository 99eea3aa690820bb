// Copies the keys of up to N columns for the rows of a node, side by side, one column a lane.
#pragma once

#include "simd/lanes.hpp"

namespace hornbeam::HORNBEAM_TARGET {

struct Lane {
  uint32_t column;
  bool missing_left;
};

// The range of the keys in each lane.
template <int N>
struct Extent {
  HORNBEAM_INLINE Extent() : least(UINT32_MAX), below_first(UINT32_MAX), last(0) {}
  HORNBEAM_INLINE void include(const Keys<N>& keys) {
    least = least.at_most(keys);
    below_first = below_first.at_most(keys - 1);  // the missing key wraps round, out of the way
    last = last.at_least(keys);
  }
  Keys<N> least, below_first, last;
};

template <int N>
class LaneReader {
 public:
  HORNBEAM_INLINE LaneReader(KeyReader& reader, const Lane* lanes, int n_lanes, uint32_t* keys)
      : reader_(reader),
        lanes_(lanes),
        n_lanes_(n_lanes),
        n_rows_(reader.rows().count),
        keys_(keys) {}

  // Fills the keys, and widens the empty `extent` to hold them.
  HORNBEAM_INLINE void read(Extent<N>& extent) const {
    reader_.forget_keys();  // they lie in the memory that is about to be overwritten
    const bool is_sparse = reader_.table().is_sparse();
    if (is_sparse) {
      read_sparse(reader_, lanes_, n_lanes_, keys_);
    } else {
      read_dense(extent);
    }
    if ((reader_.has_level_places() && put_levels_in_order()) || is_sparse) {
      extent = Extent<N>();
      for (std::size_t i = 0; i < n_rows_; ++i) extent.include(Keys<N>::load(keys_ + i * N));
    }
  }

 private:
  HORNBEAM_INLINE void read_dense(Extent<N>& extent) const {
    const RankedTable& table = reader_.table();
    const RankedColumn* columns[N];
    std::size_t offsets[N];
    for (int lane = 0; lane < N; ++lane) {
      columns[lane] = &table.column(lanes_[std::min(lane, n_lanes_ - 1)].column);
      offsets[lane] = columns[lane]->offset;
    }
    // A lane that is not in use has an empty mask, and so one key.
    const Keys<N> lane_numbers = Keys<N>::from([](int lane) { return lane; });
    const Keys<N> mask = Keys<N>::if_less(
        lane_numbers, n_lanes_, Keys<N>::from([&](int lane) { return columns[lane]->mask; }), 0);
    const Keys<N> bias = Keys<N>::if_less(
        lane_numbers, n_lanes_, Keys<N>::from([&](int lane) { return columns[lane]->bias; }), 1);
    const Sample* const samples = reader_.rows().samples;
    const uint8_t* const matrix = table.row(0);
    const std::size_t stride = table.row_bytes(), count = n_rows_;
    uint32_t* const block = keys_;
    const auto read = [&](std::size_t i) HORNBEAM_INLINE_LAMBDA {
      const uint8_t* const bytes = matrix + samples[i].row * stride;
      const auto words =
          Keys<N>::from([&](int lane) { return RankedTable::word_at(bytes + offsets[lane]); });
      const Keys<N> keys = (words & mask) + bias;
      keys.store(block + i * N);
      extent.include(keys);
    };
    // The rows of a large node are not in the cache.
    constexpr std::size_t kLead = 24, kLeastUncachedBytes = 128 << 10;
    std::size_t i = 0;
    if (count * stride >= kLeastUncachedBytes) {
      const auto [first, last] = std::minmax_element(offsets, offsets + N);
      for (const std::size_t from = *first, to = *last; i + kLead < count; ++i) {
        prefetch(matrix, samples[i + kLead].row * stride + from);
        prefetch(matrix, samples[i + kLead].row * stride + to);
        read(i);
      }
    }
    for (; i < count; ++i) read(i);
  }

  // This takes no `this`, so that a dense table's reader can stay in registers.
  static void read_sparse(KeyReader& reader, const Lane* lanes, int n_lanes, uint32_t* keys) {
    const uint32_t n_rows = reader.rows().count;
    std::fill_n(keys, std::size_t{n_rows} * N, 1);
    for (int lane = 0; lane < n_lanes; ++lane) {
      reader.with_key_at(lanes[lane].column, [&](auto key_at) {
        for (uint32_t i = 0; i < n_rows; ++i) keys[std::size_t{i} * N + lane] = key_at(i);
      });
    }
  }

  // Returns whether any lane holds levels.
  HORNBEAM_INLINE bool put_levels_in_order() const {
    uint32_t with_levels = 0;
    for (int lane = 0; lane < n_lanes_; ++lane) {
      with_levels |= uint32_t{reader_.level_places(lanes_[lane].column) != nullptr} << lane;
    }
    for (uint32_t left = with_levels; left; left &= left - 1) {
      const uint32_t* const places = reader_.level_places(lanes_[lowest_bit(left)].column);
      uint32_t* const keys = keys_ + lowest_bit(left);
      for (std::size_t i = 0, end = std::size_t{n_rows_} * N; i < end; i += N) {
        keys[i] = places[keys[i]];
      }
    }
    return with_levels != 0;
  }

  KeyReader& reader_;
  const Lane* lanes_;
  int n_lanes_;
  uint32_t n_rows_;
  uint32_t* keys_;
};

}  // namespace hornbeam::HORNBEAM_TARGET
