#include "data/key_values.hpp"

#include <cmath>

namespace hornbeam {

namespace {

// A sparse column's zero has a key but no cell, and is in the list from the start.
template <class T>
void fill_list(const RankedTable& table, uint32_t column, BlockVector<T>& list) {
  list.resize(std::size_t{table.column(column).last_key} + 1);
  const auto note = [&](uint32_t key, uint32_t row) {
    list[key] = static_cast<T>(table.value(column, row));
  };
  if (table.is_sparse()) {
    for (auto* cell = table.cells_begin(column); cell != table.cells_end(column); ++cell) {
      note(cell->key, cell->row);
    }
    return;
  }
  const auto key_of_row = table.dense_keys(column);
  for (uint32_t row = 0; row < table.n_rows(); ++row) note(key_of_row(row), row);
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
