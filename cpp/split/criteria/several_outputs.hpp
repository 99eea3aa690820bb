// The mean of the outputs' criteria. The cells are the weight, then a sum for each output in
// regression, or a weight for each output and class.
#pragma once

#include "split/criteria/loss.hpp"

namespace hornbeam::HORNBEAM_TARGET {

class SeveralOutputs {
 public:
  static constexpr uint32_t kCells = 0;
  static constexpr bool kHasBound = false, kHasDirection = false, kNeedsOrder = false;

  SeveralOutputs(const Target& target, Criterion criterion)
      : target_(target),
        logarithmic_(uses_logarithm(criterion)),
        refuses_zero_(criterion == Criterion::poisson),
        scale_((logarithmic_ && target.has_classes() ? kBitsPerNat : 1.0) / target.n_outputs),
        centres_(target.value_size()),
        totals_(1 + target.value_size()),
        means_(target.value_size()) {}

  NodeSummary open(NodeRows rows) {
    rows_ = rows;
    if (!target_.has_classes() && !logarithmic_) {
      for (uint32_t o = 0; o < target_.n_outputs; ++o) centres_[o] = numbers_at(0)[o];
    }
    std::fill(totals_.begin(), totals_.end(), 0.0);
    bool is_pure = true;
    for (uint32_t i = 0; i < rows.count; ++i) {
      add_row<1>(totals_.data(), i);
      is_pure = is_pure && same_targets(i, 0);
    }
    double largest = 0;
    varying_.clear();
    for (uint32_t k = 0; k < means_.size(); ++k) {
      means_[k] = totals_[1 + k] / totals_[0];
      largest = std::max(largest, std::abs(means_[k]));
      const bool is_absent = means_[k] == 0 && (logarithmic_ || target_.has_classes());
      if (!is_absent) varying_.push_back(k);
    }
    const double scale = logarithmic_ ? largest : largest * largest * kTieTolerance;
    return {totals_[0], kGainRounding * totals_[0] * scale, is_pure};
  }

  double impurity() const {
    double total = 0;
    for (const uint32_t k : varying_) {
      if (target_.has_classes()) {
        total += class_impurity(means_[k], logarithmic_);
        continue;
      }
      for (uint32_t i = 0; i < rows_.count; ++i) {
        const double value = numbers_at(i)[k] - centres_[k], residual = value - means_[k];
        total += rows_.samples[i].weight / totals_[0] *
                 (logarithmic_ ? log_term<1>(value, 1.0, means_[k])[0] : residual * residual);
      }
    }
    return std::max(total / target_.n_outputs, 0.0);
  }
  void write_value(double* value) const {
    for (uint32_t k = 0; k < means_.size(); ++k) value[k] = centres_[k] + means_[k];
  }

  uint32_t n_cells() const { return static_cast<uint32_t>(totals_.size()); }
  uint32_t n_channels() const { return static_cast<uint32_t>(means_.size()); }
  double channel(const double* cells, uint32_t k) const { return cells[1 + k]; }

  template <int Stride>
  HORNBEAM_INLINE auto row_adder(std::size_t position) const {
    return [this, position](double* cells) {
      add_row<Stride>(cells, static_cast<uint32_t>(position));
    };
  }

  template <int N, class PositionIn>
  HORNBEAM_INLINE Doubles<N> add_rows(double* cells, PositionIn&& position_in) const {
    for (int lane = 0; lane < N; ++lane) add_row<N>(cells + lane, position_in(lane));
    return Doubles<N>::from([&](int lane) { return rows_.samples[position_in(lane)].weight; });
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> weight(const double* cells) const {
    return Doubles<N>::load(cells);
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> gain(const double* cells, const Doubles<N>& weight) const {
    const Sides<N> sides(weight, totals_[0]);
    Doubles<N> total = 0.0;
    for (const uint32_t k : varying_) {
      const Doubles<N> sum = Doubles<N>::load(cells + (1 + k) * N);
      const Doubles<N> excess = sum - weight * means_[k];
      total = total +
              (logarithmic_ ? log_gain<N>(sum, sides, totals_[1 + k], means_[k]) : excess * excess);
      if (refuses_zero_) {
        const Doubles<N> smaller = sum.at_most(Doubles<N>(totals_[1 + k]) - sum);
        total = Doubles<N>::if_less(kGainRounding * totals_[1 + k], smaller, total, kRefused);
      }
    }
    return logarithmic_ ? total * scale_ : squared_gain<N>(total, sides, totals_[0] * scale_);
  }

 private:
  template <int Stride>
  HORNBEAM_INLINE void add_row(double* cells, uint32_t position) const {
    const double weight = rows_.samples[position].weight;
    const std::size_t n_outputs = target_.n_outputs;
    cells[0] += weight;
    if (target_.has_classes()) {
      const int32_t* labels = labels_at(position);
      for (std::size_t o = 0; o < n_outputs; ++o) {
        cells[(1 + o * target_.n_classes + labels[o]) * Stride] += weight;
      }
    } else {
      const double* numbers = numbers_at(position);
      for (std::size_t o = 0; o < n_outputs; ++o) {
        cells[(1 + o) * Stride] += weight * (numbers[o] - centres_[o]);
      }
    }
  }

  std::size_t start_of(uint32_t position) const {
    return std::size_t{rows_.samples[position].row} * target_.n_outputs;
  }
  const double* numbers_at(uint32_t position) const { return &target_.numbers[start_of(position)]; }
  const int32_t* labels_at(uint32_t position) const { return &target_.labels[start_of(position)]; }
  bool same_targets(uint32_t a, uint32_t b) const {
    const uint32_t size = target_.n_outputs;
    return target_.has_classes() ? std::equal(labels_at(a), labels_at(a) + size, labels_at(b))
                                 : std::equal(numbers_at(a), numbers_at(a) + size, numbers_at(b));
  }

  const Target& target_;
  bool logarithmic_, refuses_zero_;
  double scale_;
  NodeRows rows_{};
  std::vector<double> centres_, totals_, means_;
  std::vector<uint32_t> varying_;  // the channels that can add to a gain
};

}  // namespace hornbeam::HORNBEAM_TARGET
