// Gini or entropy for two classes. The cells are the weights of the two.
#pragma once

#include "split/criteria/loss.hpp"

namespace hornbeam::HORNBEAM_TARGET {

class TwoClasses {
 public:
  static constexpr uint32_t kCells = 2;
  static constexpr bool kHasBound = true, kHasDirection = true, kNeedsOrder = false;

  TwoClasses(const Target&, Criterion criterion) : logarithmic_(uses_logarithm(criterion)) {}

  NodeSummary open(NodeRows rows) {
    samples_ = rows.samples;
    Doubles<2> totals = 0.0;
    std::size_t i = 0;
    if (rows.count > kMostRowsInLanes) {
      for (; i + 4 <= rows.count; i += 4) {
        totals = totals + ((cells_of(i) + cells_of(i + 1)) + (cells_of(i + 2) + cells_of(i + 3)));
      }
    }
    for (double* signed_weights = signed_weights_; i < rows.count; ++i) {
      totals = totals + cells_of(i);
      *signed_weights++ = signed_weight(i);
    }
    const double first = totals[0], second = totals[1];
    totals_ = {first, second};
    weight_ = first + second;
    shares_ = {first / weight_, second / weight_};
    const double scale = logarithmic_ ? weight_ : std::min(first, second) * kTieTolerance;
    return {weight_, kGainRounding * scale, first == 0 || second == 0};
  }

  double impurity() const {
    return class_impurity(shares_[0], logarithmic_) + class_impurity(shares_[1], logarithmic_);
  }
  void write_value(double* value) const { std::copy_n(shares_.data(), 2, value); }

  uint32_t n_cells() const { return kCells; }
  uint32_t n_channels() const { return 1; }
  double channel(const double* cells, uint32_t) const { return cells[1]; }

  template <int Stride>
  HORNBEAM_INLINE auto row_adder(std::size_t position) const {
    return [cell = std::size_t{samples_[position].label} * Stride,
            weight = samples_[position].weight](double* cells) { cells[cell] += weight; };
  }

  template <int N, class PositionIn>
  HORNBEAM_INLINE Doubles<N> add_rows(double* cells, PositionIn&& position_in) const {
    const auto weights = Doubles<N>::from([&](int lane) {
      return N == 1 ? signed_weight(position_in(0)) : signed_weights_[position_in(lane)];
    });
    const Doubles<N> in_first = weights.at_least(0.0), in_second = in_first - weights;
    in_first.add_to(cells);
    in_second.add_to(cells + N);
    return in_first + in_second;
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> weight(const double* cells) const {
    return Doubles<N>::load(cells) + Doubles<N>::load(cells + N);
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> gain(const double* cells, const Doubles<N>&) const {
    return gain_of<N>(Doubles<N>::load(cells), Doubles<N>::load(cells + N));
  }

  double prediction_noise() const { return noise_in_predictions(0, 1); }
  template <int N>
  HORNBEAM_INLINE Pair<N> predictions(const double* cells, const Doubles<N>& weight) const {
    const Sides<N> sides(weight, weight_);
    const Doubles<N> second = Doubles<N>::load(cells + N);
    return {second / sides.left, (Doubles<N>(totals_[1]) - second) / sides.right};
  }

  // The gain is convex in the two weights, so nothing beats taking one class of the bucket first.
  template <int N>
  HORNBEAM_INLINE Doubles<N> bound(const double* before, const double* bucket) const {
    const Doubles<N> first = Doubles<N>::load(before), second = Doubles<N>::load(before + N);
    return gain_of<N>(first + Doubles<N>::load(bucket), second)
        .at_least(gain_of<N>(first, second + Doubles<N>::load(bucket + N)));
  }

  template <int N>
  HORNBEAM_INLINE Pair<N> excess_range(const double* before, const double* bucket) const {
    const Doubles<N> first = Doubles<N>::load(before), second = Doubles<N>::load(before + N);
    return {excess<N>(first + Doubles<N>::load(bucket), second),
            excess<N>(first, second + Doubles<N>::load(bucket + N))};
  }

 private:
  // So that both classes are summed in one addition.
  HORNBEAM_INLINE Doubles<2> cells_of(std::size_t position) const {
    static constexpr double kMemberships[2][2] = {{1, 0}, {0, 1}};
    return Doubles<2>::load(kMemberships[samples_[position].label]) * samples_[position].weight;
  }

  // Negative for the second class: one load then gives both facts.
  HORNBEAM_INLINE double signed_weight(std::size_t position) const {
    const Sample& sample = samples_[position];
    return bit_cast<double>(bit_cast<uint64_t>(sample.weight) | uint64_t{sample.label} << 63);
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> excess(const Doubles<N>& first, const Doubles<N>& second) const {
    return second * shares_[0] - first * shares_[1];
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> gain_of(const Doubles<N>& first, const Doubles<N>& second) const {
    const Sides<N> sides(first + second, weight_);
    if (logarithmic_) return entropy_gain<N>(first, second, sides);
    return squared_gain<N>(excess<N>(first, second) * excess<N>(first, second), sides, 2 * weight_);
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> entropy_gain(const Doubles<N>& first, const Doubles<N>& second,
                                          const Sides<N>& sides) const {
    return (log_gain<N>(first, sides, totals_[0], shares_[0]) +
            log_gain<N>(second, sides, totals_[1], shares_[1])) *
           kBitsPerNat;
  }

  bool logarithmic_;
  const Sample* samples_ = nullptr;
  double signed_weights_[kMostRowsInLanes];
  std::array<double, 2> totals_{}, shares_{};
  double weight_ = 0;
};

}  // namespace hornbeam::HORNBEAM_TARGET
