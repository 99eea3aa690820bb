// Sends each column of a node to the search that suits it.
#pragma once

#include "split/search/bucket_search.hpp"
#include "split/search/multiway_search.hpp"
#include "split/search/plan.hpp"
#include "split/search/sorted_search.hpp"
#include "split/search/sparse_search.hpp"
#include "split/search/subset_search.hpp"

namespace hornbeam::HORNBEAM_TARGET {

template <class Crit>
class ColumnSplitter final : public Splitter {
 public:
  explicit ColumnSplitter(const SplitterSetup& setup)
      : search_(setup),
        job_(setup.job),
        spare_criterion_(setup.target, setup.rules.criterion),
        subsets_(search_, levels_) {}

  NodeSummary open(NodeRows rows) override {
    search_.reader.open(rows);
    const NodeSummary summary = search_.criterion.open(rows);
    search_.node_weight = summary.weight;
    return summary;
  }
  double impurity() const override { return search_.criterion.impurity(); }
  void write_value(double* value) const override { search_.criterion.write_value(value); }

  void search(const uint32_t* columns, uint32_t n_columns, const NodeLimits& limits,
              BestSplit& best, std::vector<uint32_t>& constants) override {
    search_.limits = &limits;
    search_.best = &best;
    constants_ = &constants;
    const bool skips_zeros = !Crit::kNeedsOrder && search_.reader.table().is_sparse();
    Lane lanes[kMostLanes];
    int n_lanes = 0;
    for (uint32_t i = 0; i < n_columns; ++i) {
      const RankedColumn& column = search_.column(columns[i]);
      const bool is_nominal = column.info.kind == ColumnKind::nominal;
      if (is_nominal && !search_.reader.level_places(columns[i])) {
        if (!search_levels(columns[i])) constants.push_back(columns[i]);
      } else if (skips_zeros && !is_nominal && !column.has_missing()) {
        stop_if_cancelled();
        constexpr uint32_t kColumnLead = 6, kCellLead = 2;
        search_.reader.table().prefetch_sparse(columns[std::min(i + kColumnLead, n_columns - 1)],
                                               columns[std::min(i + kCellLead, n_columns - 1)]);
        if (!search_sparse(search_, columns[i])) constants.push_back(columns[i]);
      } else {
        lanes[n_lanes++] = {columns[i], false};
        if (n_lanes == kMostLanes) search_columns(lanes, std::exchange(n_lanes, 0));
      }
    }
    if (n_lanes > 0) search_columns(lanes, n_lanes);
  }

 private:
  void stop_if_cancelled() {
    constexpr uint64_t kRowsBetweenLooks = 1 << 14, kOverheadRows = 8;
    if ((rows_since_look_ += search_.n_rows() + kOverheadRows) < kRowsBetweenLooks) return;
    rows_since_look_ = 0;
    job_.stop_if_cancelled();
  }

  // Returns whether the column varies in the node.
  bool search_levels(uint32_t column) {
    stop_if_cancelled();
    levels_.fill(search_, column);
    if (levels_.size() < 2) return false;
    if (search_.rules.multiway && levels_.size() <= search_.limits->max_branches) {
      search_multiway(search_, levels_, column, spare_criterion_);
    } else {
      subsets_.run(column);
    }
    return true;
  }

  // Where the node is likely to have missing values, a spare lane tries them on the left straight
  // away. Other columns get that second lane afterwards, and only if the node has any.
  void search_columns(Lane* lanes, const int n_columns) {
    stop_if_cancelled();
    int n_lanes = n_columns;
    uint32_t unserved = (1u << n_columns) - 1;
    for (int lane = 0; lane < n_columns && n_lanes < kMostLanes; ++lane) {
      const uint64_t n_missing = search_.column(lanes[lane].column).n_missing;
      if (4 * n_missing * search_.n_rows() < search_.reader.table().n_rows()) continue;
      lanes[n_lanes++] = {lanes[lane].column, true};
      unserved ^= 1u << lane;
    }
    int n_more = 0;
    for (unserved &= search_lanes(lanes, n_lanes); unserved; unserved &= unserved - 1) {
      lanes[n_more++] = {lanes[lowest_bit(unserved)].column, true};
    }
    if (n_more > 0) search_lanes(lanes, n_more);
  }

  uint32_t search_lanes(const Lane* lanes, int n_lanes) {
    return n_lanes <= kFewLanes ? search_block<kFewLanes>(lanes, n_lanes)
                                : search_block<kMostLanes>(lanes, n_lanes);
  }

  // Returns a bit for each lane that has both missing and present values.
  template <int N>
  uint32_t search_block(const Lane* lanes, int n_lanes) {
    const uint32_t n_rows = search_.n_rows();
    const KeyBlock<N> block(search_, lanes, n_lanes,
                            keys_.room((std::size_t{n_rows} + kTileRows) * N));
    uint32_t met_missing = 0;
    for (int lane = 0; lane < n_lanes; ++lane) {
      if (block.span(lane) > 0) {
        met_missing |= uint32_t{block.met_missing(lane)} << lane;
      } else if (!lanes[lane].missing_left) {
        constants_->push_back(lanes[lane].column);
      }
    }
    const uint32_t span = block.widest_span();
    if (span == 0) return 0;
    if constexpr (Crit::kNeedsOrder) {
      search_by_sorting(search_, block);
    } else {
      const Plan plan = plan_for(search_, span);
      if (plan.method == SearchMethod::network) {
        search_by_network(search_, block);
      } else if (plan.method == SearchMethod::buckets) {
        search_by_buckets(block, plan.n_buckets);
      } else {
        search_by_sorting(search_, block);
      }
    }
    return met_missing;
  }

  template <int N>
  void search_by_buckets(const KeyBlock<N>& block, uint32_t n_buckets) {
    BucketSearch<Crit, N>(search_, block, n_buckets, buckets_).run();
    // The keys are still in the order of the rows, which is not so after the network.
    block.share_keys(search_.reader);
  }

  Search<Crit> search_;
  const Job& job_;
  uint64_t rows_since_look_ = 0;
  Crit spare_criterion_;
  LevelTable<Crit> levels_;
  SubsetSearch<Crit> subsets_;
  std::vector<uint32_t>* constants_ = nullptr;
  Scratch<uint32_t> keys_;
  Scratch<double> buckets_;
};

}  // namespace hornbeam::HORNBEAM_TARGET
