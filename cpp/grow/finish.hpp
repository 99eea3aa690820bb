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

// These give the packer the next nodes in preorder: all of `tree`, or only its root.
void pack_subtree(const GrownTree& tree, const Problem& problem, double weight_unit,
                  TreePacker& packer);
void pack_root_split(const GrownTree& tree, const Problem& problem, TreePacker& packer);

}  // namespace hornbeam
