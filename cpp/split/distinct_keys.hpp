// The keys of a column that occur in a node, at a cost that ignores those that do not.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "data/entries.hpp"
#include "simd/scratch.hpp"
#include "split/key_reader.hpp"

namespace hornbeam {

class DistinctKeys {
 public:
  // Calls visit(key) in ascending order.
  template <class Visit>
  void for_each(KeyReader& reader, uint32_t column, Visit&& visit) {
    const uint32_t n_rows = reader.rows().count, last_key = reader.table().column(column).last_key;
    if (last_key < 64) {
      uint64_t seen = 0;
      reader.with_key_at(column, [&](auto key_at) {
        for (uint32_t i = 0; i < n_rows; ++i) seen |= uint64_t{1} << key_at(i);
      });
      for (; seen; seen &= seen - 1) visit(static_cast<uint32_t>(lowest_bit(seen)));
      return;
    }
    if (is_seen_.size() <= last_key) is_seen_.resize(last_key + 1);
    uint8_t* const is_seen = is_seen_.data();
    Entry* const entries = entries_.room(std::min(n_rows, last_key + 1) + 1);
    uint32_t count = 0;
    reader.with_key_at(column, [&](auto key_at) {
      for (uint32_t i = 0; i < n_rows; ++i) {
        const uint32_t key = key_at(i);
        entries[count] = make_entry(key, 0);
        count += !std::exchange(is_seen[key], 1);
      }
    });
    const Entry* const sorted = sort_entries(entries, spare_.room(count), count);
    for (uint32_t i = 0; i < count; ++i) {
      is_seen[key_of(sorted[i])] = 0;
      visit(key_of(sorted[i]));
    }
  }

 private:
  std::vector<uint8_t> is_seen_;
  Scratch<Entry> entries_, spare_;
};

}  // namespace hornbeam
