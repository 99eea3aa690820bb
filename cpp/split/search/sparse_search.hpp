// Searches a sparse column without touching its zeros.
#pragma once

#include "split/search/scan.hpp"

namespace hornbeam::HORNBEAM_TARGET {

// The negative cells are scanned upwards. The positive ones are scanned downwards, as if they were
// the left side, since a gain does not depend on which side is which. Returns whether the column
// varies in the node.
template <class Crit>
bool search_sparse(Search<Crit>& search, uint32_t column) {
  const uint32_t count = search.reader.read_cells(column, search.entries.room(search.n_rows() + 1));
  if (count == 0) return false;
  Entry* const entries = sort_own_entries(search, count);
  const uint32_t zero = search.column(column).zero_key;
  uint32_t low = key_of(entries[0]), high = key_of(entries[count - 1]);
  if (count < search.n_rows()) {
    low = std::min(low, zero);
    high = std::max(high, zero);
  }
  if (low == high) return false;

  Entry* const positives_end = entries + count;
  Entry* negatives_end = std::lower_bound(entries, positives_end, make_entry(zero, 0));
  Entry* first_positive = negatives_end;
  RandomCut cut{0, kNaN};
  if (search.rules.random_thresholds) {
    // Only the side without the zeros is scanned, as one key.
    cut = draw_cut(search.key_values[column], low, high, column_random(*search.limits, column),
                   count + 1, [=](uint32_t i) { return i < count ? key_of(entries[i]) : zero; });
    Entry* const first_right = std::lower_bound(entries, positives_end, make_entry(cut.key + 1, 0));
    for (Entry* entry = entries; entry != positives_end; ++entry) {
      *entry = make_entry(cut.key + (entry >= first_right), position_of(*entry));
    }
    negatives_end = cut.key < zero ? first_right : entries;
    first_positive = cut.key < zero ? positives_end : first_right;
  }
  std::reverse(first_positive, positives_end);

  const auto scan = [&](const Entry* begin, const Entry* end, bool downwards) {
    if (begin == end) return;
    RunningCells<Crit, 1> cells(search);
    const int direction = search.rules.direction(column) * (downwards ? -1 : 1);
    scan_entries(search, begin, static_cast<uint32_t>(end - begin), cells.data(), 0, direction,
                 [&](double gain, uint32_t key) {
                   if (search.best->offer(gain, column, key - downwards)) {
                     search.best->split().drawn_threshold = cut.threshold;
                   }
                 });
  };
  scan(entries, negatives_end, false);
  scan(first_positive, positives_end, true);
  return true;
}

}  // namespace hornbeam::HORNBEAM_TARGET
