// A block of rows turned into keys, so that one walk serves every dtype and every layout.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "keys.hpp"
#include "packed_tree.hpp"
#include "table_view.hpp"

namespace hornbeam {

// The columns of a model, and which of them its trees may read.
struct ColumnPlan {
  std::vector<ColumnInfo> columns;
  std::vector<uint32_t> read, read_with_levels;
};

// A staged row has one key a slot. Slot 0 is always 0; column i is in slot i + 1. Once a missing
// value has been met each key is held twice, and the two differ only for a missing value: below
// everything in the first, above everything in the second. A node's missing bit picks between
// them, so a walk never asks whether a value is missing.
class StagedRows {
 public:
  StagedRows(const ColumnPlan& plan, const TableView& table) : plan_(plan), table_(table) {
    if (table.n_columns != plan.columns.size()) {
      throw std::invalid_argument("The table and the model differ in their number of columns.");
    }
  }

  void stage(std::size_t first_row, std::size_t n_rows) {
    if (table_.is_sparse()) erase_sparse_rows();
    first_row_ = first_row;
    n_rows_ = n_rows;
    has_unseen_ordinal_ = false;
    if (!doubled_ && stage_as<1>()) {
      doubled_ = true;
      keys_.clear();
    }
    if (doubled_) stage_as<2>();
  }

  std::size_t first_row() const { return first_row_; }
  std::size_t n_rows() const { return n_rows_; }
  bool is_doubled() const { return doubled_; }
  bool has_unseen_ordinal() const { return has_unseen_ordinal_; }
  std::size_t stride() const { return (plan_.columns.size() + 1) << doubled_; }
  const uint32_t* row(std::size_t row) const { return keys_.data() + row * stride(); }

  // The key of a value, as a split that sends missing values this way compares it.
  uint32_t key(std::size_t row, uint32_t column, bool missing_right) const {
    return this->row(row)[((std::size_t{column} + 1) << doubled_) + (doubled_ & missing_right)];
  }

  // The whole routing rule. Faster loops settle what two unequal keys can, and come here otherwise.
  bool goes_right(std::size_t row, const PackedTree& tree, const PackedNode& split) const {
    if (split.test != Tests::thresholds) {
      return tree.level_set(split).sends_right(key(row, split.column, false));
    }
    const uint32_t value = key(row, split.column, tree.sends_missing_right(split));
    if (value == kUnseenOrdinalKey) return sends_unseen_right(split.key);
    if (value != split.key) return value > split.key;
    return to_ordered(original(row, split.column)) > tree.ordered_threshold(split);
  }

  // The value that a key was made from.
  double original(std::size_t row, uint32_t column) const {
    if (!table_.is_sparse()) return read(table_.columns[column], first_row_ + row);
    const SparseView& sparse = table_.sparse;
    const int32_t* end = sparse.indices + sparse.starts[first_row_ + row + 1];
    const auto wanted = static_cast<int32_t>(column);
    const int32_t* found =
        std::lower_bound(sparse.indices + sparse.starts[first_row_ + row], end, wanted);
    return found != end && *found == wanted ? read(sparse.values, found - sparse.indices) : 0;
  }

 private:
  static constexpr std::size_t kTileRows = 64;  // few enough to stay in cache across the columns

  static double read(const ColumnView& view, std::size_t i) {
    return with_dtype(view.dtype,
                      [&](auto type) { return static_cast<double>(view.at<decltype(type)>(i)); });
  }

  template <int kCopies>
  static void put(uint32_t* slot, uint32_t key) {
    slot[0] = key;
    if constexpr (kCopies == 2) slot[1] = key == kMissingKey ? kMissingRightKey : key;
  }

  // Stages neighbouring values in neighbouring slots. Like the functions below, it returns whether
  // any was missing.
  template <int kCopies, class T>
  static bool stage_run(const char* values, std::size_t count, uint32_t* slots) {
    const ColumnView run{values, sizeof(T)};
    uint32_t n_missing = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const uint32_t key = number_key(static_cast<double>(run.at<T>(i)));
      n_missing += key == kMissingKey;
      put<kCopies>(slots + kCopies * i, key);
    }
    return n_missing != 0;
  }

  uint32_t key_of(double value, ColumnInfo column) {
    if (column.kind == ColumnKind::nominal) return nominal_key(value, column.n_levels);
    if (column.kind != ColumnKind::ordinal) return number_key(value);
    has_unseen_ordinal_ |= value >= column.n_levels;
    return ordinal_key(value, column.n_levels);
  }

  template <int kCopies>
  uint32_t* slot(std::size_t row, std::size_t column) {
    return keys_.data() + (row * (plan_.columns.size() + 1) + column + 1) * kCopies;
  }

  template <int kCopies>
  bool stage_as() {
    if (table_.is_sparse()) return stage_sparse<kCopies>();
    keys_.resize(std::max(keys_.size(), n_rows_ * stride()));
    const bool by_rows = suits_whole_rows();
    bool any_missing = false;
    for (std::size_t begin = 0; begin < n_rows_; begin += kTileRows) {
      const std::size_t end = std::min(begin + kTileRows, n_rows_);
      if (by_rows) any_missing |= stage_whole_rows<kCopies>(begin, end);
      for (const uint32_t column : by_rows ? plan_.read_with_levels : plan_.read) {
        any_missing |= stage_column<kCopies>(column, begin, end);
      }
      if (any_missing && kCopies == 1) break;
    }
    return any_missing;
  }

  // Whether the table is a C-ordered matrix of which a fair part is read.
  bool suits_whole_rows() const {
    if (4 * plan_.read.size() <= table_.n_columns) return false;
    const ColumnView first = table_.columns[0];
    const std::size_t item_bytes = with_dtype(first.dtype, [](auto type) { return sizeof type; });
    auto next = reinterpret_cast<uintptr_t>(first.data);
    for (const ColumnView& column : table_.columns) {
      if (reinterpret_cast<uintptr_t>(column.data) != next || column.stride != first.stride ||
          column.dtype != first.dtype) {
        return false;
      }
      next += item_bytes;
    }
    return table_.n_columns >= 4;
  }

  template <int kCopies>
  bool stage_whole_rows(std::size_t begin, std::size_t end) {
    const ColumnView first = table_.columns[0];
    return with_dtype(first.dtype, [&](auto type) {
      bool any_missing = false;
      for (std::size_t row = begin; row < end; ++row) {
        const char* values =
            first.data + static_cast<std::ptrdiff_t>(first_row_ + row) * first.stride;
        any_missing |=
            stage_run<kCopies, decltype(type)>(values, table_.n_columns, slot<kCopies>(row, 0));
      }
      return any_missing;
    });
  }

  template <int kCopies>
  bool stage_column(uint32_t column, std::size_t begin, std::size_t end) {
    const ColumnView view = table_.columns[column];
    const ColumnInfo info = plan_.columns[column];
    const std::size_t first = first_row_ + begin, count = end - begin, step = stride();
    uint32_t keys[kTileRows];
    with_dtype(view.dtype, [&](auto type) {
      using T = decltype(type);
      if (info.kind == ColumnKind::numeric && view.stride == sizeof(T)) {
        stage_run<1, T>(view.data + first * sizeof(T), count, keys);
        return;
      }
      for (std::size_t i = 0; i < count; ++i) {
        keys[i] = key_of(static_cast<double>(view.at<T>(first + i)), info);
      }
    });
    bool any_missing = false;
    uint32_t* slots = slot<kCopies>(begin, column);
    for (std::size_t i = 0; i < count; ++i) {
      any_missing |= keys[i] == kMissingKey;
      put<kCopies>(slots + i * step, keys[i]);
    }
    return any_missing;
  }

  // Between blocks every slot holds the key of zero, so a sparse row costs only what it stores.
  template <int kCopies>
  bool stage_sparse() {
    const std::size_t n_ready = keys_.size() / stride();
    if (n_ready < n_rows_) keys_.resize(n_rows_ * stride());
    if (n_ready == 0) {
      for (const uint32_t column : plan_.read) {
        put<kCopies>(slot<kCopies>(0, column), key_of(0, plan_.columns[column]));
      }
    }
    for (std::size_t i = std::max<std::size_t>(n_ready, 1); i < n_rows_; ++i) {
      std::copy_n(row(0), stride(), keys_.data() + i * stride());
    }
    return scatter<kCopies>([this](std::size_t i) { return read(table_.sparse.values, i); });
  }

  void erase_sparse_rows() {
    const auto zero = [](std::size_t) { return 0.0; };
    doubled_ ? scatter<2>(zero) : scatter<1>(zero);
  }

  template <int kCopies, class ValueAt>
  bool scatter(ValueAt value_at) {
    const int64_t* starts = table_.sparse.starts + first_row_;
    bool any_missing = false;
    for (std::size_t row = 0; row < n_rows_; ++row) {
      for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
        const auto column = static_cast<uint32_t>(table_.sparse.indices[i]);
        if (column >= table_.n_columns) {
          throw std::invalid_argument("A sparse matrix holds a column index outside its shape.");
        }
        const uint32_t key = key_of(value_at(i), plan_.columns[column]);
        any_missing |= key == kMissingKey;
        put<kCopies>(slot<kCopies>(row, column), key);
      }
    }
    return any_missing;
  }

  const ColumnPlan& plan_;
  const TableView& table_;
  std::vector<uint32_t> keys_;
  std::size_t first_row_ = 0, n_rows_ = 0;
  bool doubled_ = false, has_unseen_ordinal_ = false;
};

}  // namespace hornbeam
