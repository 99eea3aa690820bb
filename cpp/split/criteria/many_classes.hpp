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
        labels_(target.n_classes),
        totals_(target.n_classes),
        shares_(target.n_classes) {}

  NodeSummary open(NodeRows rows) {
    RowPair* const pairs = pairs_.room(rows.count);
    uint32_t* const cells = cell_of_row_.room(rows.count);
    uint32_t n_present = 0;
    for (uint32_t i = 0; i < rows.count; ++i) {
      const Sample& sample = rows.samples[i];
      uint32_t& cell = cell_of_label_[sample.label];
      if (cell == kAbsent) {
        labels_[n_present] = sample.label;
        totals_[n_present] = 0;
        cell = n_present++;
      }
      totals_[cell] += sample.weight;
      cells[i] = cell;
      pairs[i] = {sample.weight, static_cast<double>(cell)};
    }
    n_present_ = n_present;
    weight_ = std::accumulate(totals_.data(), totals_.data() + n_present, 0.0);
    for (uint32_t c = 0; c < n_present; ++c) {
      cell_of_label_[labels_[c]] = kAbsent;
      shares_[c] = totals_[c] / weight_;
    }
    const double noise = keeps_running_sums() ? 64 : logarithmic_ ? 8 : kTieTolerance;
    return {weight_, noise * kRounding * weight_, n_present == 1};
  }

  double impurity() const {
    double total = 0;
    for (uint32_t c = 0; c < n_present_; ++c) total += class_impurity(shares_[c], logarithmic_);
    return total;
  }
  void write_value(double* value) const {
    std::fill_n(value, labels_.size(), 0.0);
    for (uint32_t c = 0; c < n_present_; ++c) value[labels_[c]] = shares_[c];
  }

  // For RunningClassWalk, which pays from this many classes on.
  bool keeps_running_sums() const { return n_present_ > (logarithmic_ ? 3 : 14); }
  bool is_logarithmic() const { return logarithmic_; }
  double node_weight() const { return weight_; }
  double share(uint32_t cell) const { return shares_[cell]; }
  uint32_t cell_of_row(uint32_t position) const { return cell_of_row_[position]; }
  double weight_of_row(uint32_t position) const { return pairs_[position].first; }

  uint32_t n_cells() const { return n_present_; }
  uint32_t n_channels() const { return n_present_ == 2 ? 1 : n_present_; }
  double channel(const double* cells, uint32_t k) const { return cells[k]; }

  template <int Stride>
  HORNBEAM_INLINE void add_row(double* cells, uint32_t position) const {
    cells[cell_of_row_[position] * Stride] += pairs_[position].first;
  }

  template <int N, class PositionIn>
  HORNBEAM_INLINE Doubles<N> add_rows(double* cells, PositionIn&& position_in) const {
    if constexpr (N == 1) {
      add_row<1>(cells, position_in(0));
      return pairs_[position_in(0)].first;
    }
    const Pair<N> pair = gather_pairs<N>(pairs_.data(), position_in);
    Doubles<N> cell = 0.0;
    for (uint32_t c = 0; c < n_present_; ++c, cell = cell + 1.0) {
      Doubles<N>::if_equal(pair.second, cell, pair.first, 0.0).add_to(cells + c * N);
    }
    return pair.first;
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

  // Adding rows to a side never lowers its weight × impurity. So no boundary inside a bucket does
  // better than leaving the bucket's rows out of both sides.
  template <int N>
  HORNBEAM_INLINE Doubles<N> bound(const double* before, const double* bucket) const {
    const Doubles<N> start = weight<N>(before), end = start + weight<N>(bucket);
    const Doubles<N> left = Sides<N>(start, weight_).left, right = Sides<N>(end, weight_).right;
    Doubles<N> left_purity = 0.0, right_purity = 0.0;
    double node_purity = 0;
    for (uint32_t c = 0; c < n_present_; ++c) {
      const Doubles<N> in_left = Doubles<N>::load(before + c * N);
      const Doubles<N> in_right =
          Doubles<N>(totals_[c]) - in_left - Doubles<N>::load(bucket + c * N);
      left_purity =
          left_purity + (logarithmic_ ? log_term<N>(in_left, left, 1) : in_left * in_left);
      right_purity =
          right_purity + (logarithmic_ ? log_term<N>(in_right, right, 1) : in_right * in_right);
      node_purity +=
          logarithmic_ ? log_term<1>(totals_[c], weight_, 1)[0] : totals_[c] * shares_[c];
    }
    // These sums cancel, so allow for their rounding.
    const double slack = weight_ * kTieTolerance;
    if (logarithmic_) return (left_purity + right_purity - node_purity) * kBitsPerNat + slack;
    return left_purity / left + right_purity / right + (end - start) - node_purity + slack;
  }

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  bool logarithmic_;
  std::vector<uint32_t> cell_of_label_, labels_;
  std::vector<double> totals_, shares_;
  Scratch<RowPair> pairs_;  // weight, cell
  Scratch<uint32_t> cell_of_row_;
  uint32_t n_present_ = 0;
  double weight_ = 0;
};

}  // namespace hornbeam::HORNBEAM_TARGET
