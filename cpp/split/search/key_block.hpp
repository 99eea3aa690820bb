// The keys of up to N columns for the rows of a node, side by side, one column a lane.
//
// Searches see plain numbers to cut. A column with missing values takes two lanes, one with them
// last and one with them first, and a random cut is a lane of zeros and ones.
#pragma once

#include "split/search/lane_reader.hpp"
#include "split/search/scan.hpp"

namespace hornbeam::HORNBEAM_TARGET {

// Work that is the same for every row takes several rows at a time.
constexpr int kWideLanes = 16;

template <int N, class ValueOf>
HORNBEAM_INLINE Keys<kWideLanes> across_rows(ValueOf&& value_of) {
  return Keys<kWideLanes>::from([&](int i) { return value_of(i % N); });
}

template <int N>
class KeyBlock {
 public:
  // `keys` needs room for N keys a row, and for kWideLanes more.
  template <class Crit>
  HORNBEAM_INLINE KeyBlock(const Search<Crit>& search, const Lane* lanes, int n_lanes,
                           uint32_t* keys)
      : keys_(keys),
        lanes_(lanes),
        n_lanes_(n_lanes),
        n_rows_(search.n_rows()),
        best_(*search.best) {
    gather(search.reader);
    if (search.rules.random_thresholds) cut_at_random(search);
    if (!search.rules.monotonic.empty()) {
      direction_ = Doubles<N>::from([&](int lane) {
        return lane < n_lanes ? search.rules.monotonic[lanes[lane].column] : 0;
      });
    }
  }

  HORNBEAM_INLINE uint32_t* row(uint32_t position) const {
    return keys_ + std::size_t{position} * N;
  }
  HORNBEAM_INLINE const Doubles<N>& direction() const { return direction_; }
  int n_lanes() const { return n_lanes_; }
  // A lane's keys run from low() to low() + span().
  uint32_t low(int lane) const { return low_[lane]; }
  uint32_t span(int lane) const { return span_[lane]; }
  bool met_missing(int lane) const { return least_[lane] == kMissingKey; }
  bool ends_in_missing(int lane) const { return met_missing(lane) && !lanes_[lane].missing_left; }
  // Whether the lane has a boundary that no other lane tries.
  bool is_live(int lane) const {
    return span_[lane] > 0 && (!lanes_[lane].missing_left || met_missing(lane));
  }
  HORNBEAM_INLINE uint32_t widest_span() const {
    uint32_t widest = 0;
    for (int lane = 0; lane < N; ++lane) widest = std::max(widest, span_[lane]);
    return widest;
  }

  // Offers the boundary after `key`.
  HORNBEAM_INLINE void offer(int lane, double gain, uint32_t key) const {
    bool missing_left = lanes_[lane].missing_left;
    if (is_random_) key = cuts_[lane].key;
    // The missing rows on their own always go right, whichever lane found them.
    if (key < first_present_[lane]) {
      key = last_present_[lane];
      missing_left = false;
    }
    if (best_.offer(gain, lanes_[lane].column, key, missing_left) && is_random_) {
      best_.split().drawn_threshold = cuts_[lane].threshold;
    }
  }

  // Offers the lanes' best boundaries; key_at(lane, place) is the key that one follows.
  template <class KeyAt>
  HORNBEAM_INLINE void offer(const LaneBest<N>& found, KeyAt&& key_at) const {
    double gains[N], places[N];
    found.gain.store(gains);
    found.place.store(places);
    double top = gains[0];
    for (int lane = 1; lane < N; ++lane) top = gains[lane] > top ? gains[lane] : top;
    if (top < best_.floor()) return;
    const double floor = top - best_.margin(top);
    uint32_t contenders = 0;
    for (int lane = 0; lane < N; ++lane) contenders |= uint32_t{gains[lane] >= floor} << lane;
    for (; contenders; contenders &= contenders - 1) {
      const int lane = lowest_bit(contenders);
      offer(lane, gains[lane], key_at(lane, static_cast<uint32_t>(places[lane])));
    }
  }

  // Lends the reader the lanes that still hold the table's own keys, until it fills another block.
  void share_keys(KeyReader& reader) const {
    for (int lane = 0; lane < n_lanes_; ++lane) {
      const uint32_t column = lanes_[lane].column;
      if (is_random_ || met_missing(lane) || reader.level_places(column)) continue;
      reader.remember_keys(column, keys_ + lane, N);
    }
  }

 private:
  HORNBEAM_INLINE void gather(KeyReader& reader) {
    Extent<N> extent;
    LaneReader<N>(reader, lanes_, n_lanes_, keys_).read(extent);
    const Keys<N> first = extent.below_first + 1;
    extent.least.store(least_);
    first.store(first_present_);
    extent.last.store(last_present_);
    first.store(low_);
    (extent.last - first).store(span_);
    bool any_missing = false;
    for (int lane = 0; lane < N; ++lane) any_missing |= met_missing(lane);
    if (any_missing) place_missing();
  }

  // Missing values get the key just outside those present, which keeps the span tight.
  void place_missing() {
    uint32_t stand_ins[N] = {};
    for (int lane = 0; lane < n_lanes_; ++lane) {
      if (!met_missing(lane) || last_present_[lane] == kMissingKey) continue;
      ++span_[lane];
      stand_ins[lane] = lanes_[lane].missing_left ? --low_[lane] : last_present_[lane] + 1;
    }
    const Keys<N> stand_in = Keys<N>::load(stand_ins);
    for (uint32_t i = 0; i < n_rows_; ++i) {
      const Keys<N> keys = Keys<N>::load(row(i));
      Keys<N>::if_equal(keys, kMissingKey, stand_in, keys).store(row(i));
    }
  }

  template <class Crit>
  void cut_at_random(const Search<Crit>& search) {
    is_random_ = true;
    for (int lane = 0; lane < n_lanes_; ++lane) {
      search.key_values[lanes_[lane].column].prefetch_value(first_present_[lane]);
      search.key_values[lanes_[lane].column].prefetch_value(last_present_[lane]);
    }
    uint32_t last_left[N];
    for (int lane = 0; lane < N; ++lane) {
      last_left[lane] = UINT32_MAX;
      const bool is_cut = span_[lane] > 0 && (low_[lane] + span_[lane] > first_present_[lane]);
      if (is_cut) {
        const uint32_t column = lanes_[lane].column;
        cuts_[lane] = draw_cut(search.key_values[column], first_present_[lane], last_present_[lane],
                               column_random(*search.limits, column), n_rows_,
                               [keys = keys_ + lane](uint32_t i) { return keys[i * N]; });
        last_left[lane] = cuts_[lane].key;
      }
      low_[lane] = 0;
      span_[lane] = is_cut;
    }
    const Keys<N> cut = Keys<N>::load(last_left);
    for (uint32_t i = 0; i < n_rows_; ++i) {
      Keys<N>::if_less(cut, Keys<N>::load(row(i)), 1, 0).store(row(i));
    }
  }

  Doubles<N> direction_ = 0.0;
  uint32_t least_[N], first_present_[N], last_present_[N], low_[N], span_[N];
  RandomCut cuts_[N];
  uint32_t* keys_;
  const Lane* lanes_;
  int n_lanes_;
  uint32_t n_rows_;
  bool is_random_ = false;
  BestSplit& best_;
};

}  // namespace hornbeam::HORNBEAM_TARGET
