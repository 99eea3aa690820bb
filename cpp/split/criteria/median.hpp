// Absolute error. A median cannot be summed up in cells, so begin_scan() works out the gains for a
// whole order of the rows, and the cells (weight, weighted target, rows) only count its steps.
#pragma once

#include "split/criteria/loss.hpp"

namespace hornbeam::HORNBEAM_TARGET {

// The weighted median of rows that only ever leave. They are linked in the order of their targets,
// so each departure moves the median by a step or so: a column costs O(rows), not O(rows log rows).
class ShrinkingMedian {
 public:
  // `pairs` holds (weight, target) in ascending order of target, from index 1.
  void reset(const RowPair* pairs, uint32_t count) {
    pairs_ = pairs;
    end_ = count + 1;
    links_.room(count + 2);
    weight_ = sum_ = weight_below_ = sum_below_ = 0;
    for (uint32_t i = 1; i <= count; ++i) {
      links_[i] = {i - 1, i + 1};
      weight_ += pairs[i].first;
      sum_ += pairs[i].first * pairs[i].second;
    }
    at_ = 1;
    settle();
  }

  // At least one row must stay.
  HORNBEAM_INLINE void remove(uint32_t index) {
    if (index == at_) links_[at_].next != end_ ? step_up() : step_down();
    const double weight = pairs_[index].first, amount = weight * pairs_[index].second;
    const double is_below = index < at_;
    weight_ -= weight;
    sum_ -= amount;
    weight_below_ -= weight * is_below;
    sum_below_ -= amount * is_below;
    const Link link = links_[index];
    links_[link.previous].next = link.next;
    links_[link.next].previous = link.previous;
    settle();
  }

  double error() const {
    return pairs_[at_].second * (2 * weight_below_ - weight_) + sum_ - 2 * sum_below_;
  }

  // Halfway between two targets if the weight parts evenly there.
  double median() const {
    const double up_to = weight_below_ + pairs_[at_].first;
    const bool is_even = 2 * up_to <= weight_ * (1 + kTieTolerance) && links_[at_].next != end_;
    return (pairs_[at_].second + pairs_[is_even ? links_[at_].next : at_].second) / 2;
  }

 private:
  struct Link {
    uint32_t previous, next;
  };

  HORNBEAM_INLINE void step_up() {
    weight_below_ += pairs_[at_].first;
    sum_below_ += pairs_[at_].first * pairs_[at_].second;
    at_ = links_[at_].next;
  }
  HORNBEAM_INLINE void step_down() {
    at_ = links_[at_].previous;
    weight_below_ -= pairs_[at_].first;
    sum_below_ -= pairs_[at_].first * pairs_[at_].second;
  }
  HORNBEAM_INLINE void settle() {
    const double half = weight_ * (0.5 - kTieTolerance / 2);
    while (weight_below_ >= half && links_[at_].previous != 0) step_down();
    while (weight_below_ + pairs_[at_].first < half && links_[at_].next != end_) step_up();
  }

  const RowPair* pairs_ = nullptr;
  Scratch<Link> links_;
  uint32_t at_ = 0, end_ = 0;
  double weight_ = 0, sum_ = 0, weight_below_ = 0, sum_below_ = 0;
};

class Median {
 public:
  static constexpr uint32_t kCells = 3;
  static constexpr bool kHasBound = false, kHasDirection = true, kNeedsOrder = true;

  Median(const Target& target, Criterion) : target_(target), outputs_(target.n_outputs) {}

  NodeSummary open(NodeRows rows) {
    rows_ = rows;
    weight_ = error_ = 0;
    for (uint32_t i = 0; i < rows.count; ++i) weight_ += rows.samples[i].weight;
    bool is_pure = true;
    for (uint32_t o = 0; o < outputs_.size(); ++o) {
      Output& output = outputs_[o];
      sort_targets(o, output);
      shrinking_.reset(output.pairs.data(), rows.count);
      output.median = output.centre + shrinking_.median();
      error_ += shrinking_.error();
      is_pure &= output.pairs[1].second == output.pairs[rows.count].second;
    }
    return {weight_, kTieTolerance / 100 * error_, is_pure};
  }

  double impurity() const { return std::max(error_, 0.0) / weight_ / target_.n_outputs; }
  void write_value(double* value) const {
    for (const Output& output : outputs_) *value++ = output.median;
  }

  uint32_t n_cells() const { return kCells; }
  uint32_t n_channels() const { return 1; }
  double channel(const double* cells, uint32_t) const { return cells[1]; }

  // `entries` are all the node's rows, in the order of the coming scan.
  void begin_scan(const Entry* entries) {
    const uint32_t count = rows_.count;
    double* const gains = gains_.room(count);
    RowPair* const medians = medians_.room(count);
    std::fill_n(gains, count, error_);
    for (const Output& output : outputs_) {
      shrinking_.reset(output.pairs.data(), count);
      for (uint32_t n_left = 1; n_left < count; ++n_left) {
        shrinking_.remove(output.index_of[position_of(entries[n_left - 1])]);
        gains[n_left] -= shrinking_.error();
        medians[n_left].second = shrinking_.median();
      }
      shrinking_.reset(output.pairs.data(), count);
      for (uint32_t n_left = count - 1; n_left > 0; --n_left) {
        shrinking_.remove(output.index_of[position_of(entries[n_left])]);
        gains[n_left] -= shrinking_.error();
        medians[n_left].first = shrinking_.median();
      }
    }
  }

  template <int Stride>
  HORNBEAM_INLINE auto row_adder(std::size_t position) const {
    return [pair = outputs_[0].pairs[outputs_[0].index_of[position]]](double* cells) {
      cells[0] += pair.first;
      cells[Stride] += pair.first * pair.second;
      cells[2 * Stride] += 1;
    };
  }

  template <int N, class PositionIn>
  HORNBEAM_INLINE Doubles<1> add_rows(double* cells, PositionIn&& position_in) const {
    row_adder<1>(position_in(0))(cells);
    return rows_.samples[position_in(0)].weight;
  }

  template <int N>
  Doubles<1> weight(const double* cells) const {
    return cells[0];
  }

  template <int N>
  Doubles<1> gain(const double* cells, const Doubles<1>&) const {
    return gains_[static_cast<uint32_t>(cells[2])] / target_.n_outputs;
  }

  double prediction_noise() const { return noise_in_predictions(outputs_[0].centre, impurity()); }
  template <int N>
  Pair<1> predictions(const double* cells, const Doubles<1>&) const {
    const RowPair medians = medians_[static_cast<uint32_t>(cells[2])];
    return {medians.first + outputs_[0].centre, medians.second + outputs_[0].centre};
  }

 private:
  struct Output {
    Scratch<RowPair> pairs;      // weight, target less `centre`; ascending, from index 1
    Scratch<uint32_t> index_of;  // a position's index in `pairs`
    double centre, median;
  };

  void sort_targets(uint32_t o, Output& output) {
    sorted_.resize(rows_.count);
    for (uint32_t i = 0; i < rows_.count; ++i) {
      sorted_[i] = {target_.numbers[std::size_t{rows_.samples[i].row} * target_.n_outputs + o], i};
    }
    std::sort(sorted_.begin(), sorted_.end());
    output.centre = sorted_[rows_.count / 2].first;
    output.pairs.room(rows_.count + 1);
    output.index_of.room(rows_.count);
    for (uint32_t i = 0; i < rows_.count; ++i) {
      const auto [value, position] = sorted_[i];
      output.pairs[i + 1] = {rows_.samples[position].weight, value - output.centre};
      output.index_of[position] = i + 1;
    }
  }

  const Target& target_;
  NodeRows rows_{};
  std::vector<Output> outputs_;
  std::vector<std::pair<double, uint32_t>> sorted_;
  ShrinkingMedian shrinking_;
  Scratch<double> gains_;     // by the number of rows on the left
  Scratch<RowPair> medians_;  // likewise: of the left and the right
  double weight_ = 0, error_ = 0;
};

}  // namespace hornbeam::HORNBEAM_TARGET
