// An entry is a sort key and the position that it belongs to, in one integer.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

using Entry = uint64_t;

inline Entry make_entry(uint32_t key, uint32_t position) { return Entry{key} << 32 | position; }
inline uint32_t key_of(Entry entry) { return static_cast<uint32_t>(entry >> 32); }
inline uint32_t position_of(Entry entry) { return static_cast<uint32_t>(entry); }

// How many bits `value` needs.
inline int bit_width(uint64_t value) {
#ifdef __GNUC__
  return value ? 64 - __builtin_clzll(value) : 0;
#else
  int bits = 0;
  for (; value; value >>= 1) ++bits;
  return bits;
#endif
}

// The index of the lowest bit that is set; one must be.
inline int lowest_bit(uint64_t value) {
#ifdef __GNUC__
  return __builtin_ctzll(value);
#else
  return bit_width(value & (0 - value)) - 1;
#endif
}

// Sorts by key, stably. Returns whichever of the two arrays holds the result.
Entry* sort_entries(Entry* entries, Entry* spare, std::size_t count);

}  // namespace hornbeam
