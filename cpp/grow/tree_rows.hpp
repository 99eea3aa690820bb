// The rows of one tree. A node is a run of one of the two buffers, and its children are the same
// run of the other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>

#include "data/target.hpp"
#include "simd/scratch.hpp"
#include "split/split.hpp"

namespace hornbeam {

struct TreeRows {
  Scratch<Sample> buffers[2];
  uint32_t count = 0;
  double weight = 0;       // in all
  double weight_unit = 1;  // what a weight of 1 stands for

  // The second buffer, which is idle until the next fill() ends.
  uint32_t* spare_words(std::size_t n_words) {
    const std::size_t n_samples = divide_up(n_words * sizeof(uint32_t), sizeof(Sample));
    return new (buffers[1].room(n_samples)) uint32_t[n_words];
  }

  // Takes the rows for which weight_of(row) is positive, of which there are at most `most_taken`.
  template <class WeightOf>
  void fill(uint32_t n_rows, std::size_t most_taken, const Target& target, WeightOf&& weight_of) {
    // Lighter rows than this, beside the heaviest, would make products of weights vanish.
    constexpr double kLeastWeight = 0x1p-200;
    constexpr double kLeastUnit = 0x1p-1000;  // so that its inverse is finite
    Sample* const samples = buffers[0].room(most_taken + 1);
    const int32_t* const labels =
        target.has_classes() && target.n_outputs == 1 ? target.labels.data() : nullptr;
    uint32_t n_taken = 0;
    double heaviest = 0, total = 0;
    for (uint32_t row = 0; row < n_rows; ++row) {
      const double row_weight = weight_of(row);
      samples[n_taken] = {row, labels ? static_cast<uint32_t>(labels[row]) : 0, row_weight};
      heaviest = std::max(heaviest, row_weight);
      n_taken += row_weight > 0;
    }
    const double unit = natural_unit(&heaviest, 1), scale = 1 / std::max(unit, kLeastUnit);
    for (uint32_t i = 0; i < n_taken; ++i) {
      total += samples[i].weight = std::max(samples[i].weight * scale, kLeastWeight);
    }
    buffers[1].room(n_taken);
    count = n_taken;
    weight = total;
    weight_unit = 1 / scale;
  }
};

}  // namespace hornbeam
