#include "split/gain_ratio.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "split/router.hpp"

namespace hornbeam {

namespace {

// Each side of a numeric cut needs this share of the weight per class, but never over 25 rows.
constexpr double kLeastSideShare = 0.1, kMostSideWeight = 25;
// A column with this many levels a row would drag the average gain up, so it is left out of it.
constexpr double kManyLevelsShare = 0.3;

class GainRatioSplitter final : public Splitter {
 public:
  GainRatioSplitter(std::unique_ptr<Splitter> entropy, const SplitterSetup& setup,
                    const TreeSize& tree)
      : entropy_(std::move(entropy)),
        reader_(setup.reader),
        n_classes_(setup.target.n_classes),
        tree_(tree) {}

  NodeSummary open(NodeRows rows) override {
    const NodeSummary summary = entropy_->open(rows);
    weight_ = summary.weight;
    return summary;
  }
  double impurity() const override { return entropy_->impurity(); }
  void write_value(double* value) const override { entropy_->write_value(value); }

  void search(const uint32_t* columns, uint32_t n_columns, const NodeLimits& limits,
              BestSplit& best, std::vector<uint32_t>& constants) override {
    if (limits.is_forced) return entropy_->search(columns, n_columns, limits, best, constants);
    tests_.clear();
    BestSplit own;
    for (uint32_t i = 0; i < n_columns; ++i) {
      const bool is_cut = reader_.table().column(columns[i]).info.kind != ColumnKind::nominal;
      NodeLimits own_limits = limits;
      if (is_cut) own_limits.min_weight = std::max(limits.min_weight, least_side_weight());
      own.reset_like(best);
      entropy_->search(columns + i, 1, own_limits, own, constants);
      if (!own.split().exists()) continue;
      double gain = own.split().gain;
      // Naming one of many thresholds costs information.
      if (is_cut) gain -= std::log2(count_thresholds(columns[i], own_limits)) / tree_.weight_unit;
      if (gain > best.noise() || !is_cut) tests_.push_back({own.split(), gain});
    }

    const double average = average_gain();
    own.reset_like(best);
    const Test* winner = nullptr;
    for (const Test& test : tests_) {
      if (test.gain <= best.noise() || test.gain + best.margin(test.gain) < average) continue;
      if (own.offer(test.gain / split_information(test.split), test.split.column)) winner = &test;
    }
    if (winner) best.offer(winner->split);
  }

 private:
  struct Test {
    Split split;
    double gain;  // after the correction
  };

  double least_side_weight() const {
    const double least =
        std::min(kLeastSideShare * weight_ / n_classes_, kMostSideWeight / tree_.weight_unit);
    return least * (1 - kTieTolerance);
  }

  // How many boundaries between present values the limits allow; at least one.
  double count_thresholds(uint32_t column, const NodeLimits& limits) {
    const NodeRows rows = reader_.rows();
    Entry* const entries = entries_.room(rows.count);
    reader_.with_key_at(column, [&](auto key_at) {
      // Missing values sort last.
      for (uint32_t i = 0; i < rows.count; ++i) entries[i] = make_entry(key_at(i) - 1, i);
    });
    const Entry* const sorted = sort_entries(entries, spare_.room(rows.count), rows.count);
    double left = 0, count = 0;
    for (uint32_t n_left = 1; n_left < rows.count && key_of(sorted[n_left]) != UINT32_MAX;
         ++n_left) {
      left += rows.samples[position_of(sorted[n_left - 1])].weight;
      count += key_of(sorted[n_left - 1]) != key_of(sorted[n_left]) &&
               std::min(n_left, rows.count - n_left) >= limits.min_rows &&
               std::min(left, weight_ - left) >= limits.min_weight;
    }
    return std::max(count, 1.0);
  }

  double average_gain() const {
    const RankedTable& table = reader_.table();
    double sums[2] = {}, counts[2] = {};
    for (const Test& test : tests_) {
      const ColumnInfo& info = table.column(test.split.column).info;
      const bool has_many =
          info.kind == ColumnKind::nominal && info.n_levels >= kManyLevelsShare * tree_.n_rows;
      sums[has_many] += test.gain;
      counts[has_many] += 1;
    }
    return counts[0] > 0 ? sums[0] / counts[0] : sums[1] / std::max(counts[1], 1.0);
  }

  // The entropy of the branches' shares.
  double split_information(const Split& split) {
    const NodeRows rows = reader_.rows();
    std::vector<double> weights(split.n_branches);
    router_.set(split, reader_.table().column(split.column));
    reader_.with_key_at(split.column, [&](auto key_at) {
      router_.with_branch_of([&](auto branch_of) {
        for (uint32_t i = 0; i < rows.count; ++i) {
          weights[branch_of(key_at(i))] += rows.samples[i].weight;
        }
      });
    });
    double information = 0;
    for (const double weight : weights) {
      information -= weight / weight_ * std::log2(weight / weight_);
    }
    return information;
  }

  std::unique_ptr<Splitter> entropy_;
  KeyReader& reader_;
  uint32_t n_classes_;
  const TreeSize& tree_;
  double weight_ = 0;
  std::vector<Test> tests_;
  Router router_;
  Scratch<Entry> entries_, spare_;
};

}  // namespace

std::unique_ptr<Splitter> with_gain_ratio(std::unique_ptr<Splitter> entropy,
                                          const SplitterSetup& setup, const TreeSize& tree) {
  return std::make_unique<GainRatioSplitter>(std::move(entropy), setup, tree);
}

}  // namespace hornbeam
