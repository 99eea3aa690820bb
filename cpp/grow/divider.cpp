#include "grow/divider.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <type_traits>

namespace hornbeam {

namespace {

// Left rows fill `to` from its start and right rows from its end, so rows stay in ascending or
// descending order, which memory likes. Writing each to both ends saves a branch. Returns how many
// went left.
template <class GoesRight>
HORNBEAM_INLINE uint32_t part_rows(NodeRows rows, Sample* to, GoesRight goes_right) {
  Sample* left = to;
  for (std::size_t i = 0, n_after = rows.count; n_after-- > 0; ++i) {
    const std::size_t step = !goes_right(i);
    std::memcpy(left, &rows.samples[i], sizeof(Sample));
    std::memcpy(left + n_after, &rows.samples[i], sizeof(Sample));
    left += step;
  }
  return static_cast<uint32_t>(left - to);
}

}  // namespace

void Divider::divide(Split& split, Sample* to) {
  if (split.is_cut() && reader_.level_places(split.column)) list_levels(split);
  if (division_.counts.size() < split.n_branches) division_.counts.resize(split.n_branches);
  if (split.is_cut()) return divide_at_cut(split, to);
  router_.set(split, reader_.table().column(split.column));
  division_.met_missing = split.levels[0].key == kMissingKey;
  if (split.n_branches == 2) return divide_in_two(split, to);
  divide_in_many(split, to);
}

// Turns a cut in the tree's order into a branch for each level in the node.
void Divider::list_levels(Split& split) {
  const RankedColumn& column = reader_.table().column(split.column);
  const uint32_t* const places = reader_.level_places(split.column);
  router_.set(split, column);
  router_.with_branch_of([&](auto branch_of) {
    distinct_keys_.for_each(reader_, split.column, [&](uint32_t key) {
      split.levels.push_back({key, branch_of(places[key])});
    });
  });
}

// As a distance from the cut, a key on the left wraps round to a large number. So the least and the
// greatest distance belong to the two keys beside the cut. Each carries its row along.
void Divider::divide_at_cut(const Split& split, Sample* to) {
  const NodeRows rows = reader_.rows();
  const auto divide = [&](auto key_at, auto may_be_missing) {
    const uint32_t first_right = split.key + 1, missing = kMissingKey - first_right;
    const uint32_t least_left = missing + !split.missing_left;
    Entry least = UINT64_MAX, greatest = 0;
    uint32_t n_missing = 0;
    division_.counts[0] = part_rows(rows, to, [&](std::size_t i) {
      const uint32_t distance = key_at(i) - first_right;
      const Entry entry = make_entry(distance, rows.samples[i].row);
      least = std::min(least, entry);
      greatest = std::max(greatest, entry);
      if (may_be_missing) n_missing += distance == missing;
      return distance < least_left;
    });
    division_.gap = {position_of(greatest),
                     key_of(least) < missing ? position_of(least) : Gap::kNoRow};
    division_.met_missing = n_missing > 0;
  };
  reader_.with_key_at(split.column, [&](auto key_at) {
    reader_.table().column(split.column).has_missing() ? divide(key_at, std::true_type{})
                                                       : divide(key_at, std::false_type{});
  });
  division_.counts[1] = rows.count - division_.counts[0];
}

void Divider::divide_in_two(const Split& split, Sample* to) {
  const NodeRows rows = reader_.rows();
  reader_.with_key_at(split.column, [&](auto key_at) {
    router_.with_branch_of([&](auto branch_of) {
      division_.counts[0] =
          part_rows(rows, to, [=](std::size_t i) { return branch_of(key_at(i)); });
    });
  });
  division_.counts[1] = rows.count - division_.counts[0];
}

void Divider::divide_in_many(const Split& split, Sample* to) {
  const NodeRows rows = reader_.rows();
  std::vector<uint32_t>& counts = division_.counts;
  std::vector<uint32_t> next(split.n_branches);
  counts.assign(split.n_branches, 0);
  reader_.with_key_at(split.column, [&](auto key_at) {
    router_.with_branch_of([&](auto branch_of) {
      for (uint32_t i = 0; i < rows.count; ++i) ++counts[branch_of(key_at(i))];
      std::partial_sum(counts.begin(), counts.end() - 1, next.begin() + 1);
      for (uint32_t i = 0; i < rows.count; ++i) to[next[branch_of(key_at(i))]++] = rows.samples[i];
    });
  });
}

}  // namespace hornbeam
