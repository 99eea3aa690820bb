// The cut that an extremely randomised tree tries on a column.
#pragma once

#include <algorithm>
#include <cmath>

#include "data/key_values.hpp"
#include "data/random.hpp"
#include "split/split.hpp"

namespace hornbeam {

struct RandomCut {
  uint32_t key;
  double threshold;  // NaN where none could be drawn; the middle of the gap is then used
};

inline Random column_random(const NodeLimits& limits, uint32_t column) {
  return Random(Random::derive(~limits.seed, column));
}

// Uniform between the values of the keys `low` and `high`. An infinite end is cut off on its own.
// key_at(i), for i below `count`, gives the node's keys, and may give others too.
template <class KeyAt>
RandomCut draw_cut(const KeyValues& values, uint32_t low, uint32_t high, Random random,
                   uint32_t count, KeyAt key_at) {
  if (low == high) return {low, kNaN};
  const double first = values[low], last = values[high];
  if (std::isinf(first)) return {low, kNaN};
  const double fraction = random.fraction();
  const double threshold = std::max(first, (1 - fraction) * first + fraction * last);
  if (!(threshold < last)) return {high - 1, kNaN};

  // The values of a few rows are in the cache, while each step of a bisection is a miss.
  constexpr uint32_t kMostKeysToTry = 96;
  uint32_t cut = low;
  if (count <= kMostKeysToTry) {
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t key = std::min(std::max(key_at(i), low), high);
      cut = std::max(cut, key * (values[key] <= threshold));
    }
  } else {
    for (uint32_t size = high - low; size > 1; size -= size / 2) {
      cut += size / 2 * (values[cut + size / 2] <= threshold);
    }
  }
  return {cut, threshold};
}

}  // namespace hornbeam
