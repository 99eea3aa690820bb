// The steps of growing a node, and the stopping rule. One grower belongs to one thread.
#pragma once

#include <memory>
#include <vector>

#include "grow/columns.hpp"
#include "grow/divider.hpp"
#include "grow/grown_tree.hpp"
#include "grow/options.hpp"
#include "grow/tree_rows.hpp"
#include "split/gain_ratio.hpp"

namespace hornbeam {

// A node that may yet be split.
struct Bud {
  uint32_t id, depth;
  uint32_t begin, count;  // in the buffer `depth % 2`
  uint64_t seed;
  double lowest_value, highest_value;  // from monotonic ancestors
  LiveColumns columns;
  uint32_t max_branches = kNoLimit;
};

class Grower {
 public:
  Grower(const Problem& problem, const Job& job);

  // Turns to the tree of these rows, and returns its root.
  Bud begin_tree(TreeRows& rows, uint64_t seed);

  // Grows all of the tree below `bud`, depth first, into the node `bud.id` of `tree`.
  void grow(const Bud& bud, GrownTree& tree);

  // Makes the last of `buds` a leaf, or replaces it with its children.
  void grow_last(std::vector<Bud>& buds, GrownTree& tree);

  // The steps of that, for other orders of growth. Only those that take the tree change it.
  // examine() returns whether the bud may be split, and describe() writes down what it found.
  bool examine(const Bud& bud);
  double examined_weight() const { return weight_; }
  void describe(const Bud& bud, GrownTree& tree);
  // The split to make, or null. It lasts until the next search.
  Split* find_split(Bud& bud);
  // Moves the rows to the children's places.
  void divide(const Bud& bud, Split& split);
  // Replaces the last of `buds`, which has just been divided, with its children.
  void attach(const Split& split, GrownTree& tree, std::vector<Bud>& buds);

  // find_split() in parts, for sharing a node among threads where tries_columns_apart().
  bool tries_columns_apart(const Bud& bud) const;
  BestSplit& begin_search(const Bud& bud);
  void search(const Bud& bud, const uint32_t* columns, uint32_t count);
  const std::vector<uint32_t>& constants() const { return constants_; }
  Split* accepted_split(const Bud& bud);

 private:
  NodeRows rows_of(const Bud& bud) const {
    return {rows_->buffers[bud.depth % 2].data() + bud.begin, bud.count};
  }
  Sample* children_rows(const Bud& bud) const {
    return rows_->buffers[1 - bud.depth % 2].data() + bud.begin;
  }
  bool is_current(NodeRows rows) const {
    return rows.samples == reader_.rows().samples && rows.count == reader_.rows().count;
  }
  void open(NodeRows rows);
  bool is_forced(const Bud& bud) const {
    return bud.depth == 0 && options_.root_feature != Split::kNoColumn;
  }
  NodeLimits limits_of(const Bud& bud) const;
  void search_drawn_columns(const Bud& bud);
  Split* split_pair(const Bud& bud);
  double predict(const Sample* samples, uint32_t count, const Bud& bud);
  void clip(double* value, const Bud& bud) const;

  const Problem& problem_;
  const GrowthOptions& options_;
  KeyReader reader_;
  TreeSize tree_size_;
  std::unique_ptr<Splitter> splitter_;
  ColumnDeck deck_;
  LiveColumns all_columns_;
  Divider divider_;
  BestSplit best_;
  bool pairs_are_simple_;

  TreeRows* rows_ = nullptr;
  double min_weight_ = 0, min_gain_ = 0;

  bool splitter_is_open_ = false;  // on the reader's rows
  NodeSummary summary_{};          // of those rows
  double weight_ = 0;              // of the bud last examined
  bool is_pure_ = false;
  std::vector<uint32_t> columns_, constants_;
  std::vector<Bud> stack_;
  double middle_value_ = 0;  // between the predictions of the children last made, if monotonic
};

}  // namespace hornbeam
