// What every search does at a boundary: apply the limits, and keep the best.
#pragma once

#include "split/criteria/loss.hpp"
#include "split/search/row_walk.hpp"

namespace hornbeam::HORNBEAM_TARGET {

// The node under search, with the memory that its searches share.
template <class Crit>
struct Search {
  explicit Search(const SplitterSetup& setup)
      : criterion(setup.target, setup.rules.criterion),
        target(setup.target),
        rules(setup.rules),
        key_values(setup.key_values),
        reader(setup.reader) {}

  uint32_t n_rows() const { return reader.rows().count; }
  const RankedColumn& column(uint32_t index) const { return reader.table().column(index); }
  bool allows_rows(uint32_t n_left) const {
    return n_left >= limits->min_rows && n_rows() - n_left >= limits->min_rows;
  }

  // The gain of each lane's boundary, or kRefused. Row counts are for the caller to check.
  template <int N>
  HORNBEAM_INLINE Doubles<N> allowed_gain(const double* cells, const Doubles<N>& weight,
                                          const Doubles<N>& direction) const {
    return if_allowed<N>(criterion.template gain<N>(cells, weight), cells, weight, direction);
  }

  template <int N>
  HORNBEAM_INLINE Doubles<N> if_allowed(Doubles<N> gain, const double* cells,
                                        const Doubles<N>& weight,
                                        const Doubles<N>& direction) const {
    using D = Doubles<N>;
    if (limits->min_weight > 0) {
      gain =
          D::if_less(weight.at_most(D(node_weight) - weight), limits->min_weight, kRefused, gain);
    }
    if constexpr (Crit::kHasDirection) {
      if (!rules.monotonic.empty()) {
        const auto [left, right] = criterion.template predictions<N>(cells, weight);
        const double slack = criterion.prediction_noise();
        D kept = D::if_less((right - left) * direction, -slack, kRefused, gain);
        kept = D::if_less(left.at_most(right), limits->lowest_value - slack, kRefused, kept);
        kept = D::if_less(limits->highest_value + slack, left.at_least(right), kRefused, kept);
        gain = D::if_equal(direction, 0.0, gain, kept);
      }
    }
    return gain;
  }

  Crit criterion;
  const Target& target;
  const SplitRules& rules;
  const std::vector<KeyValues>& key_values;
  KeyReader& reader;
  const NodeLimits* limits = nullptr;
  double node_weight = 0;
  BestSplit* best = nullptr;
  Scratch<double> cells;
  Scratch<Entry> entries, spare_entries;
};

// Zeroed cells for N lanes: in registers if their number is fixed.
template <class Crit, int N>
class RunningCells {
 public:
  HORNBEAM_INLINE explicit RunningCells(Search<Crit>& search) {
    const uint32_t count = search.criterion.n_cells();
    if constexpr (Crit::kCells == 0) borrowed_ = search.cells.room(std::size_t{count} * N);
    for (uint32_t c = 0; c < count; ++c) Doubles<N>(0.0).store(data() + c * N);
  }
  HORNBEAM_INLINE double* data() { return Crit::kCells ? own_ : borrowed_; }

 private:
  alignas(64) double own_[std::max(Crit::kCells, 1u) * N];
  double* borrowed_ = nullptr;
};

// The first of the best boundaries in each lane.
template <int N>
struct LaneBest {
  HORNBEAM_INLINE explicit LaneBest(double noise) : noise(noise) {}

  HORNBEAM_INLINE void offer(const Doubles<N>& new_gain, const Doubles<N>& new_place) {
    const Doubles<N> to_beat = new_gain * (1 - kTieTolerance) - noise;
    place = Doubles<N>::if_less(gain, to_beat, new_place, place);
    gain = new_gain.at_least(gain);
  }

  Doubles<N> gain = kRefused, place = 0.0;
  double noise;
};

// Walks entries in order of key, starting from the rows already in `cells`, and calls
// on_boundary(gain, key) after each key whose gain could win.
template <class Crit, class OnBoundary>
void scan_entries(Search<Crit>& search, const Entry* entries, uint32_t count, double* cells,
                  uint32_t n_before, int direction, OnBoundary&& on_boundary) {
  Crit& criterion = search.criterion;
  if constexpr (Crit::kNeedsOrder) criterion.begin_scan(entries);
  with_row_walk<1>(criterion, cells, [&](auto&& walk) HORNBEAM_INLINE_LAMBDA {
    for (uint32_t i = 0; i < count; ++i) {
      walk.add([&](int) { return position_of(entries[i]); });
      const uint32_t key = key_of(entries[i]);
      if (i + 1 < count && key == key_of(entries[i + 1])) continue;
      if (!search.allows_rows(n_before + i + 1)) continue;
      const double gain =
          search.template if_allowed<1>(walk.gain(), cells, walk.weight(), direction)[0];
      if (gain >= search.best->floor()) on_boundary(gain, key);
    }
  });
}

template <class Crit>
Entry* sort_own_entries(Search<Crit>& search, uint32_t count) {
  return sort_entries(search.entries.data(), search.spare_entries.room(count), count);
}

}  // namespace hornbeam::HORNBEAM_TARGET
