// Where a cut lies between two neighbouring training values.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "data/numbers.hpp"
#include "hornbeam/keys.hpp"

namespace hornbeam {

// If `low` and `high` are short decimals, the double nearest to their decimal midpoint: 0.15 and
// not 0.15000000000000002. Otherwise `middle`.
inline double tidy_middle(double low, double high, double middle) {
  static constexpr double kExactPowers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                            1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                            1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  int exponent;
  std::frexp(std::max(-low, high), &exponent);
  // Scaled, both ends stay under 10^14, so their sum is exact.
  const int decimals = std::min((46 - exponent) * 3 / 10, 22);
  if (decimals <= 0) return middle;
  const double scale = kExactPowers[decimals];
  const double whole_low = nearest_whole(low * scale), whole_high = nearest_whole(high * scale);
  if (whole_low / scale != low || whole_high / scale != high) return middle;
  return (whole_low + whole_high) / 2 / scale;
}

// At least `low` and below `high`, so that it separates them.
inline double threshold_between(double low, double high) {
  const double middle = low / 2 + high / 2;
  if (!(middle >= low && middle < high)) return low;
  // A midpoint with this few bits was not rounded. That covers whole numbers and infinities.
  return bit_cast<uint64_t>(middle) & 0xffffff ? tidy_middle(low, high, middle) : middle;
}

}  // namespace hornbeam
