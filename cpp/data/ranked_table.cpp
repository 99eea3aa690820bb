#include "data/ranked_table.hpp"

#include <algorithm>

#include "data/column_ranker.hpp"
#include "data/tiles.hpp"

namespace hornbeam {

namespace {

// Columns that need sorting are copied out a group at a time, within these limits.
constexpr std::size_t kMostGroupColumns = 16;
constexpr std::size_t kMostGroupValues = 1 << 19;

std::vector<ColumnRange> find_ranges(const TableView& table,
                                     const std::vector<RankedColumn>& columns, Job& job) {
  std::vector<std::vector<ColumnRange>> by_thread(job.n_threads());
  for_each_tile(table.n_rows, job, [&](std::size_t first, std::size_t count, int thread) {
    double values[kRowsPerTile];
    by_thread[thread].resize(columns.size());
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (columns[c].info.kind == ColumnKind::ignored) continue;
      read_values(table.columns[c], columns[c].info, first, count, values);
      by_thread[thread][c].include(values, count);
    }
  });
  std::vector<ColumnRange> ranges(columns.size());
  for (const auto& seen : by_thread) {
    for (std::size_t c = 0; c < seen.size(); ++c) ranges[c].include(seen[c]);
  }
  return ranges;
}

template <int Bytes>
void copy_low_bytes(const uint32_t* keys, std::size_t count, uint32_t bias, uint8_t* to,
                    std::size_t stride) {
  for (std::size_t i = 0; i < count; ++i) {
    const uint32_t stored = keys[i] - bias;
    std::memcpy(to + i * stride, &stored, Bytes);
  }
}

}  // namespace

RankedTable::RankedTable(const TableView& table, const std::vector<ColumnInfo>& infos, Job& job)
    : source_(table), n_rows_(static_cast<uint32_t>(table.n_rows)), columns_(infos.size()) {
  for (std::size_t c = 0; c < infos.size(); ++c) columns_[c].info = infos[c];
  if (table.is_sparse()) {
    rank_sparse(table.sparse, job);
  } else {
    rank_dense(table, job);
  }
}

void RankedTable::rank_dense(const TableView& table, Job& job) {
  const std::vector<ColumnRange> ranges = find_ranges(table, columns_, job);
  std::vector<uint32_t> by_offset, by_sorting;
  for (uint32_t c = 0; c < n_columns(); ++c) {
    RankedColumn& column = columns_[c];
    const bool is_direct = keys_by_offset(ranges[c], column);
    if (column.is_constant) continue;
    (is_direct ? by_offset : by_sorting).push_back(c);
    const double most_keys =
        is_direct ? column.last_key : std::min<double>(ranges[c].whole_span(), n_rows_);
    // Without missing values, keys are stored from 0: 256 grey levels then fit a byte.
    column.bias = !column.has_missing();
    const int bytes = (bit_width(static_cast<uint32_t>(most_keys) - column.bias) + 7) / 8;
    column.offset = static_cast<uint32_t>(row_bytes_);
    column.mask = static_cast<uint32_t>((uint64_t{1} << 8 * bytes) - 1);
    row_bytes_ += bytes;
  }
  // The last key is read as a whole word.
  const std::size_t n_bytes = n_rows_ * row_bytes_;
  std::fill_n(keys_.room(n_bytes + sizeof(uint32_t)) + n_bytes, sizeof(uint32_t), 0);
  rank_by_offset(table, by_offset, job);
  rank_by_sorting(table, by_sorting, ranges, job);
}

void RankedTable::write_keys(uint32_t index, std::size_t first, std::size_t count,
                             const uint32_t* keys) {
  constexpr decltype(&copy_low_bytes<1>) kByWidth[] = {copy_low_bytes<1>, copy_low_bytes<2>,
                                                       copy_low_bytes<3>, copy_low_bytes<4>};
  const RankedColumn& column = columns_[index];
  uint8_t* const to = keys_.data() + first * row_bytes_ + column.offset;
  kByWidth[bit_width(column.mask) / 8 - 1](keys, count, column.bias, to, row_bytes_);
}

void RankedTable::rank_by_offset(const TableView& table, const std::vector<uint32_t>& chosen,
                                 Job& job) {
  for_each_tile(n_rows_, job, [&](std::size_t first, std::size_t count, int) {
    double values[kRowsPerTile];
    uint32_t keys[kRowsPerTile];
    for (const uint32_t c : chosen) {
      read_values(table.columns[c], columns_[c].info, first, count, values);
      offset_keys(values, count, columns_[c], keys);
      write_keys(c, first, count, keys);
    }
  });
}

void RankedTable::rank_by_sorting(const TableView& table, const std::vector<uint32_t>& chosen,
                                  const std::vector<ColumnRange>& ranges, Job& job) {
  struct Workspace {
    ColumnRanker ranker;
    Scratch<double> values;
    Scratch<uint32_t> keys;
  };
  std::vector<Workspace> workspaces(job.n_threads());
  const std::size_t n_rows = n_rows_;
  const std::size_t fair_share = chosen.size() / (2 * job.n_threads());
  const std::size_t group_size = std::clamp<std::size_t>(
      std::min(kMostGroupValues / n_rows, fair_share), 1, kMostGroupColumns);
  job.for_each(divide_up(chosen.size(), group_size), [&](std::size_t group, int thread) {
    const uint32_t* members = &chosen[group * group_size];
    const std::size_t size = std::min(group_size, chosen.size() - group * group_size);
    double* values = workspaces[thread].values.room(size * n_rows);
    uint32_t* keys = workspaces[thread].keys.room(size * n_rows);
    const auto for_each_piece = [&](auto&& visit) {
      for (std::size_t first = 0; first < n_rows; first += kRowsPerTile) {
        for (std::size_t m = 0; m < size; ++m) {
          visit(members[m], first, std::min(kRowsPerTile, n_rows - first), m * n_rows + first);
        }
      }
    };
    for_each_piece([&](uint32_t c, std::size_t first, std::size_t count, std::size_t at) {
      read_values(table.columns[c], columns_[c].info, first, count, values + at);
    });
    for (std::size_t m = 0; m < size; ++m) {
      workspaces[thread].ranker.rank(values + m * n_rows, n_rows, ranges[members[m]],
                                     columns_[members[m]], keys + m * n_rows);
    }
    for_each_piece([&](uint32_t c, std::size_t first, std::size_t count, std::size_t at) {
      write_keys(c, first, count, keys + at);
    });
  });
}

void RankedTable::rank_sparse(const SparseView& table, Job& job) {
  cell_starts_.assign(table.starts, table.starts + n_columns() + 1);
  cell_ends_.resize(n_columns());
  cells_.room(cell_starts_.back() + 1);
  std::vector<ColumnRanker> rankers(job.n_threads());
  job.for_each(n_columns(), [&](std::size_t c, int thread) {
    RankedColumn& column = columns_[c];
    const std::size_t first = cell_starts_[c], count = cell_starts_[c + 1] - first;
    // One more value, a zero, stands for all the rows without a cell.
    std::vector<double> values(count + 1, 0.0);
    std::vector<uint32_t> keys(count + 1);
    read_values(table.values, column.info, first, count, values.data());
    ColumnRange range;
    range.include(values.data(), values.size());
    if (keys_by_offset(range, column)) {
      offset_keys(values.data(), values.size(), column, keys.data());
    } else {
      rankers[thread].rank(values.data(), values.size(), range, column, keys.data());
    }
    column.is_constant |= column.info.kind == ColumnKind::ignored;
    column.zero_key = keys.back();
    std::size_t end = first;
    for (std::size_t i = 0; i < count; ++i) {
      if (keys[i] == column.zero_key) continue;
      cells_[end++] = {static_cast<uint32_t>(table.indices[first + i]), keys[i]};
    }
    cell_ends_[c] = end;
  });
}

}  // namespace hornbeam
