// Gives each value of one column its key.
#pragma once

#include <cstddef>
#include <cstdint>

#include "data/entries.hpp"
#include "data/numbers.hpp"
#include "data/ranked_table.hpp"
#include "simd/scratch.hpp"

namespace hornbeam {

// What one pass over a column tells.
struct ColumnRange {
  double lowest = kInfinity;
  double highest = -kInfinity;
  uint32_t n_missing = 0;
  bool all_whole = true;

  void include(const double* values, std::size_t count);
  void include(const ColumnRange& other);

  // How many whole numbers lie in the range; infinite if any value is not one of them.
  double whole_span() const {
    if (!all_whole) return kInfinity;
    return lowest <= highest ? highest - lowest + 1 : 0;
  }
};

// Reads `count` values from row `first` on. A code that is no level becomes NaN.
void read_values(const ColumnView& view, const ColumnInfo& info, std::size_t first,
                 std::size_t count, double* values);

// Level codes and small whole numbers need no sorting: key = value - first_value + 1.
// keys_by_offset() notes the range in `column`, and returns whether the column is of that sort.
bool keys_by_offset(const ColumnRange& range, RankedColumn& column);
void offset_keys(const double* values, std::size_t count, const RankedColumn& column,
                 uint32_t* keys);

// Numbers the distinct values of any other column.
class ColumnRanker {
 public:
  void rank(const double* values, std::size_t count, const ColumnRange& range, RankedColumn& column,
            uint32_t* keys);

 private:
  uint32_t rank_by_table(const double* values, std::size_t count, const ColumnRange& range,
                         uint32_t* keys);
  uint32_t rank_floats(const double* values, std::size_t count, uint32_t* keys);
  uint32_t rank_doubles(const double* values, std::size_t count, const ColumnRange& range,
                        uint32_t* keys);

  struct Sorted {
    Entry *entries, *spare;
    std::size_t count;
  };
  template <class KeyFor>
  Sorted sort_present(const double* values, std::size_t count, uint32_t* keys, KeyFor key_for);

  Scratch<Entry> entries_, spare_;
  Scratch<uint32_t> table_;
};

}  // namespace hornbeam
