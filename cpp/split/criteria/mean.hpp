// Squared error or Poisson deviance for one output. The cells are the weight, and the weighted sums
// of the residuals above and below a central value; only the bound needs those two apart.
#pragma once

#include "split/criteria/loss.hpp"

namespace hornbeam::HORNBEAM_TARGET {

class Mean {
 public:
  static constexpr uint32_t kCells = 3;
  static constexpr bool kHasBound = true, kHasDirection = true, kNeedsOrder = false;

  Mean(const Target& target, Criterion criterion)
      : targets_(target.numbers.data()), logarithmic_(uses_logarithm(criterion)) {}

  NodeSummary open(NodeRows rows) {
    rows_ = rows;
    sum_around(central_value(rows.count, [&](uint32_t i) { return target_at(i); }));
    // An outlier of little weight makes a poor centre: the mean would be lost in its rounding.
    if (std::abs(shift_) > 0x1p20 * std::abs(mean())) sum_around(mean());
    const double range = highest_ - lowest_;
    const double scale =
        logarithmic_ ? centre_ + mean() : range * range * kTieTolerance * kTieTolerance;
    noise_ = kGainRounding * weight_ * scale;
    return {weight_, noise_, range == 0};
  }

  double impurity() const {
    double total = 0;
    for (uint32_t i = 0; i < rows_.count; ++i) {
      const double residual = target_at(i) - centre_ - shift_;
      const double loss = !logarithmic_ ? residual * residual
                          : mean() > 0  ? log_term<1>(target_at(i), 1.0, mean())[0]
                                        : 0;
      total += pairs_[i].first * loss;
    }
    return std::max(total / weight_, 0.0);
  }
  void write_value(double* value) const { *value = mean(); }

  uint32_t n_cells() const { return kCells; }
  uint32_t n_channels() const { return 1; }
  double channel(const double* cells, uint32_t) const { return cells[1] + cells[2]; }

  template <int Stride>
  HORNBEAM_INLINE auto row_adder(std::size_t position) const {
    const RowPair pair = pairs_[position];
    return [pair, cell = (1 + (bit_cast<uint64_t>(pair.second) >> 63)) * Stride](double* cells) {
      cells[0] += pair.first;
      cells[cell] += pair.second;
    };
  }

  template <int N, class PositionIn>
  HORNBEAM_INLINE Doubles<N> add_rows(double* cells, PositionIn&& position_in) const {
    const Pair<N> pair = gather_pairs<N>(pairs_.data(), position_in);
    pair.first.add_to(cells);
    pair.second.add_to(cells + N);
    return pair.first;
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> weight(const double* cells) const {
    return Doubles<N>::load(cells);
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> gain(const double* cells, const Doubles<N>& weight) const {
    const Doubles<N> gain = gain_of<N>(weight, sum<N>(cells));
    if (!logarithmic_) return gain;
    // A side that predicts zero would have an infinite deviance on any positive target.
    const Doubles<N> left = sum<N>(cells) + weight * centre_;
    const Doubles<N> smaller = left.at_most(Doubles<N>(mean() * weight_) - left);
    return Doubles<N>::if_less(noise_, smaller, gain, kRefused);
  }

  double prediction_noise() const { return noise_in_predictions(centre_, highest_ - lowest_); }
  template <int N>
  HORNBEAM_INLINE Pair<N> predictions(const double* cells, const Doubles<N>& weight) const {
    const Sides<N> sides(weight, weight_);
    return {sum<N>(cells) / sides.left + centre_,
            (Doubles<N>(sum_) - sum<N>(cells)) / sides.right + centre_};
  }

  // Any order of the bucket's rows keeps (weight, sum) inside a hexagon, as no residual is steeper
  // than the node's extremes. The gain is convex, so it peaks at a corner. The bucket's two
  // ends can be left out: from each, the gain rises along one of the steepest edges.
  template <int N>
  HORNBEAM_INLINE Doubles<N> bound(const double* before, const double* bucket) const {
    const Doubles<N> above = Doubles<N>::load(bucket + N), below = Doubles<N>::load(bucket + 2 * N);
    const Doubles<N> least_above = above * (highest_ > 0 ? 1 / highest_ : 0);
    const Doubles<N> least_below = below * (lowest_ < 0 ? 1 / lowest_ : 0);
    const Doubles<N> start = weight<N>(before), end = start + weight<N>(bucket);
    const Doubles<N> top = sum<N>(before) + above, bottom = sum<N>(before) + below;
    return gain_of<N>(start + least_above, top)
        .at_least(gain_of<N>(end - least_below, top))
        .at_least(gain_of<N>(start + least_below, bottom))
        .at_least(gain_of<N>(end - least_above, bottom));
  }

  template <int N>
  HORNBEAM_INLINE Pair<N> excess_range(const double* before, const double* bucket) const {
    const Doubles<N> excess = sum<N>(before) - weight<N>(before) * shift_;
    const Doubles<N> drift = weight<N>(bucket) * std::abs(shift_);
    return {excess + Doubles<N>::load(bucket + 2 * N) - drift,
            excess + Doubles<N>::load(bucket + N) + drift};
  }

 private:
  HORNBEAM_INLINE void sum_around(double centre) {
    const NodeRows rows = rows_;
    RowPair* const pairs = pairs_.room(rows.count);
    double weight = 0, sum = 0, lowest = 0, highest = 0;
    for (uint32_t i = 0; i < rows.count; ++i) {
      const double residual = targets_[rows.samples[i].row] - centre;
      pairs[i] = {rows.samples[i].weight, rows.samples[i].weight * residual};
      weight += pairs[i].first;
      sum += pairs[i].second;
      lowest = residual < lowest ? residual : lowest;
      highest = residual > highest ? residual : highest;
    }
    centre_ = centre;
    weight_ = weight;
    sum_ = sum;
    shift_ = sum / weight;
    lowest_ = lowest;
    highest_ = highest;
  }

  double target_at(uint32_t position) const { return targets_[rows_.samples[position].row]; }
  double mean() const { return centre_ + shift_; }

  template <int N>
  HORNBEAM_INLINE Doubles<N> sum(const double* cells) const {
    return Doubles<N>::load(cells + N) + Doubles<N>::load(cells + 2 * N);
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> gain_of(const Doubles<N>& weight, const Doubles<N>& sum) const {
    const Sides<N> sides(weight, weight_);
    if (logarithmic_) return log_gain<N>(sum + weight * centre_, sides, mean() * weight_, mean());
    const Doubles<N> excess = sum - weight * shift_;
    return squared_gain<N>(excess * excess, sides, weight_);
  }

  const double* targets_;
  bool logarithmic_;
  NodeRows rows_{};
  Scratch<RowPair> pairs_;  // weight, weight × residual
  double centre_ = 0, weight_ = 0, sum_ = 0, shift_ = 0, lowest_ = 0, highest_ = 0, noise_ = 0;
};

}  // namespace hornbeam::HORNBEAM_TARGET
