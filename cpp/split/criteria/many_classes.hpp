// Gini or entropy for any number of classes. The cells are the weights of those in the node.
#pragma once

#include "split/criteria/loss.hpp"

namespace hornbeam::HORNBEAM_TARGET {

class ManyClasses {
 public:
  static constexpr uint32_t kCells = 0;
  static constexpr bool kHasBound = true, kHasDirection = false, kNeedsOrder = false;

  ManyClasses(const Target& target, Criterion criterion)
      : logarithmic_(uses_logarithm(criterion)),
        cell_of_label_(target.n_classes, kAbsent),
        labels_(target.n_classes + 1),
        label_numbers_(target.n_classes),
        sums_by_label_(target.n_classes * kSums),
        totals_(target.n_classes),
        shares_(target.n_classes) {}

  NodeSummary open(NodeRows rows) {
    samples_ = rows.samples;
    uint32_t* const labels = labels_.data();
    uint32_t* const cells = cell_of_label_.data();
    double* const sums = sums_by_label_.data();
    for (uint32_t c = 0; c < n_present_; ++c) cells[labels[c]] = kAbsent;
    uint32_t n_present = 0;
    for (uint32_t i = 0; i < rows.count; ++i) {
      const Sample& sample = rows.samples[i];
      labels[n_present] = sample.label;
      n_present += std::exchange(cells[sample.label], 0) == kAbsent;
      sums[sample.label * kSums + i % kSums] += sample.weight;
    }
    n_present_ = n_present;
    weight_ = 0;
    for (uint32_t c = 0; c < n_present; ++c) {
      double* const own = sums + labels[c] * kSums;
      weight_ += totals_[c] = std::accumulate(own + 1, own + kSums, own[0]);
      std::fill_n(own, kSums, 0.0);
      cells[labels[c]] = c;
      label_numbers_[c] = labels[c];
    }
    for (uint32_t c = 0; c < n_present; ++c) shares_[c] = totals_[c] / weight_;
    node_purity_ = weight_ * (logarithmic_ ? -impurity() / kBitsPerNat : 1 - impurity());
    // A running sum gathers the error of each step. Gini's plain formula squares its own.
    const double plain_noise = logarithmic_ ? kGainRounding : kTieTolerance * kRounding;
    const double noise = keeps_running_sums() ? 8 * kGainRounding : plain_noise;
    return {weight_, noise * weight_, n_present == 1};
  }

  double impurity() const {
    double total = 0;
    for (uint32_t c = 0; c < n_present_; ++c) total += class_impurity(shares_[c], logarithmic_);
    return total;
  }
  void write_value(double* value) const {
    std::fill_n(value, totals_.size(), 0.0);
    for (uint32_t c = 0; c < n_present_; ++c) value[labels_[c]] = shares_[c];
  }

  // For RunningClassWalk, which pays from this many classes on.
  bool keeps_running_sums() const { return n_present_ > (logarithmic_ ? 3 : 4); }
  bool is_logarithmic() const { return logarithmic_; }
  double node_weight() const { return weight_; }
  double share(uint32_t cell) const { return shares_[cell]; }
  uint32_t cell_of_row(std::size_t position) const {
    return cell_of_label_[samples_[position].label];
  }
  double weight_of_row(std::size_t position) const { return samples_[position].weight; }

  uint32_t n_cells() const { return n_present_; }
  uint32_t n_channels() const { return n_present_ == 2 ? 1 : n_present_; }
  double channel(const double* cells, uint32_t k) const { return cells[k]; }

  template <int Stride>
  HORNBEAM_INLINE auto row_adder(std::size_t position) const {
    return [cell = std::size_t{cell_of_row(position)} * Stride,
            weight = weight_of_row(position)](double* cells) { cells[cell] += weight; };
  }

  template <int N, class PositionIn>
  HORNBEAM_INLINE Doubles<N> add_rows(double* cells, PositionIn&& position_in) const {
    const auto weights =
        Doubles<N>::from([&](int lane) { return weight_of_row(position_in(lane)); });
    if constexpr (N == 1) {
      row_adder<1>(position_in(0))(cells);
    } else {
      const auto labels =
          to_doubles<N>(Keys<N>::from([&](int lane) { return samples_[position_in(lane)].label; }));
      const double* const numbers = label_numbers_.data();
      for (std::size_t c = 0, count = n_present_; c < count; ++c) {
        Doubles<N>::if_equal(labels, numbers[c], weights, 0.0).add_to(cells + c * N);
      }
    }
    return weights;
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> weight(const double* cells) const {
    Doubles<N> total = 0.0;
    for (uint32_t c = 0; c < n_present_; ++c) total = total + Doubles<N>::load(cells + c * N);
    return total;
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> gain(const double* cells, const Doubles<N>& weight) const {
    const Sides<N> sides(weight, weight_);
    Doubles<N> total = 0.0;
    if (logarithmic_) {
      for (uint32_t c = 0; c < n_present_; ++c) {
        total = total + log_gain<N>(Doubles<N>::load(cells + c * N), sides, totals_[c], shares_[c]);
      }
      return total * kBitsPerNat;
    }
    for (uint32_t c = 0; c < n_present_; ++c) {
      const Doubles<N> excess = Doubles<N>::load(cells + c * N) - weight * shares_[c];
      total = total + excess * excess;
    }
    return squared_gain<N>(total, sides, weight_);
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> bound(const double* before, const double* bucket) const {
    const Doubles<N> start = weight<N>(before), width = weight<N>(bucket);
    const Doubles<N> bound = bound_without<N>(before, bucket, start, start + width);
    return logarithmic_ ? bound : bound.at_most(bound_by_class<N>(before, bucket, start, width));
  }

 private:
  // Adding rows to a side never lowers its weight × impurity. So no boundary inside a bucket does
  // better than leaving the bucket's rows out of both sides.
  template <int N>
  HORNBEAM_INLINE Doubles<N> bound_without(const double* before, const double* bucket,
                                           const Doubles<N>& start, const Doubles<N>& end) const {
    const Doubles<N> left = Sides<N>(start, weight_).left, right = Sides<N>(end, weight_).right;
    Doubles<N> left_purity = 0.0, right_purity = 0.0;
    for (uint32_t c = 0; c < n_present_; ++c) {
      const Doubles<N> in_left = Doubles<N>::load(before + c * N);
      const Doubles<N> in_right =
          Doubles<N>(totals_[c]) - in_left - Doubles<N>::load(bucket + c * N);
      left_purity =
          left_purity + (logarithmic_ ? log_term<N>(in_left, left, 1) : in_left * in_left);
      right_purity =
          right_purity + (logarithmic_ ? log_term<N>(in_right, right, 1) : in_right * in_right);
    }
    // These sums cancel, so allow for their rounding.
    const double slack = weight_ * kTieTolerance;
    if (logarithmic_) return (left_purity + right_purity - node_purity_) * kBitsPerNat + slack;
    return left_purity / left + right_purity / right + (end - start) - node_purity_ + slack;
  }

  // For Gini, each class at its most lopsided. This is the tighter one, except in the end buckets.
  template <int N>
  HORNBEAM_INLINE Doubles<N> bound_by_class(const double* before, const double* bucket,
                                            const Doubles<N>& start,
                                            const Doubles<N>& width) const {
    Doubles<N> squares = 0.0;
    for (uint32_t c = 0; c < n_present_; ++c) {
      const Doubles<N> own = Doubles<N>::load(bucket + c * N);
      const Doubles<N> excess = Doubles<N>::load(before + c * N) - start * shares_[c];
      const Doubles<N> farthest =
          (excess + own * (1 - shares_[c])).at_least((width - own) * shares_[c] - excess);
      squares = squares + farthest * farthest;
    }
    const Sides<N> first(start, weight_), last(start + width, weight_);
    return squares * weight_ / (first.left * first.right).at_most(last.left * last.right);
  }

  static constexpr uint32_t kAbsent = UINT32_MAX;
  // A class is summed in several places by turns, so that a run of its rows does not wait on one.
  static constexpr uint32_t kSums = 4;

  bool logarithmic_;
  std::vector<uint32_t> cell_of_label_, labels_;
  std::vector<double> label_numbers_, sums_by_label_, totals_, shares_;
  const Sample* samples_ = nullptr;
  uint32_t n_present_ = 0;
  double weight_ = 0, node_purity_ = 0;
};

}  // namespace hornbeam::HORNBEAM_TARGET
