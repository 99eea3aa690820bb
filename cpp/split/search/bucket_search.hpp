// For large nodes: sums the rows into buckets of keys, with no sorting.
//
// A lane with few keys has a bucket for each. Otherwise a bucket holds a range of keys, and the
// criterion bounds the gain inside it. Only the rows of buckets that could still win are sorted and
// scanned, so the split found is the exact one either way.
#pragma once

#include "split/search/key_block.hpp"

namespace hornbeam::HORNBEAM_TARGET {

template <class Crit, int N>
class BucketSearch {
 public:
  // Uses at most `most_buckets`, which must be at least 3, in each lane.
  HORNBEAM_INLINE BucketSearch(Search<Crit>& search, const KeyBlock<N>& block,
                               uint32_t most_buckets, Scratch<double>& memory)
      : search_(search), block_(block), counts_rows_(search.limits->min_rows > 1) {
    for (int lane = 0; lane < N; ++lane) {
      const uint32_t span = block.span(lane);
      uint32_t shift = 0;
      while ((span + (1u << shift) - 1) >> shift >= most_buckets) ++shift;
      shift_[lane] = shift;
      // A very common key gets a bucket to itself, so that its rows are never sorted. That is the
      // missing one if there is any, and otherwise most likely the lowest: zero, say.
      const uint32_t room = (1u << shift) - 1;
      base_[lane] = block.low(lane) - (block.ends_in_missing(lane) ? (0 - span) & room : room);
      last_[lane] = 0;
      if (lane >= block.n_lanes() || !block.is_live(lane)) continue;
      live_[n_live_++] = lane;
      last_[lane] = bucket_of(lane, block.low(lane) + span);
      n_buckets_ = std::max(n_buckets_, last_[lane] + 1);
      is_coarse_ |= shift > 0;
    }
    stride_ = (n_cells() + counts_rows_) * N;
    buckets_ = memory.room(n_buckets_ * (stride_ + N));
    bounds_ = buckets_ + n_buckets_ * stride_;
  }

  HORNBEAM_INLINE void run() {
    counts_rows_ ? fill<true>() : fill<false>();
    scan();
    if constexpr (Crit::kHasBound) {
      if (is_coarse_) {
        for (int i = 0; i < n_live_; ++i) look_inside(live_[i]);
      }
    }
  }

 private:
  using D = Doubles<N>;

  uint32_t n_cells() const { return search_.criterion.n_cells(); }
  uint32_t bucket_of(int lane, uint32_t key) const { return (key - base_[lane]) >> shift_[lane]; }
  double* bucket(uint32_t index) const { return buckets_ + index * stride_; }

  template <bool CountsRows>
  void fill() {
    std::fill_n(buckets_, n_buckets_ * stride_, 0.0);
    using Wide = Keys<kWideLanes>;
    const Wide base = across_rows<N>([&](int lane) { return base_[lane]; });
    const Wide shift = across_rows<N>([&](int lane) { return shift_[lane]; });
    const Wide lanes = across_rows<N>([](int lane) { return lane; });
    const Wide stride = static_cast<uint32_t>(stride_);
    const std::size_t count_cell = n_cells() * N;
    double* const buckets = buckets_;
    const int n_live = n_live_;
    constexpr uint32_t kChunk = 64;
    alignas(64) uint32_t places[kChunk * N];
    const uint32_t* live_places[N];
    for (int l = 0; l < N; ++l) live_places[l] = places + live_[l];

    for (uint32_t first = 0, n_rows = search_.n_rows(); first < n_rows; first += kChunk) {
      const std::size_t count = std::min(kChunk, n_rows - first);
      const uint32_t* const keys = block_.row(first);
      for (std::size_t i = 0; i < count * N; i += kWideLanes) {
        (((Wide::load(keys + i) - base) >> shift) * stride + lanes).store(places + i);
      }
      for (std::size_t i = 0; i < count; ++i) {
        const auto add_row = search_.criterion.template row_adder<N>(first + i);
        for (int l = 0; l < N; ++l) {
          if (l == n_live) break;
          double* const cells = buckets + live_places[l][i * N];
          add_row(cells);
          if (CountsRows) cells[count_cell] += 1;
        }
      }
    }
  }

  // Offers the boundaries between buckets, and leaves in each the sums of those before it.
  void scan() {
    const Crit& criterion = search_.criterion;
    RunningCells<Crit, N> running(search_);
    double* const cells = running.data();
    LaneBest<N> found(search_.best->noise());
    const D last = to_doubles<N>(Keys<N>::load(last_));
    const double n_rows = search_.n_rows(), min_rows = search_.limits->min_rows;
    D place = 0.0, n_left = 0.0;
    for (uint32_t b = 0; b < n_buckets_; ++b, place = place + 1.0) {
      double* const own = bucket(b);
      if constexpr (Crit::kHasBound) {
        if (is_coarse_) allowed_bound(cells, own, n_left).store(bounds_ + b * N);
      }
      for (uint32_t c = 0; c < n_cells(); ++c) {
        const D before = D::load(cells + c * N);
        (before + D::load(own + c * N)).store(cells + c * N);
        before.store(own + c * N);
      }
      D gain = search_.template allowed_gain<N>(cells, criterion.template weight<N>(cells),
                                                block_.direction());
      if (counts_rows_) {
        const D before = n_left;
        n_left = n_left + D::load(own + n_cells() * N);
        before.store(own + n_cells() * N);
        gain = D::if_less(n_left.at_most(D(n_rows) - n_left), min_rows, kRefused, gain);
      }
      found.offer(D::if_less(place, last, gain, kRefused), place);
    }
    block_.offer(found, [&](int lane, uint32_t index) {
      return base_[lane] + ((index + 1) << shift_[lane]) - 1;
    });
  }

  // The bound, or kRefused where the limits rule out the whole bucket.
  HORNBEAM_INLINE D allowed_bound(const double* before, const double* own,
                                  const D& n_before) const {
    const Crit& criterion = search_.criterion;
    const NodeLimits& limits = *search_.limits;
    const auto if_sides_reach = [](const D& bound, double least, const D& start, const D& width,
                                   double total) HORNBEAM_INLINE_LAMBDA {
      return D::if_less((start + width).at_most(D(total) - start), least, kRefused, bound);
    };
    D bound = criterion.template bound<N>(before, own);
    if (counts_rows_) {
      bound = if_sides_reach(bound, limits.min_rows, n_before, D::load(own + n_cells() * N),
                             search_.n_rows());
    }
    if (limits.min_weight > 0) {
      bound = if_sides_reach(bound, limits.min_weight, criterion.template weight<N>(before),
                             criterion.template weight<N>(own), search_.node_weight);
    }
    if constexpr (Crit::kHasDirection) {
      if (!search_.rules.monotonic.empty()) {
        // A prediction that rises needs a left side that falls short.
        const auto [least, most] = criterion.template excess_range<N>(before, own);
        const D& direction = block_.direction();
        const double slack = criterion.prediction_noise() * search_.node_weight;
        bound = D::if_less(slack, (least * direction).at_most(most * direction), kRefused, bound);
      }
    }
    return bound;
  }

  // Sorts and scans the rows of those of the lane's buckets that could hold the best boundary.
  void look_inside(int lane) {
    if (shift_[lane] == 0) return;
    const auto could_win = [&](uint32_t b) {
      const double bound = bounds_[b * N + lane];
      return bound + search_.best->margin(bound) >= search_.best->floor();
    };
    // These flags are done with before the sort needs their memory.
    uint8_t* const is_open = reinterpret_cast<uint8_t*>(search_.spare_entries.room(n_buckets_));
    bool any_open = false;
    const uint32_t alone = block_.ends_in_missing(lane) ? last_[lane] : 0;  // holds only one key
    for (uint32_t b = 0; b <= last_[lane]; ++b) any_open |= is_open[b] = b != alone && could_win(b);
    if (!any_open) return;

    Entry* const entries = search_.entries.room(search_.n_rows() + 1);
    const uint32_t* const keys = block_.row(0) + lane;
    const uint32_t base = base_[lane], shift = shift_[lane];
    uint32_t count = 0;
    for (uint32_t i = 0, n_rows = search_.n_rows(); i < n_rows; ++i) {
      const uint32_t key = keys[std::size_t{i} * N];
      entries[count] = make_entry(key, i);
      count += is_open[(key - base) >> shift];
    }
    const Entry* const sorted = sort_own_entries(search_, count);
    for (uint32_t begin = 0, end; begin < count; begin = end) {
      const uint32_t b = bucket_of(lane, key_of(sorted[begin]));
      for (end = begin + 1; end < count && bucket_of(lane, key_of(sorted[end])) == b;) ++end;
      if (!could_win(b)) continue;
      RunningCells<Crit, 1> cells(search_);
      const double* const before = bucket(b) + lane;
      for (uint32_t c = 0; c < n_cells(); ++c) cells.data()[c] = before[c * N];
      // The bucket's last boundary has been offered, so leave out its last key. Without a limit on
      // rows, the number before the bucket then does not matter.
      uint32_t inner_end = end - 1;
      while (inner_end > begin && key_of(sorted[inner_end - 1]) == key_of(sorted[end - 1])) {
        --inner_end;
      }
      const auto n_before = static_cast<uint32_t>(counts_rows_ ? before[n_cells() * N] : 0);
      scan_entries(search_, sorted + begin, inner_end - begin, cells.data(), n_before,
                   static_cast<int>(block_.direction()[lane]),
                   [&](double gain, uint32_t key) { block_.offer(lane, gain, key); });
    }
  }

  Search<Crit>& search_;
  const KeyBlock<N>& block_;
  const bool counts_rows_;  // in one more cell
  bool is_coarse_ = false;
  // By lane: a key is in bucket (key - base) >> shift, and `last_` is the last bucket in use.
  uint32_t shift_[N], base_[N], last_[N];
  int live_[N] = {}, n_live_ = 0;
  uint32_t n_buckets_ = 0;
  std::size_t stride_;
  double *buckets_, *bounds_;
};

}  // namespace hornbeam::HORNBEAM_TARGET
