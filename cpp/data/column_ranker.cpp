#include "data/column_ranker.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hornbeam {

namespace {

// Up to here, keys that no row has cost nothing: the column still fits a byte.
constexpr double kMostOffsetKeys = 256;
// Whole numbers are ticked off in a table, and not sorted, if it would be no sparser than this.
constexpr double kMostSlotsAValue = 4;

// Whether a float32 holds the value exactly. NaN counts as held, and infinity does not.
bool fits_float(double value) {
  return !(std::abs(value) > std::numeric_limits<float>::max() ||
           std::islessgreater(static_cast<float>(value), value));
}

}  // namespace

void ColumnRange::include(const double* values, std::size_t count) {
  // Independent slots keep the loop free of waits, and let the compiler vectorise it.
  constexpr std::size_t kSlots = 8;
  double low[kSlots], high[kSlots], missing[kSlots] = {}, fraction[kSlots] = {};
  std::fill_n(low, kSlots, lowest);
  std::fill_n(high, kSlots, highest);
  const auto take = [&](std::size_t slot, double value) {
    const double error = std::abs(nearest_whole(value) - value);
    low[slot] = value < low[slot] ? value : low[slot];
    high[slot] = value > high[slot] ? value : high[slot];
    fraction[slot] = error > fraction[slot] ? error : fraction[slot];
    missing[slot] += value != value ? 1.0 : 0.0;
  };
  std::size_t i = 0;
  for (; i + kSlots <= count; i += kSlots) {
#if _OPENMP >= 201307  // MSVC has only version 2.0
#pragma omp simd
#endif
    for (std::size_t slot = 0; slot < kSlots; ++slot) take(slot, values[i + slot]);
  }
  for (; i < count; ++i) take(0, values[i]);
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    const bool is_whole =
        fraction[slot] == 0 && low[slot] > -kRoundingLimit && high[slot] < kRoundingLimit;
    include({low[slot], high[slot], static_cast<uint32_t>(missing[slot]), is_whole});
  }
}

void ColumnRange::include(const ColumnRange& other) {
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
  n_missing += other.n_missing;
  all_whole &= other.all_whole;
}

void read_values(const ColumnView& view, const ColumnInfo& info, std::size_t first,
                 std::size_t count, double* values) {
  with_dtype(view.dtype, [&, view](auto type) {
    for (std::size_t i = 0; i < count; ++i) {
      values[i] = static_cast<double>(view.at<decltype(type)>(first + i));
    }
  });
  if (info.kind == ColumnKind::numeric) return;
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_level = values[i] >= 0 && values[i] < info.n_levels;
    values[i] = is_level ? values[i] : kNaN;
  }
}

bool keys_by_offset(const ColumnRange& range, RankedColumn& column) {
  column.n_missing = range.n_missing;
  column.is_constant =
      column.has_missing() ? range.lowest > range.highest : range.lowest >= range.highest;
  if (column.info.kind != ColumnKind::numeric) {
    column.last_key = column.info.n_levels;
    return true;
  }
  if (range.whole_span() > kMostOffsetKeys) return false;
  column.first_value = range.lowest + 0.0;  // never -0
  column.last_key = static_cast<uint32_t>(range.whole_span());
  return true;
}

void offset_keys(const double* values, std::size_t count, const RankedColumn& column,
                 uint32_t* keys) {
  const double before_first = column.first_value - 1;
  for (std::size_t i = 0; i < count; ++i) {
    const double key = values[i] - before_first;
    keys[i] = static_cast<uint32_t>(static_cast<int32_t>(key > 0 ? key : 0));
  }
}

void ColumnRanker::rank(const double* values, std::size_t count, const ColumnRange& range,
                        RankedColumn& column, uint32_t* keys) {
  const bool table_is_small = range.whole_span() <= kMostSlotsAValue * static_cast<double>(count);
  const bool is_narrow = !table_is_small && std::all_of(values, values + count, fits_float);
  column.first_value = kNaN;
  column.last_key = table_is_small ? rank_by_table(values, count, range, keys)
                    : is_narrow    ? rank_floats(values, count, keys)
                                   : rank_doubles(values, count, range, keys);
}

uint32_t ColumnRanker::rank_by_table(const double* values, std::size_t count,
                                     const ColumnRange& range, uint32_t* keys) {
  const auto span = static_cast<std::size_t>(range.whole_span());
  const auto slot_of = [&](double value) {
    return std::isnan(value) ? 0 : static_cast<int64_t>(value - range.lowest) + 1;
  };
  uint32_t* table = table_.room(span + 1);
  std::fill_n(table, span + 1, 0);
  for (std::size_t i = 0; i < count; ++i) table[slot_of(values[i])] = 1;
  table[0] = kMissingKey;
  uint32_t n_keys = 0;
  for (std::size_t slot = 1; slot <= span; ++slot) table[slot] = n_keys += table[slot];
  for (std::size_t i = 0; i < count; ++i) keys[i] = table[slot_of(values[i])];
  return n_keys;
}

// Sorts the present values by key_for(value), and returns them with the other array, for scratch.
template <class KeyFor>
ColumnRanker::Sorted ColumnRanker::sort_present(const double* values, std::size_t count,
                                                uint32_t* keys, KeyFor key_for) {
  Entry* const first = entries_.room(count);
  Entry* const second = spare_.room(count);
  std::size_t n_present = 0;
  for (uint32_t row = 0; row < count; ++row) {
    keys[row] = kMissingKey;
    first[n_present] = make_entry(key_for(values[row]), row);
    n_present += !std::isnan(values[row]);
  }
  Entry* const sorted = sort_entries(first, second, n_present);
  return {sorted, sorted == first ? second : first, n_present};
}

// A float32 is its own sort key.
uint32_t ColumnRanker::rank_floats(const double* values, std::size_t count, uint32_t* keys) {
  constexpr uint32_t kSign = 0x80000000;
  // Negates the magnitude of a negative number, without a branch on the sign.
  const auto flip = [](uint32_t bits) {
    const uint32_t if_negative = 0 - (bits >> 31);
    return ((bits & ~kSign) ^ if_negative) - if_negative;
  };
  const auto [sorted, spare, n_present] = sort_present(values, count, keys, [&](double value) {
    return flip(bit_cast<uint32_t>(static_cast<float>(value))) ^ kSign;
  });
  uint32_t n_keys = 0;
  for (std::size_t i = 0; i < n_present; ++i) {
    n_keys += i == 0 || key_of(sorted[i]) != key_of(sorted[i - 1]);
    keys[position_of(sorted[i])] = n_keys;
  }
  return n_keys;
}

// Sorts on the leading 32 bits in which values differ, then each run of equal keys on the rest.
uint32_t ColumnRanker::rank_doubles(const double* values, std::size_t count,
                                    const ColumnRange& range, uint32_t* keys) {
  const uint64_t base = to_ordered(range.lowest);
  const int shift = std::max(bit_width(to_ordered(range.highest) - base) - 32, 0);
  const auto bits_at = [&](uint32_t row) { return to_ordered(values[row]) - base; };
  const auto [sorted, spare, n_present] = sort_present(values, count, keys, [=](double value) {
    return static_cast<uint32_t>((to_ordered(value) - base) >> shift);
  });

  uint32_t n_keys = 0;
  const auto give_key = [&](Entry entry, bool is_new) {
    keys[position_of(entry)] = n_keys += is_new;
  };
  for (std::size_t begin = 0, end; begin < n_present; begin = end) {
    for (end = begin + 1; end < n_present && key_of(sorted[end]) == key_of(sorted[begin]);) ++end;
    if (end == begin + 1) {
      give_key(sorted[begin], true);
      continue;
    }
    for (std::size_t i = begin; i < end; ++i) {
      const uint32_t row = position_of(sorted[i]);
      sorted[i] =
          make_entry(static_cast<uint32_t>(bits_at(row) & ((uint64_t{1} << shift) - 1)), row);
    }
    const Entry* run = sort_entries(sorted + begin, spare, end - begin);
    for (std::size_t i = 0; i < end - begin; ++i) {
      give_key(run[i], i == 0 || key_of(run[i]) != key_of(run[i - 1]));
    }
  }
  return n_keys;
}

}  // namespace hornbeam
