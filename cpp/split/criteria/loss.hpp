// The arithmetic that criteria share.
//
// A criterion sums up rows in a few numbers, its cells, and turns the cells of the rows left of a
// boundary into a gain. Cells come N lanes wide: cell c of lane l is cells[c * N + l]. It offers
//
//   open(rows), impurity(), write_value(value)    the node as a whole
//   kCells, n_cells()                             how many cells; kCells is 0 if that varies
//   row_adder<Stride>(position)                   a function that adds the row to one lane's cells
//   add_rows<N>(cells, position_in)               adds a row to each lane; returns their weights
//   weight<N>(cells), gain<N>(cells, weight)
//   predictions<N>(cells, weight)                 of the two sides, if kHasDirection
//   prediction_noise()                            their rounding error
//   bound<N>(before, bucket)                      the most gain inside a bucket, if kHasBound
//   excess_range<N>(before, bucket)               there, of the left sum over its share, if both
//   n_channels(), channel(cells, k)               the sums by which levels are put in order
//
// Gini is squared error, and entropy is Poisson deviance, on one 0/1 channel for each class. So two
// formulas give every gain but that of the absolute error.
#pragma once

#include "simd/lanes.hpp"

namespace hornbeam::HORNBEAM_TARGET {

constexpr double kBitsPerNat = 1.4426950408889634;
// The relative error of a few operations on doubles, and that of a whole gain.
constexpr double kRounding = 0x1p-50, kGainRounding = 8 * kRounding;
// In a larger node, add_rows() is only ever asked for one lane.
constexpr uint32_t kMostRowsInLanes = 512;
// The gain of a boundary that is not allowed.
constexpr double kRefused = -kInfinity;

inline bool uses_logarithm(Criterion criterion) {
  return criterion != Criterion::gini && criterion != Criterion::squared_error;
}

inline double noise_in_predictions(double centre, double range) {
  return kRounding * std::abs(centre) + kTieTolerance * range;
}

template <int N>
struct Pair {
  Doubles<N> first, second;
};

// Two numbers that a criterion keeps for each row.
struct RowPair {
  double first, second;
};

template <int N, class PositionIn>
HORNBEAM_INLINE Pair<N> gather_pairs(const RowPair* pairs, PositionIn&& position_in) {
  return {Doubles<N>::from([&](int lane) { return pairs[position_in(lane)].first; }),
          Doubles<N>::from([&](int lane) { return pairs[position_in(lane)].second; })};
}

// The weights on the two sides of a boundary, kept off zero where rounding would take them there.
template <int N>
struct Sides {
  HORNBEAM_INLINE Sides(const Doubles<N>& left_weight, double total)
      : left(left_weight.at_least(total * kRounding)),
        right((Doubles<N>(total) - left_weight).at_least(total * kRounding)) {}

  Doubles<N> left, right;
};

// `squares` sums the squared differences between the left sums and what the node's means predict.
template <int N>
HORNBEAM_INLINE Doubles<N> squared_gain(const Doubles<N>& squares, const Sides<N>& sides,
                                        double scaled_total) {
  return squares * scaled_total / (sides.left * sides.right);
}

// One side's share in the gain of a channel whose mean in the node is `mean`.
template <int N>
HORNBEAM_INLINE Doubles<N> log_term(const Doubles<N>& sum, const Doubles<N>& weight, double mean) {
  return times_log_ratio<N>(sum.at_least(0.0), weight * mean);
}

template <int N>
HORNBEAM_INLINE Doubles<N> log_gain(const Doubles<N>& left_sum, const Sides<N>& sides, double total,
                                    double mean) {
  return log_term<N>(left_sum, sides.left, mean) +
         log_term<N>(Doubles<N>(total) - left_sum, sides.right, mean);
}

// What a class with this share adds to a node's impurity.
inline double class_impurity(double share, bool logarithmic) {
  return logarithmic ? 0.0 - log_term<1>(share, 1.0, 1.0)[0] * kBitsPerNat : share * (1 - share);
}

// A target near the node's mean. Sums are taken around it, so that none loses digits to an offset,
// and they stay exact for whole numbers.
template <class ValueAt>
double central_value(uint32_t count, ValueAt&& value_at) {
  constexpr uint32_t kProbes = 32;
  double central = value_at(0);
  if (count < 4 * kProbes) return central;
  const uint32_t step = count / kProbes;
  double mean = 0;
  for (uint32_t i = 0; i < kProbes; ++i) mean += value_at(i * step) / kProbes;
  for (uint32_t i = 1; i < kProbes; ++i) {
    const double value = value_at(i * step);
    central = std::abs(value - mean) < std::abs(central - mean) ? value : central;
  }
  return central;
}

}  // namespace hornbeam::HORNBEAM_TARGET
