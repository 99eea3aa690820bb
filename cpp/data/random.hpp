// Random numbers that are the same on every platform, which the standard library's are not.
#pragma once

#include <cstdint>

namespace hornbeam {

// SplitMix64 (Steele, Lea and Flood 2014).
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // The seed of an independent stream, such as that of one tree or one node.
  static uint64_t derive(uint64_t seed, uint64_t index) {
    return Random(seed ^ (index + 1) * 0xd1342543de82ef95).next();
  }

  uint64_t next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  // In [0, 1).
  double fraction() { return static_cast<double>(static_cast<int64_t>(next() >> 11)) * 0x1p-53; }

  // In [0, count).
  uint32_t below(uint32_t count) {
    const uint64_t bits = next();
    // The top of the 96-bit product of `bits` and `count`.
    const uint64_t high = (bits >> 32) * count, low = (bits & 0xffffffff) * count;
    return static_cast<uint32_t>((high + (low >> 32)) >> 32);
  }

 private:
  uint64_t state_;
};

}  // namespace hornbeam
