// The left side of a boundary that moves through sorted rows, one row at a time in each lane.
#pragma once

#include "split/criteria/many_classes.hpp"

namespace hornbeam::HORNBEAM_TARGET {

// Starts from the rows that are already in `cells`.
template <class Crit, int N>
class RowWalk {
 public:
  HORNBEAM_INLINE RowWalk(const Crit& criterion, double* cells)
      : criterion_(criterion), cells_(cells), weight_(criterion.template weight<N>(cells)) {}

  template <class PositionIn>
  HORNBEAM_INLINE void add(PositionIn&& position_in) {
    weight_ = weight_ + criterion_.template add_rows<N>(cells_, position_in);
  }
  HORNBEAM_INLINE const Doubles<N>& weight() const { return weight_; }
  HORNBEAM_INLINE Doubles<N> gain() const { return criterion_.template gain<N>(cells_, weight_); }

 private:
  const Crit& criterion_;
  double* cells_;
  Doubles<N> weight_;
};

// Among many classes a row changes only one, so the sum over classes is kept up to date at a cost
// that does not depend on their number.
template <int N>
class RunningClassWalk {
 public:
  HORNBEAM_INLINE RunningClassWalk(const ManyClasses& criterion, double* cells)
      : criterion_(criterion), cells_(cells), weight_(criterion.weight<N>(cells)) {
    for (uint32_t c = 0; c < criterion.n_cells(); ++c) {
      const D left = D::load(cells + c * N);
      const double share = criterion.share(c);
      if (criterion.is_logarithmic()) {
        sum_ = sum_ + log_terms(left, share);
      } else {
        const D excess = left - weight_ * share;
        sum_ = sum_ + excess * excess;
        overlap_ = overlap_ + excess * share;
        squared_shares_ += share * share;
      }
    }
  }

  template <class PositionIn>
  HORNBEAM_INLINE void add(PositionIn&& position_in) {
    uint32_t cell_in[N];
    for (int lane = 0; lane < N; ++lane) cell_in[lane] = criterion_.cell_of_row(position_in(lane));
    const D weight = D::from([&](int lane) { return criterion_.weight_of_row(position_in(lane)); });
    const D share = D::from([&](int lane) { return criterion_.share(cell_in[lane]); });
    const D left = D::from([&](int lane) { return cells_[cell_in[lane] * N + lane]; });
    for (int lane = 0; lane < N; ++lane) {
      cells_[cell_in[lane] * N + lane] += criterion_.weight_of_row(position_in(lane));
    }
    if (criterion_.is_logarithmic()) {
      sum_ = sum_ + (log_terms(left + weight, share) - log_terms(left, share));
    } else {
      const D pull = left - weight_ * share - overlap_;
      sum_ = sum_ + weight * (pull + pull + weight * (D(1 + squared_shares_) - share - share));
      overlap_ = overlap_ + weight * (share - squared_shares_);
    }
    weight_ = weight_ + weight;
  }

  HORNBEAM_INLINE const Doubles<N>& weight() const { return weight_; }
  HORNBEAM_INLINE Doubles<N> gain() const {
    const double total = criterion_.node_weight();
    const Sides<N> sides(weight_, total);
    if (!criterion_.is_logarithmic()) {
      // The sum's rounding must not be blown up by a side that weighs next to nothing.
      const D balance = (sides.left * sides.right).at_least(total * total * 0x1p-34);
      return sum_ * total / balance;
    }
    return (sum_ - log_term<N>(sides.left, total, 1) - log_term<N>(sides.right, total, 1)) *
           kBitsPerNat;
  }

 private:
  using D = Doubles<N>;

  // One class's part of the entropy on the two sides.
  HORNBEAM_INLINE D log_terms(const D& left, const D& share) const {
    const D total = share * criterion_.node_weight();
    return log_term<N>(left, total, 1) + log_term<N>(total - left, total, 1);
  }

  const ManyClasses& criterion_;
  double* cells_;
  D weight_;
  D sum_ = 0.0;      // of the classes' squared excesses, or of their log terms
  D overlap_ = 0.0;  // of each class's excess times its share
  double squared_shares_ = 0;
};

// Calls use(walk) with the walk that suits the node.
template <int N, class Crit, class Use>
HORNBEAM_INLINE void with_row_walk(const Crit& criterion, double* cells, Use&& use) {
  if constexpr (std::is_same_v<Crit, ManyClasses>) {
    if (criterion.keeps_running_sums()) return use(RunningClassWalk<N>(criterion, cells));
  }
  use(RowWalk<Crit, N>(criterion, cells));
}

}  // namespace hornbeam::HORNBEAM_TARGET
