// Searches that sort the node's rows and then walk them.
#pragma once

#include "split/search/key_block.hpp"
#include "split/search/sorting_network.hpp"

namespace hornbeam::HORNBEAM_TARGET {

// Whether the node is small, and a key and a position fit one word, as search_by_network needs.
inline bool fits_network(uint32_t span, uint32_t n_rows) {
  return n_rows <= kMostRowsInLanes && bit_width(span) + bit_width(n_rows - 1) <= 32;
}

// For small nodes: every lane is sorted and scanned at once.
template <class Crit, int N>
HORNBEAM_INLINE void search_by_network(Search<Crit>& search, const KeyBlock<N>& block) {
  const uint32_t n_rows = search.n_rows(), min_rows = search.limits->min_rows;
  const int position_bits = bit_width(n_rows - 1);
  const uint32_t position_mask = (1u << position_bits) - 1;
  uint32_t* const keys = block.row(0);
  const Keys<kWideLanes> low = across_rows<N>([&](int lane) { return block.low(lane); });
  auto position = Keys<kWideLanes>::from([](int i) { return i / N; });
  for (uint32_t i = 0; i < n_rows * N; i += kWideLanes, position = position + kWideLanes / N) {
    ((Keys<kWideLanes>::load(keys + i) - low) << position_bits | position).store(keys + i);
  }
  sort_lanes<N>(keys, n_rows);

  RunningCells<Crit, N> cells(search);
  LaneBest<N> found(search.best->noise());
  with_row_walk<N>(search.criterion, cells.data(), [&](auto&& walk) HORNBEAM_INLINE_LAMBDA {
    Doubles<N> next = to_doubles<N>(Keys<N>::load(keys) >> position_bits);
    for (uint32_t i = 0; i + min_rows < n_rows; ++i) {
      const uint32_t* const row = keys + i * N;
      walk.add([&](int lane) { return row[lane] & position_mask; });
      const Doubles<N> key = next;
      next = to_doubles<N>(Keys<N>::load(row + N) >> position_bits);
      if (i + 1 < min_rows) continue;
      const Doubles<N> gain = search.template if_allowed<N>(walk.gain(), cells.data(),
                                                            walk.weight(), block.direction());
      found.offer(Doubles<N>::if_less(key, next, gain, kRefused), key);
    }
  });
  block.offer(found, [&](int lane, uint32_t place) { return block.low(lane) + place; });
}

// For any node and any criterion: one lane at a time.
template <class Crit, int N>
void search_by_sorting(Search<Crit>& search, const KeyBlock<N>& block) {
  const uint32_t n_rows = search.n_rows();
  for (int lane = 0; lane < block.n_lanes(); ++lane) {
    if (!block.is_live(lane)) continue;
    Entry* const entries = search.entries.room(n_rows);
    for (uint32_t i = 0; i < n_rows; ++i) entries[i] = make_entry(block.row(i)[lane], i);
    RunningCells<Crit, 1> cells(search);
    scan_entries(search, sort_own_entries(search, n_rows), n_rows, cells.data(), 0,
                 static_cast<int>(block.direction()[lane]),
                 [&](double gain, uint32_t key) { block.offer(lane, gain, key); });
  }
}

}  // namespace hornbeam::HORNBEAM_TARGET
