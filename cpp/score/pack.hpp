// From a tree with any number of children a node to a packed binary one.
#pragma once

#include <cstdint>
#include <vector>

#include "data/tree_arrays.hpp"
#include "hornbeam/table_view.hpp"

namespace hornbeam {

// The leaves keep their order, so the k-th packed leaf in preorder is the k-th leaf of `tree`.
// Throws std::invalid_argument if the arrays do not describe a tree over these columns.
std::vector<uint8_t> pack(const TreeArrays& tree, const std::vector<ColumnInfo>& columns,
                          uint32_t n_outputs, uint32_t n_classes);

}  // namespace hornbeam
