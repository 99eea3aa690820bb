// What a packed tree does not store, derived from its leaves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/tree_arrays.hpp"
#include "hornbeam/forest.hpp"

namespace hornbeam {

// How the gain of a split follows from the weights and values of its children.
enum class GainRule { gini, entropy, squared_error, poisson };

// Gaps are NaN, and so is impurity in regression.
TreeArrays unpack(const Forest& forest, std::size_t tree, GainRule rule);

// Adds weight × gain of each split to the entry of its column.
void add_gains(const Forest& forest, std::size_t tree, GainRule rule, double* gains);

// The number of the leaf at each packed position: its place in preorder, or else the next of
// `leaf_ids`, which has one for each leaf.
std::vector<int32_t> number_leaves(const PackedTree& tree, const int32_t* leaf_ids);

}  // namespace hornbeam
