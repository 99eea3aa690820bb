// A block of rows turned into keys, so that one walk serves every dtype and every layout.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "keys.hpp"
#include "packed_tree.hpp"
#include "table_view.hpp"

namespace hornbeam {

// The columns of a model, and which of them its trees may read.
struct ColumnPlan {
  std::vector<ColumnInfo> columns;
  std::vector<uint32_t> read;
  std::vector<uint8_t> is_read;
  bool has_ordinal = false, has_nominal = false;
};

// A staged row has one key a slot. Slot 0 is always 0; column i is in slot i + 1. Once a missing
// value has been met each key is held twice, and the two differ only for a missing value: below
// everything in the first, above everything in the second. A node's missing bit picks between
// them, so a walk never asks whether a value is missing.
//
// If any column is nominal, each key is followed by bits that a step adds to the node's key: none
// for a number, and for one of few levels those that complete a mask. One of many levels is staged
// as kLookUpKey, followed by its nominal key.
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
  const ColumnPlan& plan() const { return plan_; }
  bool is_doubled() const { return doubled_; }
  bool has_unseen_ordinal() const { return has_unseen_ordinal_; }
  std::size_t stride() const { return (plan_.columns.size() + 1) * slot_words(); }
  const uint32_t* row(std::size_t row) const { return keys_.data() + row * stride(); }

  // The key of a value, as a split that sends missing values this way compares it.
  uint32_t key(std::size_t row, uint32_t column, bool missing_right) const {
    return slot(row, column)[(doubled_ & missing_right) << plan_.has_nominal];
  }

  // The whole routing rule. Faster loops settle what two unequal keys can, and come here otherwise.
  bool goes_right(std::size_t row, const PackedTree& tree, const PackedNode& split) const {
    if (split.test != Tests::thresholds) {
      const uint32_t level = slot(row, split.column)[1];
      return split.test == Tests::masks ? (split.key | level) < kMaskedKey
                                        : tree.level_set(split).sends_right(level);
    }
    const uint32_t value = key(row, split.column, tree.sends_missing_right(split));
    if (value == kLookUpKey) return sends_unseen_right(split.key);
    if (value != split.key) return value > split.key;
    return to_ordered(original(row, split.column)) > tree.ordered_threshold(split);
  }

  // The value that a key was made from.
  double original(std::size_t row, uint32_t column) const {
    return table_.is_sparse() ? table_.sparse.value(first_row_ + row, column)
                              : read_value(table_.columns[column], first_row_ + row);
  }

 private:
  static constexpr std::size_t kTileRows = 64;  // few enough to stay in cache across the columns

  std::size_t slot_words() const { return std::size_t{1} << (doubled_ + plan_.has_nominal); }

  template <int kCopies>
  static void put_key(uint32_t* slot, uint32_t key, std::size_t to_second) {
    slot[0] = key;
    if constexpr (kCopies == 2) slot[to_second] = key == kMissingKey ? kMissingRightKey : key;
  }

  // Returns whether the key is missing and needs a second copy.
  template <int kCopies>
  bool put(uint32_t* slot, uint32_t key, ColumnInfo column) {
    if (column.kind != ColumnKind::nominal) {
      put_key<kCopies>(slot, key, 1 + plan_.has_nominal);
      has_unseen_ordinal_ |= key == kLookUpKey;
      return key == kMissingKey;
    }
    const bool has_masks = column.n_levels <= kMostMaskLevels;
    // A list has the missing bit set, and so reads the second copy.
    for (int copy = 0; copy < kCopies; ++copy) {
      slot[2 * copy] = has_masks ? kMaskedKey : kLookUpKey;
      slot[2 * copy + 1] = has_masks ? kFullMask ^ mask_bit(key) : key;
    }
    return false;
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
      put_key<kCopies>(slots + kCopies * i, key, 1);
    }
    return n_missing != 0;
  }

  static uint32_t key_of(double value, ColumnInfo column) {
    if (column.kind == ColumnKind::nominal) return nominal_key(value, column.n_levels);
    if (column.kind == ColumnKind::ordinal) return ordinal_key(value, column.n_levels);
    return number_key(value);
  }

  std::size_t place(std::size_t row, std::size_t column) const {
    return row * stride() + (column + 1) * slot_words();
  }
  uint32_t* slot(std::size_t row, std::size_t column) { return &keys_[place(row, column)]; }
  const uint32_t* slot(std::size_t row, std::size_t column) const {
    return &keys_[place(row, column)];
  }

  template <int kCopies>
  bool stage_as() {
    if (table_.is_sparse()) return stage_sparse<kCopies>();
    keys_.resize(std::max(keys_.size(), n_rows_ * stride()));
    if (suits_whole_rows()) return stage_whole_rows<kCopies>();
    bool any_missing = false;
    for (std::size_t begin = 0; begin < n_rows_; begin += kTileRows) {
      const std::size_t end = std::min(begin + kTileRows, n_rows_);
      for (const uint32_t column : plan_.read) {
        any_missing |= stage_column<kCopies>(column, begin, end);
      }
      if (any_missing && kCopies == 1) break;
    }
    return any_missing;
  }

  // Whether the table is a C-ordered matrix of numbers of which a fair part is read.
  bool suits_whole_rows() const {
    if (plan_.has_ordinal || plan_.has_nominal) return false;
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
  bool stage_whole_rows() {
    const ColumnView first = table_.columns[0];
    return with_dtype(first.dtype, [&](auto type) {
      bool any_missing = false;
      for (std::size_t row = 0; row < n_rows_ && !(any_missing && kCopies == 1); ++row) {
        const char* values =
            first.data + static_cast<std::ptrdiff_t>(first_row_ + row) * first.stride;
        any_missing |= stage_run<kCopies, decltype(type)>(values, table_.n_columns, slot(row, 0));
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
    uint32_t* slots = slot(begin, column);
    for (std::size_t i = 0; i < count; ++i) {
      any_missing |= put<kCopies>(slots + i * step, keys[i], info);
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
        put_sparse<kCopies>(0, column, 0);
      }
    }
    for (std::size_t i = std::max<std::size_t>(n_ready, 1); i < n_rows_; ++i) {
      std::copy_n(row(0), stride(), keys_.data() + i * stride());
    }
    return with_dtype(table_.sparse.values.dtype,
                      [&](auto type) { return scatter<kCopies, decltype(type)>(); });
  }

  template <int kCopies>
  bool put_sparse(std::size_t row, uint32_t column, double value) {
    const ColumnInfo info = plan_.columns[column];
    return put<kCopies>(slot(row, column), key_of(value, info), info);
  }

  template <int kCopies, class T>
  bool scatter() {
    const SparseView sparse = table_.sparse;
    const int64_t* starts = sparse.starts + first_row_;
    bool any_missing = false;
    for (std::size_t row = 0; row < n_rows_; ++row) {
      for (int64_t i = starts[row], end = starts[row + 1]; i < end; ++i) {
        const auto column = static_cast<uint32_t>(sparse.indices[i]);
        if (column >= table_.n_columns) {
          throw std::invalid_argument("A sparse matrix holds a column index outside its shape.");
        }
        if (!plan_.is_read[column]) continue;
        any_missing |=
            put_sparse<kCopies>(row, column, static_cast<double>(sparse.values.at<T>(i)));
        scattered_.emplace_back(static_cast<uint32_t>(row), column);
      }
    }
    return any_missing;
  }

  void erase_sparse_rows() {
    for (const auto& [row, column] : scattered_) {
      doubled_ ? put_sparse<2>(row, column, 0) : put_sparse<1>(row, column, 0);
    }
    scattered_.clear();
  }

  const ColumnPlan& plan_;
  const TableView& table_;
  std::vector<uint32_t> keys_;
  std::vector<std::pair<uint32_t, uint32_t>> scattered_;  // rows and columns that are not zero
  std::size_t first_row_ = 0, n_rows_ = 0;
  bool doubled_ = false, has_unseen_ordinal_ = false;
};

}  // namespace hornbeam
