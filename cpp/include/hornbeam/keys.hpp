// Values and thresholds as 32-bit integers that compare in the same order.
//
// A double maps to a 64-bit integer of the same order. A row holds that integer divided by 2^32
// and rounded up; a node holds its threshold's, rounded down, plus one. A row's key below the
// node's goes left and one above goes right. Only equal keys need the low halves, so the
// comparison is exact in float64, and is nearly always settled in 32 bits.
#pragma once

#include <cstdint>
#include <cstring>

namespace hornbeam {

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr uint32_t kMissingKey = 0;                // below every value
constexpr uint32_t kMissingRightKey = 0xFFFFFFFE;  // above every value
constexpr uint32_t kLookUpKey = 0xFFFFFFFF;        // a level that has no place in any order

template <class To, class From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// Both zeros give the same integer, and round numbers of either sign end in zero bits.
inline uint64_t to_ordered(double value) {
  const auto bits = bit_cast<uint64_t>(value);
  return bits & kSignBit ? 0 - bits : bits + kSignBit;
}

inline double from_ordered(uint64_t ordered) {
  return bit_cast<double>(ordered & kSignBit ? ordered - kSignBit : 0 - ordered);
}

// to_ordered(value) / 2^32 rounded up, in 32-bit steps so that a loop of it is vectorised.
inline uint32_t number_key(double value) {
  const auto bits = bit_cast<uint64_t>(value);
  const auto high = static_cast<uint32_t>(bits >> 32), low = static_cast<uint32_t>(bits);
  const uint32_t magnitude = (high & 0x7FFFFFFF) + (low != 0);
  const uint32_t key = high >> 31 ? 0 - high : 0x80000000 + magnitude;
  return magnitude > 0x7FF00000 ? kMissingKey : key;
}

inline uint32_t threshold_key(double threshold) {
  return static_cast<uint32_t>(to_ordered(threshold) >> 32) + 1;
}

// 0 if missing, 1 to n_levels for the levels, and n_levels + 1 for a level that is unknown.
inline uint32_t nominal_key(double code, uint32_t n_levels) {
  if (!(code >= 0)) return kMissingKey;
  return (code < n_levels ? static_cast<uint32_t>(code) : n_levels) + 1;
}

// A test of few levels is a mask, which has the bit of each nominal key that goes left. A row
// brings all the other bits, so the two together make kFullMask only if the row goes left. One
// comparison, with kMaskedKey, then serves as it does for a threshold.
constexpr uint32_t kMostMaskLevels = 28, kFullMask = 0x7FFFFFFF, kMaskedKey = kFullMask - 1;
inline uint32_t mask_bit(uint32_t nominal_key) { return 2u << nominal_key; }

// Rows take multiples of four and cuts the odd numbers between, so that the two never tie.
inline uint32_t ordinal_key(double code, uint32_t n_levels) {
  return code >= n_levels ? kLookUpKey : 4 * nominal_key(code, n_levels);
}

inline uint32_t cut_key(uint32_t last_left_code, bool unseen_right) {
  return 4 * (last_left_code + 1) + 2 * unseen_right + 1;
}

inline uint32_t last_left_code(uint32_t cut_key) { return cut_key / 4 - 1; }
inline bool sends_unseen_right(uint32_t cut_key) { return cut_key & 2; }

}  // namespace hornbeam
