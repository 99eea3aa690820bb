// Constants, and scraps of arithmetic that C++17 lacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace hornbeam {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// nearest_whole() is right for magnitudes below this.
constexpr double kRoundingLimit = 0x1p51;

// The sum has no bits left for a fraction. Unlike std::rint, this is never a library call.
inline double nearest_whole(double value) {
  constexpr double kRounder = 3 * kRoundingLimit;
  return value + kRounder - kRounder;
}

inline std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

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

}  // namespace hornbeam
