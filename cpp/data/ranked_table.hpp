// The training table as small integers that sort as its values do. The builder reads only these,
// and goes back to the table for the two values beside each cut that wins.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "hornbeam/keys.hpp"
#include "hornbeam/table_view.hpp"
#include "parallel/job.hpp"
#include "simd/scratch.hpp"

namespace hornbeam {

// Present values have keys from 1, after kMissingKey. A level's key is its code plus one.
struct RankedColumn {
  ColumnInfo info;
  bool is_constant = true;
  uint32_t last_key = 0, n_missing = 0;

  double first_value = 0;  // that of key 1 if keys step with the values, and otherwise NaN

  // Dense tables: the key is (the four bytes at `offset` in a row & mask) + bias.
  uint32_t offset = 0, mask = 0, bias = 0;
  // Sparse tables: the key of the rows that have no cell.
  uint32_t zero_key = 0;

  bool has_missing() const { return n_missing > 0; }
};

struct ColumnRange;

struct SparseCell {
  uint32_t row, key;
};

class RankedTable {
 public:
  // The table is borrowed. A sparse one must be compressed by column.
  RankedTable(const TableView& table, const std::vector<ColumnInfo>& infos, Job& job);

  uint32_t n_rows() const { return n_rows_; }
  uint32_t n_columns() const { return static_cast<uint32_t>(columns_.size()); }
  const RankedColumn& column(uint32_t index) const { return columns_[index]; }
  bool is_sparse() const { return !cell_starts_.empty(); }

  const ColumnView& source(uint32_t column) const {
    return is_sparse() ? source_.sparse.values : source_.columns[column];
  }
  // Never -0.
  double value(uint32_t column, uint32_t row) const {
    return 0.0 +
           (is_sparse() ? source_.sparse.value(column, row) : read_value(source(column), row));
  }
  HORNBEAM_INLINE void prefetch_value(uint32_t column, uint32_t row) const {
    prefetch(source(column).data, static_cast<std::size_t>(source(column).stride) * row);
  }

  // Dense keys lie row by row: deep in a tree, one cache line then serves several columns, and a
  // subtree's rows stay in the cache for all of its nodes.
  const uint8_t* row(uint32_t index) const { return keys_.data() + index * row_bytes_; }
  std::size_t row_bytes() const { return row_bytes_; }
  static uint32_t word_at(const uint8_t* bytes) {
    uint32_t word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  // A function from a row to its key in a dense column. It holds copies, which stay in registers.
  auto dense_keys(uint32_t index) const {
    const RankedColumn& column = columns_[index];
    return [bytes = row(0) + column.offset, stride = row_bytes_, mask = column.mask,
            bias = column.bias](uint32_t i) { return (word_at(bytes + i * stride) & mask) + bias; };
  }

  // The cells of a sparse column that are not zero, by row.
  const SparseCell* cells_begin(uint32_t index) const {
    return cells_.data() + cell_starts_[index];
  }
  const SparseCell* cells_end(uint32_t index) const { return cells_.data() + cell_ends_[index]; }

  // Sparse columns are short and lie far apart, so each is a wait for memory unless it is asked for
  // ahead: first what describes it, and then its cells.
  HORNBEAM_INLINE void prefetch_sparse(uint32_t described, uint32_t with_cells) const {
    for (const std::size_t offset : {std::size_t{0}, sizeof(RankedColumn) - 1}) {
      prefetch(&columns_[described], offset);
    }
    prefetch(&cell_starts_[described], 0);
    prefetch(&cell_ends_[described], 0);
    constexpr std::size_t kMostBytes = 1024;  // from there on the processor looks ahead unasked
    const std::size_t n_cells = cells_end(with_cells) - cells_begin(with_cells);
    const std::size_t bytes = std::min(n_cells * sizeof(SparseCell), kMostBytes);
    for (std::size_t offset = 0; offset < bytes; offset += kCacheLineBytes) {
      prefetch(cells_begin(with_cells), offset);
    }
  }

 private:
  void rank_dense(const TableView& table, Job& job);
  void rank_by_offset(const TableView& table, const std::vector<uint32_t>& chosen, Job& job);
  void rank_by_sorting(const TableView& table, const std::vector<uint32_t>& chosen,
                       const std::vector<ColumnRange>& ranges, Job& job);
  void write_keys(uint32_t index, std::size_t first, std::size_t count, const uint32_t* keys);
  void rank_sparse(const SparseView& table, Job& job);

  const TableView& source_;
  uint32_t n_rows_;
  std::vector<RankedColumn> columns_;
  std::size_t row_bytes_ = 0;
  Scratch<uint8_t> keys_;
  std::vector<std::size_t> cell_starts_, cell_ends_;
  Scratch<SparseCell> cells_;
};

}  // namespace hornbeam
