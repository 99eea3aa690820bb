// Sorts each lane of a block on its own, all at once and with no branch on the data.
#pragma once

#include "simd/lanes.hpp"

namespace hornbeam::HORNBEAM_TARGET {

// Rows are sorted in tiles that stay in registers.
constexpr uint32_t kTileRows = 8;

template <int N>
HORNBEAM_INLINE void order(Keys<N>& low, Keys<N>& high) {
  const Keys<N> least = low.at_most(high);
  high = low.at_least(high);
  low = least;
}

template <int N>
HORNBEAM_INLINE void order_at(uint32_t* low, uint32_t* high) {
  Keys<N> a = Keys<N>::load(low), b = Keys<N>::load(high);
  order(a, b);
  a.store(low);
  b.store(high);
}

// Applies a network, given as two octal digits a comparison, to the first `Rows` rows of a tile.
template <int N, int Rows, int... Pairs>
HORNBEAM_INLINE void apply_network(uint32_t* tile) {
  Keys<N> rows[Rows];
  for (int r = 0; r < Rows; ++r) rows[r] = Keys<N>::load(tile + r * N);
  (order(rows[Pairs / 8], rows[Pairs % 8]), ...);
  for (int r = 0; r < Rows; ++r) rows[r].store(tile + r * N);
}

// A bitonic sort in which every comparison points the same way, so that rows past the end can be
// left out. `keys` needs room for a tile more than `count`.
template <int N>
HORNBEAM_INLINE void sort_lanes(uint32_t* keys, uint32_t count) {
  constexpr uint32_t kTile = kTileRows * N;
  Keys<kTile>(UINT32_MAX).store(keys + count * N);
  if (count <= 4) return apply_network<N, 4, 001, 023, 002, 013, 012>(keys);

  const uint32_t n_tiles = (count + kTileRows - 1) / kTileRows;
  for (uint32_t t = 0; t < n_tiles; ++t) {
    apply_network<N, 8, 001, 023, 045, 067, 002, 013, 046, 057, 012, 056, 004, 015, 026, 037, 024,
                  035, 012, 034, 056>(keys + t * kTile);
  }
  for (uint32_t half = 1; half < n_tiles; half *= 2) {
    for (uint32_t t = half; t < n_tiles; t = (t + 1) | half) {
      uint32_t* const mirror = keys + (t ^ (2 * half - 1)) * kTile;
      for (uint32_t r = 0; r < kTileRows; ++r) {
        order_at<N>(mirror + (kTileRows - 1 - r) * N, keys + t * kTile + r * N);
      }
    }
    for (uint32_t step = half / 2; step > 0; step /= 2) {
      for (uint32_t t = step; t < n_tiles; t = (t + 1) | step) {
        order_at<kTile>(keys + (t - step) * kTile, keys + t * kTile);
      }
    }
    for (uint32_t t = 0; t < n_tiles; ++t) {
      uint32_t* const tile = keys + t * kTile;
      apply_network<N, 8, 004, 015, 026, 037, 002, 013, 046, 057, 001, 023, 045, 067>(tile);
    }
  }
}

}  // namespace hornbeam::HORNBEAM_TARGET
