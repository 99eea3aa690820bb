// Chooses the search for a block of columns. All find the same split; only their speed differs.
//
// The choice looks at the data alone, never at the processor, so that every instruction set adds
// the same numbers in the same order.
#pragma once

#include "split/search/sorted_search.hpp"

namespace hornbeam::HORNBEAM_TARGET {

struct Plan {
  SearchMethod method;
  uint32_t n_buckets;  // the most in a lane
};

// `span` is the widest range of keys in the block.
template <class Crit>
HORNBEAM_INLINE Plan plan_for(const Search<Crit>& search, uint32_t span) {
  // The network costs rows × log² rows, so buckets overtake it: later if they have many cells.
  constexpr uint32_t kMostNetworkRows = Crit::kCells ? kMostRowsInLanes / 2 : kMostRowsInLanes;
  // Rows fall into buckets at random, so a block's cells must stay in the cache.
  constexpr uint32_t kMostBucketCells = 1 << 13, kLeastBuckets = 4;
  // More buckets cost more bounds, and fewer leave more rows to sort. The two balance at a number
  // that grows with the root of the rows.
  constexpr uint32_t kBucketsPerRoot = 6;
  // So few that even a test's small node has several keys in a bucket.
  constexpr uint32_t kForcedBuckets = 6;

  const uint32_t n_rows = search.n_rows();
  const bool can_network = fits_network(span, n_rows);
  const SearchMethod forced = search.rules.method;
  if (forced == SearchMethod::buckets) return {forced, Crit::kHasBound ? kForcedBuckets : span + 1};
  if (forced != SearchMethod::fastest) return {can_network ? forced : SearchMethod::sorted, 0};

  const bool is_small = n_rows <= kMostNetworkRows;
  const uint32_t affordable =
      std::max(kMostBucketCells / search.criterion.n_cells(), kLeastBuckets);
  const uint32_t n_ranges =
      std::min(kBucketsPerRoot << bit_width(n_rows) / 2, std::max(affordable / 4, kLeastBuckets));
  // A bucket for each key needs no sorting and no bounds. That is best unless most would be empty,
  // or ranges of keys could do with far fewer.
  const uint32_t most_keys = Crit::kHasBound && !is_small ? 2 * n_ranges : affordable;
  if (span < std::min(n_rows, most_keys)) return {SearchMethod::buckets, span + 1};
  if (is_small && can_network) return {SearchMethod::network, 0};
  // The extra bucket is for a very common key.
  if (Crit::kHasBound) return {SearchMethod::buckets, n_ranges + 1};
  return {SearchMethod::sorted, 0};
}

}  // namespace hornbeam::HORNBEAM_TARGET
