// Borrowed views of an encoded table. Nothing here owns or copies data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace hornbeam {

enum class Dtype : uint8_t { f32, f64, i8, i16, i32, i64, u8, u16, u32, u64 };

// Ordinal and nominal columns hold level codes. NaN is missing, and so is a negative code; a code
// past the last level is a level that training never met. An ignored column is never read.
enum class ColumnKind : uint8_t { numeric, ordinal, nominal, ignored };

struct ColumnInfo {
  ColumnKind kind = ColumnKind::numeric;
  uint32_t n_levels = 0;
};

struct ColumnView {
  const char* data = nullptr;
  std::ptrdiff_t stride = 0;  // in bytes; may be negative or unaligned
  Dtype dtype = Dtype::f64;

  template <class T>
  T at(std::size_t row) const {
    T value;
    std::memcpy(&value, data + static_cast<std::ptrdiff_t>(row) * stride, sizeof value);
    return value;
  }
};

// Calls visit(T{}) with the C++ type of `dtype`, so that a loop is written once for all of them.
template <class Visit>
decltype(auto) with_dtype(Dtype dtype, Visit&& visit) {
  switch (dtype) {
    case Dtype::f32:
      return visit(float{});
    case Dtype::i8:
      return visit(int8_t{});
    case Dtype::i16:
      return visit(int16_t{});
    case Dtype::i32:
      return visit(int32_t{});
    case Dtype::i64:
      return visit(int64_t{});
    case Dtype::u8:
      return visit(uint8_t{});
    case Dtype::u16:
      return visit(uint16_t{});
    case Dtype::u32:
      return visit(uint32_t{});
    case Dtype::u64:
      return visit(uint64_t{});
    default:
      return visit(double{});
  }
}

inline double read_value(const ColumnView& view, std::size_t row) {
  return with_dtype(view.dtype,
                    [&](auto type) { return static_cast<double>(view.at<decltype(type)>(row)); });
}

// SciPy's compressed form, without duplicates: by column for fitting, by row for scoring.
struct SparseView {
  const int64_t* starts = nullptr;
  const int32_t* indices = nullptr;
  ColumnView values;

  // The value at `index` in one of the compressed rows or columns.
  double value(std::size_t line, std::size_t index) const {
    const int32_t* end = indices + starts[line + 1];
    const auto wanted = static_cast<int32_t>(index);
    const int32_t* found = std::lower_bound(indices + starts[line], end, wanted);
    return found != end && *found == wanted ? read_value(values, found - indices) : 0;
  }
};

struct TableView {
  std::size_t n_rows = 0;
  std::size_t n_columns = 0;
  std::vector<ColumnView> columns;  // empty when sparse
  SparseView sparse;

  bool is_sparse() const { return sparse.starts != nullptr; }
};

}  // namespace hornbeam
