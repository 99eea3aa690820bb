// Python's forests and in-bag bits, as the code in score/ reads them.
#pragma once

#include "bindings/common.hpp"
#include "data/numbers.hpp"
#include "hornbeam/scorer.hpp"

namespace hornbeam::bindings {

// The forest inside a `hornbeam._buffers.ForestBuffers`, which must outlive it.
inline const Forest& forest_in(const py::handle& buffers) {
  return *buffers.attr("capsule").cast<py::capsule>().get_pointer<Forest>();
}

inline InBag in_bag_view(const Array<uint8_t>& bits, const Forest& forest, const TableView& table) {
  const InBag bag{bits.data(), divide_up(table.n_rows, 8)};
  if (bits.ndim() != 2 || static_cast<std::size_t>(bits.shape(0)) != forest.n_trees() ||
      static_cast<std::size_t>(bits.shape(1)) != bag.bytes_a_tree) {
    throw py::value_error("in_bag needs one row for each tree and one bit for each row.");
  }
  return bag;
}

}  // namespace hornbeam::bindings
