#include "data/checksum.hpp"

#include <atomic>
#include <cmath>

#include "data/column_ranker.hpp"
#include "data/random.hpp"
#include "data/tiles.hpp"

namespace hornbeam {

namespace {

uint64_t row_key(std::size_t row) { return Random::derive(0, row) | 1; }
uint64_t column_key(std::size_t column) { return Random::derive(1, column) | 1; }

uint64_t bits_of(double value) {
  // Zero has two bit patterns, and NaN has many.
  const uint64_t bits = std::isnan(value) ? 1 : bit_cast<uint64_t>(value + 0.0);
  return bits ^
         bits >> 32;  // Products carry only upwards, and round numbers differ only at the top.
}

uint64_t sparse_checksum(const TableView& table, bool by_row, Job& job) {
  const SparseView& sparse = table.sparse;
  const auto outer_key = by_row ? row_key : column_key, inner_key = by_row ? column_key : row_key;
  std::atomic<uint64_t> total{0};
  for_each_tile(by_row ? table.n_rows : table.n_columns, job,
                [&](std::size_t first, std::size_t count, int) {
                  with_dtype(sparse.values.dtype, [&](auto type) {
                    for (std::size_t outer = first; outer < first + count; ++outer) {
                      uint64_t sum = 0;
                      for (int64_t i = sparse.starts[outer]; i < sparse.starts[outer + 1]; ++i) {
                        const auto value = static_cast<double>(sparse.values.at<decltype(type)>(i));
                        sum += bits_of(value) * inner_key(sparse.indices[i]);
                      }
                      total += sum * outer_key(outer);
                    }
                  });
                });
  return total;
}

}  // namespace

uint64_t table_checksum(const TableView& table, const std::vector<ColumnInfo>& infos, bool by_row,
                        Job& job) {
  if (table.is_sparse()) return sparse_checksum(table, by_row, job);
  std::atomic<uint64_t> total{0};
  for_each_tile(table.n_rows, job, [&](std::size_t first, std::size_t count, int) {
    double values[kRowsPerTile];
    uint64_t row_keys[kRowsPerTile], of_tile = 0;
    for (std::size_t i = 0; i < count; ++i) row_keys[i] = row_key(first + i);
    for (std::size_t c = 0; c < infos.size(); ++c) {
      if (infos[c].kind == ColumnKind::ignored) continue;
      read_values(table.columns[c], infos[c], first, count, values);
      uint64_t sum = 0;
      for (std::size_t i = 0; i < count; ++i) sum += bits_of(values[i]) * row_keys[i];
      of_tile += sum * column_key(c);
    }
    total += of_tile;
  });
  return total;
}

}  // namespace hornbeam
