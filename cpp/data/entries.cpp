#include "data/entries.hpp"

#include <algorithm>
#include <utility>

#include "data/numbers.hpp"

namespace hornbeam {

namespace {

constexpr std::size_t kMostForInsertion = 20;
constexpr int kMostDigitBits = 11;

void insertion_sort(Entry* entries, std::size_t count) {
  for (std::size_t i = 1; i < count; ++i) {
    const Entry entry = entries[i];
    std::size_t at = i;
    for (; at > 0 && key_of(entries[at - 1]) > key_of(entry); --at) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

}  // namespace

// A radix sort over only the bits in which the keys differ, with digits sized to the count.
Entry* sort_entries(Entry* entries, Entry* spare, std::size_t count) {
  if (count <= kMostForInsertion) {
    insertion_sort(entries, count);
    return entries;
  }
  uint32_t lowest = UINT32_MAX, highest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    lowest = std::min(lowest, key_of(entries[i]));
    highest = std::max(highest, key_of(entries[i]));
  }
  const int bits = bit_width(highest - lowest);
  if (bits == 0) return entries;
  const int most_bits = std::min(bit_width(count) + 1, kMostDigitBits);
  const int n_passes = (bits + most_bits - 1) / most_bits;
  const int digit_bits = (bits + n_passes - 1) / n_passes;
  const uint32_t n_digits = 1u << digit_bits;

  uint32_t starts[1 << kMostDigitBits];
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit = [&](Entry entry) {
      return (key_of(entry) - lowest) >> shift & (n_digits - 1);
    };
    std::fill_n(starts, n_digits, 0);
    for (std::size_t i = 0; i < count; ++i) ++starts[digit(entries[i])];
    for (uint32_t d = 0, total = 0; d < n_digits; ++d) {
      total += starts[d];
      starts[d] = total - starts[d];
    }
    for (std::size_t i = 0; i < count; ++i) spare[starts[digit(entries[i])]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

}  // namespace hornbeam
