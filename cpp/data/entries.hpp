// An entry is a sort key and the position that it belongs to, in one integer.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

using Entry = uint64_t;

inline Entry make_entry(uint32_t key, uint32_t position) { return Entry{key} << 32 | position; }
inline uint32_t key_of(Entry entry) { return static_cast<uint32_t>(entry >> 32); }
inline uint32_t position_of(Entry entry) { return static_cast<uint32_t>(entry); }

// Sorts by key, stably. Returns whichever of the two arrays holds the result.
Entry* sort_entries(Entry* entries, Entry* spare, std::size_t count);

}  // namespace hornbeam
