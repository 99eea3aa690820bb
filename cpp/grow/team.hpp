// Growers that share one tree, and the orders in which they grow it. No result depends on how
// many they are.
#pragma once

#include <deque>
#include <vector>

#include "grow/grower.hpp"
#include "score/tree_packer.hpp"

namespace hornbeam {

class Team {
 public:
  // `size` is 1, or the number of the job's threads.
  Team(const Problem& problem, Job& job, int size);

  // On every thread of the team.
  void grow(TreeRows& rows, uint64_t seed, GrownTree& tree);
  // On the calling thread, while others grow other trees.
  void grow_alone(TreeRows& rows, uint64_t seed, GrownTree& tree);
  // The same for a binary tree, which is packed as it grows, so that `piece` never holds much of
  // it.
  void grow_packed(TreeRows& rows, uint64_t seed, GrownTree& piece, TreePacker& packer);

 private:
  bool is_worth_sharing(std::size_t n_rows) const;
  template <class Task>
  void share(std::size_t n_tasks, std::size_t n_rows, Task&& task);
  Bud begin_tree(TreeRows& rows, uint64_t seed);
  std::vector<Split> find_splits(std::vector<Bud>& buds, GrownTree& tree);
  void grow_best_first(const Bud& root, GrownTree& tree);
  void grow_top_then_subtrees(const Bud& root, GrownTree& tree);

  const Problem& problem_;
  Job& job_;
  std::deque<Grower> growers_;
};

}  // namespace hornbeam
