// The builder's entry points: one tree on all threads, or a thread for each tree.
#pragma once

#include <cstdint>
#include <vector>

#include "data/tree_arrays.hpp"
#include "grow/options.hpp"
#include "grow/sampling.hpp"

namespace hornbeam {

using TreeNumbers = std::vector<uint64_t>;

TreeArrays grow_tree(const Problem& problem, const Sampler& sampler, Job& job);

// The job advances once a tree.
std::vector<TreeArrays> grow_trees(const Problem& problem, const Sampler& sampler,
                                   const TreeNumbers& numbers, Job& job);
std::vector<std::vector<uint8_t>> grow_packed(const Problem& problem, const Sampler& sampler,
                                              const TreeNumbers& numbers, Job& job);

}  // namespace hornbeam
