#include "grow/finish.hpp"

#include <algorithm>
#include <cmath>

#include "grow/threshold.hpp"

namespace hornbeam {

namespace {

// One split in the user's terms.
class SplitView {
 public:
  SplitView(const GrownTree& tree, const GrownNode& node, const Problem& problem)
      : tree_(tree), node_(node), table_(problem.table) {
    const GrownNode* const children = &tree.nodes[node.first_child];
    for (uint32_t b = 1; b < n_branches(); ++b) {
      const double to_beat = children[heaviest_].weight * (1 + kTieTolerance);
      heaviest_ = children[b].weight > to_beat ? b : heaviest_;
    }
  }

  bool is_ordinal() const { return table_.column(node_.column).info.kind == ColumnKind::ordinal; }
  uint32_t n_branches() const { return node_.is_cut ? 2 : level_split().n_branches; }
  uint32_t heaviest_branch() const { return heaviest_; }
  uint32_t missing_branch() const {
    if (!node_.met_missing) return heaviest_;
    return node_.is_cut ? !node_.missing_left : tree_.levels[level_split().first_level].branch;
  }

  bool has_gap() const { return node_.gap.exists(); }
  double gap_low() const {
    return has_gap() ? table_.value(node_.column, node_.gap.low_row) : kNaN;
  }
  double gap_high() const {
    return has_gap() ? table_.value(node_.column, node_.gap.high_row) : kNaN;
  }
  double threshold() const {
    if (!has_gap()) return kInfinity;
    // Levels inside the gap were not met here, so they follow the heavier child.
    if (is_ordinal()) return heaviest_ == 0 ? gap_high() - 1 : gap_low();
    if (!std::isnan(node_.drawn_threshold)) return node_.drawn_threshold;
    return threshold_between(gap_low(), gap_high());
  }

  // Calls visit(code, branch) for each level, in ascending order.
  template <class Visit>
  void for_each_level(Visit&& visit) const {
    const LevelBranch* const levels = &tree_.levels[level_split().first_level];
    for (uint32_t l = node_.met_missing; l < level_split().n_levels; ++l) {
      visit(static_cast<int32_t>(levels[l].key - 1), levels[l].branch);
    }
  }

 private:
  const LevelSplit& level_split() const { return tree_.level_splits[node_.level_split]; }

  const GrownTree& tree_;
  const GrownNode& node_;
  const RankedTable& table_;
  uint32_t heaviest_ = 0;
};

// Nodes lie nearly in preorder. Each gap would otherwise be a wait for main memory.
constexpr std::size_t kGapLead = 24;
HORNBEAM_INLINE void prefetch_gap(const GrownTree& tree, std::size_t id, const RankedTable& table) {
  const GrownNode& later = tree.nodes[std::min(id, tree.nodes.size() - 1)];
  table.prefetch_value(later.column, later.gap.low_row);
  table.prefetch_value(later.column, later.gap.high_row);
}

// What leads to a node from its parent.
struct Branch {
  uint32_t id;
  int32_t parent = kNoNode;
  double upper = kNaN, gap_low = kNaN, gap_high = kNaN;
  bool takes_missing = false, takes_unseen = false, met_missing = false;
  std::vector<int32_t> levels = {};
};

// Pushes the last branch first.
void push_branches(const GrownNode& node, const SplitView& split, int32_t parent,
                   std::vector<Branch>& stack) {
  for (uint32_t b = split.n_branches(); b-- > 0;) {
    Branch& branch = stack.emplace_back(Branch{node.first_child + b, parent});
    branch.takes_missing = b == split.missing_branch();
    branch.takes_unseen = b == split.heaviest_branch();
    branch.met_missing = branch.takes_missing && node.met_missing;
  }
  const auto branch = stack.rbegin();
  if (node.is_cut) {
    branch[0].upper = split.threshold();
    branch[0].gap_low = split.gap_low();
    branch[0].gap_high = split.gap_high();
    branch[1].upper = split.has_gap() ? kInfinity : kNaN;
  } else {
    split.for_each_level([&](int32_t code, uint32_t b) { branch[b].levels.push_back(code); });
  }
}

// `listed` is working memory.
HORNBEAM_INLINE void pack_split(const GrownTree& tree, const GrownNode& node,
                                const Problem& problem, TreePacker& packer,
                                std::vector<int32_t>& listed) {
  const SplitView split(tree, node, problem);
  const bool missing_right = split.missing_branch() == 1;
  const bool unseen_right = split.heaviest_branch() == 1;
  if (!node.is_cut) {
    listed.clear();
    split.for_each_level([&](int32_t code, uint32_t branch) {
      if (branch != split.heaviest_branch()) listed.push_back(code);
    });
    packer.add_level_set(node.column, listed.data(), listed.size(), !unseen_right, missing_right);
  } else if (split.is_ordinal()) {
    const double last_left =
        std::min<double>(split.threshold(), problem.table.column(node.column).last_key - 1);
    packer.add_ordinal_cut(node.column, static_cast<uint32_t>(last_left), missing_right,
                           unseen_right);
  } else {
    packer.add_threshold(node.column, split.threshold(), missing_right);
  }
}

}  // namespace

TreeArrays to_arrays(const GrownTree& tree, const Problem& problem, double weight_unit) {
  const std::size_t size = problem.target.value_size();
  TreeArrays arrays;
  arrays.value.resize(tree.nodes.size() * size);
  TreeArrays::for_each(arrays, [&](const char*, auto& array) {
    if (static_cast<void*>(&array) != &arrays.levels) array.reserve(tree.nodes.size() + 1);
  });
  std::vector<Branch> stack{Branch{0}};
  for (int32_t id = 0; !stack.empty(); ++id) {
    const Branch& branch = stack.back();
    prefetch_gap(tree, branch.id + kGapLead, problem.table);
    const GrownNode& node = tree.nodes[branch.id];
    arrays.parent.push_back(branch.parent);
    arrays.upper.push_back(branch.upper);
    arrays.gap_low.push_back(branch.gap_low);
    arrays.gap_high.push_back(branch.gap_high);
    arrays.takes_missing.push_back(branch.takes_missing);
    arrays.takes_unseen.push_back(branch.takes_unseen);
    arrays.met_missing.push_back(branch.met_missing);
    arrays.levels.insert(arrays.levels.end(), branch.levels.begin(), branch.levels.end());
    arrays.level_start.push_back(static_cast<int64_t>(arrays.levels.size()));
    stack.pop_back();

    arrays.feature.push_back(node.first_child ? static_cast<int32_t>(node.column) : kNoFeature);
    arrays.weight.push_back(node.weight * weight_unit);
    arrays.n_node_samples.push_back(node.n_rows);
    arrays.impurity.push_back(node.impurity > 0 ? node.impurity * problem.impurity_unit() : 0);
    double* const value = &arrays.value[id * size];
    if (node.has_one_class) {
      value[node.value_at] = 1;
    } else {
      std::copy_n(&tree.values[node.value_at], size, value);
    }
    if (node.first_child) push_branches(node, SplitView(tree, node, problem), id, stack);
  }
  return arrays;
}

void pack_subtree(const GrownTree& tree, const Problem& problem, double weight_unit,
                  TreePacker& packer) {
  for (std::size_t id = 0; id < std::min(kGapLead, tree.nodes.size()); ++id) {
    prefetch_gap(tree, id, problem.table);
  }
  std::vector<uint32_t> stack{0};
  std::vector<int32_t> listed;
  while (!stack.empty()) {
    prefetch_gap(tree, stack.back() + kGapLead, problem.table);
    const GrownNode& node = tree.nodes[stack.back()];
    stack.pop_back();
    if (node.first_child) {
      stack.push_back(node.first_child + 1);
      stack.push_back(node.first_child);
      pack_split(tree, node, problem, packer, listed);
    } else if (node.has_one_class) {
      packer.add_pure_leaf(node.weight * weight_unit, node.n_rows,
                           static_cast<uint32_t>(node.value_at));
    } else {
      packer.add_leaf(node.weight * weight_unit, node.n_rows, &tree.values[node.value_at]);
    }
  }
}

void pack_root_split(const GrownTree& tree, const Problem& problem, TreePacker& packer) {
  std::vector<int32_t> listed;
  pack_split(tree, tree.nodes[0], problem, packer, listed);
}

}  // namespace hornbeam
