#include "grow/grown_tree.hpp"

#include <algorithm>

namespace hornbeam {

void GrownTree::reset(std::size_t n_rows) {
  // Room that is never used costs only addresses, while growing touches memory twice.
  constexpr std::size_t kMostReserved = 1 << 20;
  // A full tree has two nodes a row; the rest is for the next tree, whose sample may be larger.
  if (nodes.capacity() < std::min(n_rows, kMostReserved)) {
    nodes.reserve(std::min(n_rows * 9 / 4, kMostReserved));
  }
  nodes.assign(1, GrownNode{});
  values.clear();
  level_splits.clear();
  levels.clear();
}

void GrownTree::graft(uint32_t id, const GrownTree& subtree) {
  const auto node_shift = static_cast<uint32_t>(nodes.size() - 1);
  for (const GrownNode& original : subtree.nodes) {
    GrownNode node = original;
    if (!node.has_one_class) node.value_at += values.size();
    if (node.first_child) {
      node.first_child += node_shift;
      if (!node.is_cut) node.level_split += level_splits.size();
    }
    (&original == subtree.nodes.data() ? nodes[id] : nodes.emplace_back()) = node;
  }
  for (LevelSplit split : subtree.level_splits) {
    split.first_level += levels.size();
    level_splits.push_back(split);
  }
  values.insert(values.end(), subtree.values.begin(), subtree.values.end());
  levels.insert(levels.end(), subtree.levels.begin(), subtree.levels.end());
}

}  // namespace hornbeam
