// Quantiles of the training targets under Meinshausen's (2006) forest weights: each tree shares a
// weight of one among the training rows in the leaf that a new row reaches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "data/numbers.hpp"
#include "parallel/job.hpp"

namespace hornbeam {

// The training rows of every leaf. A row is known by its rank: its place in the order of targets.
class QuantileIndex {
 public:
  // `leaves` has one row a tree and one column a training row. `weights` is null or positive.
  void build(const uint32_t* leaves, std::size_t n_trees, const double* targets,
             const double* weights, std::size_t n_rows, Job& job) {
    std::vector<uint32_t> order(n_rows);
    std::iota(order.begin(), order.end(), 0u);
    std::stable_sort(order.begin(), order.end(),
                     [&](uint32_t a, uint32_t b) { return targets[a] < targets[b]; });
    for (const uint32_t row : order) sorted_targets_.push_back(targets[row]);
    trees_.resize(n_trees);
    job.for_each(n_trees, [&](std::size_t tree, int) {
      trees_[tree] = Members(leaves + tree * n_rows, order, weights);
    });
  }

  std::size_t n_trees() const { return trees_.size(); }

  // `leaves` has one row a new row and one column a tree; `out` has one column a quantile.
  void predict(const uint32_t* leaves, std::size_t n_rows, const std::vector<double>& quantiles,
               double* out, Job& job) const {
    job.for_each(divide_up(n_rows, kRowsATask), [&](std::size_t task, int) {
      std::vector<Run> reached, open;
      const std::size_t end = std::min(n_rows, (task + 1) * kRowsATask);
      for (std::size_t row = task * kRowsATask; row < end; ++row) {
        reached.clear();
        for (std::size_t tree = 0; tree < n_trees(); ++tree) {
          trees_[tree].add_run(leaves[row * n_trees() + tree], reached);
        }
        for (std::size_t i = 0; i < quantiles.size(); ++i) {
          open = reached;
          out[row * quantiles.size() + i] = select(open, quantiles[i]);
        }
      }
    });
  }

 private:
  static constexpr std::size_t kRowsATask = 64;
  // Lets a cumulative weight that is the quantile but for rounding count as reaching it.
  static constexpr double kRelativeSlack = 1e-12;

  // The rows of one leaf that may still hold the answer: ranks[low] up to ranks[high].
  struct Run {
    const uint32_t* ranks;
    const double* cumulative;
    double inverse_total;
    uint32_t low, high, cut;

    double share_before(uint32_t position) const {
      if (!cumulative) return position * inverse_total;
      return position ? cumulative[position - 1] * inverse_total : 0.0;
    }
  };

  // One tree's ranks, by leaf and ascending within a leaf.
  struct Members {
    std::vector<uint32_t> start, ranks;
    std::vector<double> cumulative;  // The running weight within a leaf; empty without weights.

    Members() = default;

    Members(const uint32_t* leaf_of, const std::vector<uint32_t>& order, const double* weights)
        : ranks(order.size()), cumulative(weights ? order.size() : 0) {
      start.resize(std::size_t{*std::max_element(leaf_of, leaf_of + order.size())} + 2);
      for (std::size_t row = 0; row < order.size(); ++row) ++start[std::size_t{leaf_of[row]} + 1];
      std::partial_sum(start.begin(), start.end(), start.begin());
      std::vector<uint32_t> next = start;
      for (uint32_t rank = 0; rank < order.size(); ++rank) {
        const uint32_t row = order[rank], leaf = leaf_of[row], at = next[leaf]++;
        ranks[at] = rank;
        if (weights) cumulative[at] = weights[row] + (at > start[leaf] ? cumulative[at - 1] : 0.0);
      }
    }

    void add_run(std::size_t leaf, std::vector<Run>& runs) const {
      if (leaf + 1 >= start.size() || start[leaf] == start[leaf + 1]) return;
      const uint32_t size = start[leaf + 1] - start[leaf];
      const double* sums = cumulative.empty() ? nullptr : &cumulative[start[leaf]];
      runs.push_back({&ranks[start[leaf]], sums, 1.0 / (sums ? sums[size - 1] : size), 0, size, 0});
    }
  };

  // The least target at which the cumulative weight reaches the quantile. This is quickselect over
  // sorted runs, so a large leaf costs only binary searches.
  double select(std::vector<Run>& runs, double quantile) const {
    const double needed = quantile * static_cast<double>(runs.size()) * (1 - kRelativeSlack);
    double below = 0, answer = kNaN;
    bool found = false;
    while (!runs.empty()) {
      const Run& longest = *std::max_element(runs.begin(), runs.end(), [](auto& a, auto& b) {
        return a.high - a.low < b.high - b.low;
      });
      const uint32_t pivot = longest.ranks[longest.low + (longest.high - longest.low) / 2];
      double up_to_pivot = below;
      for (Run& run : runs) {
        run.cut = static_cast<uint32_t>(
            std::upper_bound(run.ranks + run.low, run.ranks + run.high, pivot) - run.ranks);
        up_to_pivot += run.share_before(run.cut) - run.share_before(run.low);
      }
      const bool reaches = up_to_pivot >= needed;
      if (reaches || !found) answer = sorted_targets_[pivot];
      if (!reaches) below = up_to_pivot;
      found |= reaches;

      std::size_t n_open = 0;
      for (Run run : runs) {
        if (reaches) {
          run.high = run.cut - (run.cut > run.low && run.ranks[run.cut - 1] == pivot);
        } else {
          run.low = run.cut;
        }
        runs[n_open] = run;
        n_open += run.low < run.high;
      }
      runs.resize(n_open);
    }
    return answer;
  }

  std::vector<double> sorted_targets_;
  std::vector<Members> trees_;
};

}  // namespace hornbeam
