// Finds the best way to part the levels of a nominal column in two.
//
// With one channel (regression, two classes), the best subset is a prefix of the levels in order
// of their means (Fisher 1958; Breiman et al. 1984). With more, or when a limit rules that prefix
// out, all subsets of a few levels are tried. Many levels get the best of several orders, improved
// by moving single levels.
#pragma once

#include "split/search/level_table.hpp"

namespace hornbeam::HORNBEAM_TARGET {

template <class Crit>
class SubsetSearch {
 public:
  SubsetSearch(Search<Crit>& search, const LevelTable<Crit>& levels)
      : search_(search), criterion_(search.criterion), levels_(levels) {}

  void run(uint32_t column) {
    found_ = kRefused;
    branches_.resize(levels_.size());
    order_.resize(levels_.size());
    if (search_.rules.random_thresholds) {
      try_random(column_random(*search_.limits, column));
    } else if (criterion_.n_channels() == 1) {
      order_by_channel(0);
      const bool is_optimal = try_prefixes();
      if (!is_optimal && levels_.size() <= kMostForAllSubsets) try_all_subsets();
    } else if (levels_.size() <= kMostForAllSubsets) {
      try_all_subsets();
    } else {
      try_several_orders();
    }
    if (!search_.best->offer(found_, column)) return;
    // The first level goes left, however the subset was found.
    const uint32_t flip = branches_[levels_[0].key == kMissingKey];
    for (uint32_t& branch : branches_) branch ^= flip;
    levels_.describe(branches_, search_.best->split());
  }

 private:
  static constexpr uint32_t kMostForAllSubsets = 12;
  static constexpr uint32_t kMostChannelOrders = 8;
  static constexpr int kPowerSteps = 12, kMostSweeps = 8;

  // The levels on the left, as sums.
  class Subset {
   public:
    explicit Subset(SubsetSearch& owner) : owner_(owner), cells_(owner.search_) {}

    void move(uint32_t level, int sign) {
      const double* const moved = owner_.levels_.cells(level);
      for (uint32_t c = 0; c < owner_.criterion_.n_cells(); ++c) {
        cells_.data()[c] += sign * moved[c];
      }
      weight_ += sign * owner_.levels_[level].weight;
      n_rows_ += sign * owner_.levels_[level].n_rows;
    }
    double gain() {
      if (!owner_.search_.allows_rows(n_rows_)) return kRefused;
      return owner_.search_.template allowed_gain<1>(cells_.data(), weight_, 0.0)[0];
    }

   private:
    SubsetSearch& owner_;
    RunningCells<Crit, 1> cells_;
    double weight_ = 0;
    uint32_t n_rows_ = 0;
  };

  bool improves(double gain) {
    if (!(gain - search_.best->margin(gain) > found_)) return false;
    found_ = gain;
    return true;
  }

  double share(uint32_t level, uint32_t channel) const {
    return criterion_.channel(levels_.cells(level), channel) / levels_[level].weight;
  }

  template <class ScoreOf>
  void order_by(ScoreOf&& score_of) {
    for (uint32_t l = 0; l < levels_.size(); ++l) order_[l] = {score_of(l), l};
    std::sort(order_.begin(), order_.end());
  }
  void order_by_channel(uint32_t channel) {
    order_by([&](uint32_t level) { return share(level, channel); });
  }

  // Tries the prefixes of up to `most` levels, from `least`. Returns whether all were allowed.
  bool try_prefixes(uint32_t least = 1, uint32_t most = UINT32_MAX) {
    if constexpr (Crit::kNeedsOrder) announce_order();
    Subset left(*this);
    uint32_t best_size = 0;
    bool all_allowed = true;
    for (uint32_t size = 1; size < levels_.size() && size <= most; ++size) {
      left.move(order_[size - 1].second, 1);
      if (size < least) continue;
      const double gain = left.gain();
      all_allowed &= gain != kRefused;
      if (improves(gain)) best_size = size;
    }
    if (best_size > 0) {
      for (uint32_t i = 0; i < levels_.size(); ++i) branches_[order_[i].second] = i >= best_size;
    }
    // A criterion that needs the rows in order cannot try other subsets.
    return all_allowed || Crit::kNeedsOrder;
  }

  void announce_order() {
    std::vector<uint32_t> place_of(levels_.size());
    for (uint32_t i = 0; i < levels_.size(); ++i) place_of[order_[i].second] = i;
    Entry* const entries = search_.entries.room(search_.n_rows());
    for (uint32_t i = 0; i < search_.n_rows(); ++i) {
      entries[i] = make_entry(place_of[levels_.level_of_row(i)], i);
    }
    criterion_.begin_scan(sort_own_entries(search_, search_.n_rows()));
  }

  void try_random(Random random) {
    order_by([&](uint32_t) { return random.fraction(); });
    const uint32_t size = 1 + random.below(levels_.size() - 1);
    try_prefixes(size, size);
  }

  // In Gray-code order, one level moves at each step. The last level stays on the right.
  void try_all_subsets() {
    Subset left(*this);
    uint32_t best_set = 0;
    for (uint32_t step = 1; step < 1u << (levels_.size() - 1); ++step) {
      const uint32_t set = step ^ step >> 1, level = lowest_bit(step);
      left.move(level, set >> level & 1 ? 1 : -1);
      if (improves(left.gain())) best_set = set;
    }
    if (best_set == 0) return;
    for (uint32_t l = 0; l < levels_.size(); ++l) branches_[l] = !(best_set >> l & 1);
  }

  void try_several_orders() {
    const uint32_t n_channels = criterion_.n_channels();
    std::vector<double> means(n_channels), spreads(n_channels);
    for (uint32_t l = 0; l < levels_.size(); ++l) {
      for (uint32_t k = 0; k < n_channels; ++k) {
        means[k] += criterion_.channel(levels_.cells(l), k) / search_.node_weight;
      }
    }
    // A level's profile: how its shares differ from the node's.
    profiles_.resize(std::size_t{levels_.size()} * n_channels);
    for (uint32_t l = 0; l < levels_.size(); ++l) {
      for (uint32_t k = 0; k < n_channels; ++k) {
        const double difference = share(l, k) - means[k];
        profiles_[std::size_t{l} * n_channels + k] = difference;
        spreads[k] += levels_[l].weight * difference * difference;
      }
    }
    std::vector<std::pair<double, uint32_t>> channels(n_channels);
    for (uint32_t k = 0; k < n_channels; ++k) channels[k] = {-spreads[k], k};
    std::sort(channels.begin(), channels.end());

    order_by_principal_component(channels[0].second);
    try_prefixes();
    for (uint32_t i = 0; i < std::min(n_channels, kMostChannelOrders); ++i) {
      order_by_channel(channels[i].second);
      try_prefixes();
    }
    if (found_ != kRefused) move_single_levels();
  }

  // The direction in which the profiles vary most (Coppersmith, Hong and Hosking 1999), found by
  // power iteration from one channel.
  void order_by_principal_component(uint32_t start) {
    const uint32_t n_channels = criterion_.n_channels();
    std::vector<double> axis(n_channels), next(n_channels);
    axis[start] = 1;
    const auto profile = [&](uint32_t level) {
      return &profiles_[std::size_t{level} * n_channels];
    };
    const auto score_of = [&](uint32_t level) {
      return std::inner_product(axis.begin(), axis.end(), profile(level), 0.0);
    };
    for (int step = 0; step < kPowerSteps; ++step) {
      std::fill(next.begin(), next.end(), 0.0);
      for (uint32_t l = 0; l < levels_.size(); ++l) {
        const double pull = levels_[l].weight * score_of(l);
        for (uint32_t k = 0; k < n_channels; ++k) next[k] += pull * profile(l)[k];
      }
      const double unit = natural_unit(next.data(), n_channels);
      for (uint32_t k = 0; k < n_channels; ++k) axis[k] = next[k] / unit;
    }
    order_by(score_of);
  }

  void move_single_levels() {
    Subset left(*this);
    for (uint32_t l = 0; l < levels_.size(); ++l) {
      if (branches_[l] == 0) left.move(l, 1);
    }
    bool moved = true;
    for (int sweep = 0; moved && sweep < kMostSweeps; ++sweep) {
      moved = false;
      for (uint32_t l = 0; l < levels_.size(); ++l) {
        const int sign = branches_[l] == 0 ? -1 : 1;
        left.move(l, sign);
        if (improves(left.gain())) {
          branches_[l] ^= 1;
          moved = true;
        } else {
          left.move(l, -sign);
        }
      }
    }
  }

  Search<Crit>& search_;
  Crit& criterion_;
  const LevelTable<Crit>& levels_;
  std::vector<std::pair<double, uint32_t>> order_;  // score, level
  std::vector<double> profiles_;
  std::vector<uint32_t> branches_;  // of the best subset so far
  double found_ = kRefused;         // its gain
};

}  // namespace hornbeam::HORNBEAM_TARGET
