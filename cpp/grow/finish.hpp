// The two forms in which a tree leaves the builder, in the user's values and units.
#pragma once

#include <cstdint>
#include <vector>

#include "data/tree_arrays.hpp"
#include "grow/grown_tree.hpp"
#include "grow/options.hpp"
#include "score/tree_packer.hpp"

namespace hornbeam {

TreeArrays to_arrays(const GrownTree& tree, const Problem& problem, double weight_unit);
std::vector<uint8_t> to_packed(const GrownTree& tree, const Problem& problem, double weight_unit,
                               TreePacker& packer);

}  // namespace hornbeam
