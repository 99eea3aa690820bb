// What a tree learns to predict.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace hornbeam {

// The power of two that brings the largest of `values` near 1. Scaling by it is exact, and keeps
// squares and products from overflowing or vanishing, whatever the user's units.
inline double natural_unit(const double* values, std::size_t count) {
  double largest = 0;
  for (std::size_t i = 0; i < count; ++i) largest = std::max(largest, std::abs(values[i]));
  return largest > 0 ? std::ldexp(1.0, std::ilogb(largest)) : 1.0;
}

struct Target {
  uint32_t n_outputs = 1;
  uint32_t n_classes = 0;       // the most of any output; 0 in regression
  std::vector<int32_t> labels;  // rows × outputs
  std::vector<double> numbers;  // rows × outputs, in multiples of `unit`
  double unit = 1;

  bool has_classes() const { return n_classes > 0; }
  // How many numbers a node predicts.
  uint32_t value_size() const { return n_outputs * std::max(n_classes, 1u); }

  void set_numbers(const double* values, std::size_t count) {
    unit = natural_unit(values, count);
    numbers.resize(count);
    for (std::size_t i = 0; i < count; ++i) numbers[i] = values[i] / unit;
  }
};

}  // namespace hornbeam
