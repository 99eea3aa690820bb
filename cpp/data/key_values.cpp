#include "data/key_values.hpp"

#include <cmath>

namespace hornbeam {

namespace {

// A sparse column's zero has a key but no cell, and is in the list from the start.
template <class T>
void fill_list(const RankedTable& table, uint32_t column, BlockVector<T>& list) {
  list.resize(std::size_t{table.column(column).last_key} + 1);
  table.for_each_cell(column,
                      [&](uint32_t key, double value) { list[key] = static_cast<T>(value); });
}

}  // namespace

void KeyValues::list(const RankedTable& table, uint32_t column) {
  first_value_ = table.column(column).first_value;
  if (!std::isnan(first_value_)) return;
  table.source(column).dtype == Dtype::f32 ? fill_list(table, column, narrow_)
                                           : fill_list(table, column, wide_);
}

std::vector<KeyValues> list_key_values(const RankedTable& table, Job& job) {
  std::vector<KeyValues> lists(table.n_columns());
  job.for_each(lists.size(), [&](std::size_t column, int) {
    lists[column].list(table, static_cast<uint32_t>(column));
  });
  return lists;
}

}  // namespace hornbeam
