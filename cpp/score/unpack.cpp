#include "score/unpack.hpp"

#include <algorithm>
#include <cmath>

#include "data/numbers.hpp"

namespace hornbeam {

namespace {

// A subtree as its parent sees it.
struct Summary {
  int32_t id;
  double weight;
  int64_t n_rows;
  const double* values;
};

// Calls on_leaf(leaf) and on_split(node, split, left, right), children before their parent. It
// holds the values of one path at a time.
template <class OnLeaf, class OnSplit>
void fold_upward(const PackedTree& tree, OnLeaf on_leaf, OnSplit on_split) {
  struct Open {
    PackedNode node;
    int32_t id;
    bool has_left;
    Summary left;
  };
  const std::size_t width = tree.width();
  std::vector<Open> path;
  std::vector<double> left_values, current(width), merged(width);
  int32_t n_met = 0;
  tree.for_each_node([&](const PackedNode& node) {
    const int32_t id = n_met++;
    if (!node.is_leaf()) return path.push_back({node, id, false, {}});
    std::fill(current.begin(), current.end(), 0.0);
    tree.with_leaf_adder([&](auto add) { add(node.entry(), current.data()); });
    Summary done{id, tree.weight(node.entry()), tree.n_rows(node.entry()), current.data()};
    on_leaf(done);
    for (; !path.empty() && path.back().has_left; path.pop_back()) {
      Summary left = path.back().left;
      left.values = &left_values[left_values.size() - width];
      const Summary both{path.back().id, left.weight + done.weight, left.n_rows + done.n_rows,
                         merged.data()};
      for (std::size_t i = 0; i < width; ++i) {
        const double a = left.values[i], b = done.values[i];
        merged[i] =
            a == b || both.weight == 0 ? a : (left.weight * a + done.weight * b) / both.weight;
      }
      on_split(path.back().node, both, left, done);
      left_values.resize(left_values.size() - width);
      current.swap(merged);
      done = both;
    }
    if (path.empty()) return;
    path.back().has_left = true;
    path.back().left = done;
    left_values.insert(left_values.end(), current.begin(), current.end());
  });
}

double impurity(const Forest& forest, GainRule rule, const double* shares) {
  if (forest.n_classes() == 0) return kNaN;
  double total = 0;
  for (uint32_t i = 0; i < forest.width(); ++i) {
    if (!(shares[i] > 0)) continue;
    total += shares[i] * (rule == GainRule::entropy ? -std::log2(shares[i]) : 1 - shares[i]);
  }
  return total / forest.n_outputs();
}

// Weight × gain, but for a constant factor. Gini is the squared error of one-hot classes, and
// entropy their Poisson deviance, so two formulas serve, and neither subtracts large numbers.
double weighted_gain(GainRule rule, std::size_t width, const Summary& both, const Summary& left,
                     const Summary& right) {
  double total = 0;
  if (rule == GainRule::gini || rule == GainRule::squared_error) {
    for (std::size_t i = 0; i < width; ++i) {
      total += (left.values[i] - right.values[i]) * (left.values[i] - right.values[i]);
    }
    return both.weight > 0 ? total * left.weight * (right.weight / both.weight) : 0;
  }
  for (const Summary* child : {&left, &right}) {
    for (std::size_t i = 0; i < width; ++i) {
      const double mass = child->weight * child->values[i];
      if (mass > 0) total += mass * std::log(child->values[i] / both.values[i]);
    }
  }
  return std::max(total, 0.0);
}

// Appends the codes of the child that unknown levels do not follow.
void append_listed(LevelSet set, uint32_t n_levels, bool unseen_right,
                   std::vector<int32_t>& codes) {
  const bool is_list = set.test == Tests::lists;
  const uint32_t count = is_list ? set.list_size() : n_levels;
  for (uint32_t i = 1; i <= count; ++i) {
    const uint32_t key = is_list ? set.word(i) : i;
    if (key != kMissingKey && (is_list || set.sends_right(key) != unseen_right)) {
      codes.push_back(static_cast<int32_t>(key - 1));
    }
  }
}

class Unpacker {
 public:
  Unpacker(const Forest& forest, const PackedTree& packed, GainRule rule)
      : forest_(forest), packed_(packed), rule_(rule) {}

  TreeArrays run() {
    const std::size_t n_nodes = packed_.header().n_nodes;
    tree_.parent.assign(n_nodes, kNoNode);
    tree_.feature.assign(n_nodes, kNoFeature);
    for (auto* array :
         {&tree_.upper, &tree_.gap_low, &tree_.gap_high, &tree_.weight, &tree_.impurity}) {
      array->assign(n_nodes, kNaN);
    }
    for (auto* flags : {&tree_.takes_missing, &tree_.takes_unseen, &tree_.met_missing}) {
      flags->assign(n_nodes, false);
    }
    tree_.n_node_samples.resize(n_nodes);
    tree_.value.resize(n_nodes * forest_.width());
    positions_.resize(n_nodes);
    fold_upward(
        packed_, [&](const Summary& leaf) { set_node(leaf); },
        [&](const PackedNode& node, const Summary& both, const Summary& left,
            const Summary& right) {
          set_node(both);
          set_branches(node, both.id, left, right);
        });
    list_levels();
    return std::move(tree_);
  }

 private:
  void set_node(const Summary& node) {
    tree_.weight[node.id] = node.weight;
    tree_.n_node_samples[node.id] = node.n_rows;
    tree_.impurity[node.id] = impurity(forest_, rule_, node.values);
    std::copy_n(node.values, forest_.width(), &tree_.value[std::size_t{forest_.width()} * node.id]);
  }

  void set_branches(const PackedNode& split, int32_t id, const Summary& left,
                    const Summary& right) {
    const ColumnInfo column = forest_.columns()[split.column];
    const bool missing_right = packed_.sends_missing_right(split);
    const bool heavier_right = right.weight > left.weight;
    bool unseen_right = heavier_right;
    if (column.kind == ColumnKind::nominal) {
      unseen_right = packed_.level_set(split).sends_right(column.n_levels + 1);
    } else if (column.kind == ColumnKind::ordinal) {
      unseen_right = sends_unseen_right(split.key);
      const uint32_t code = last_left_code(split.key);
      tree_.upper[left.id] = code + 1 < column.n_levels ? code : kInfinity;
    } else {
      tree_.upper[left.id] = from_ordered(packed_.ordered_threshold(split));
    }
    const bool parts_missing = tree_.upper[left.id] == kInfinity;
    if (tree_.upper[left.id] < kInfinity) tree_.upper[right.id] = kInfinity;

    positions_[id] = split.position;
    tree_.feature[id] = static_cast<int32_t>(split.column);
    tree_.parent[left.id] = tree_.parent[right.id] = id;
    tree_.takes_unseen[unseen_right ? right.id : left.id] = true;
    tree_.takes_missing[missing_right ? right.id : left.id] = true;
    // Had training met no missing value here, they would follow the heavier child.
    const bool is_sure =
        parts_missing || (missing_right != unseen_right && left.weight != right.weight);
    tree_.met_missing[missing_right ? right.id : left.id] = is_sure;
  }

  void list_levels() {
    tree_.level_start.assign(tree_.parent.size() + 1, 0);
    if (packed_.header().tests == Tests::thresholds) return;
    for (std::size_t id = 1; id < tree_.parent.size(); ++id) {
      const auto parent = static_cast<std::size_t>(tree_.parent[id]);
      const ColumnInfo column = forest_.columns()[tree_.feature[parent]];
      if (column.kind == ColumnKind::nominal && !tree_.takes_unseen[id]) {
        const LevelSet set = packed_.level_set(packed_.node(positions_[parent]));
        append_listed(set, column.n_levels, id == parent + 1, tree_.levels);
      }
      tree_.level_start[id + 1] = static_cast<int64_t>(tree_.levels.size());
    }
  }

  const Forest& forest_;
  const PackedTree& packed_;
  GainRule rule_;
  TreeArrays tree_;
  std::vector<uint32_t> positions_;
};

}  // namespace

TreeArrays unpack(const Forest& forest, std::size_t tree, GainRule rule) {
  return Unpacker(forest, forest.trees().at(tree), rule).run();
}

void add_gains(const Forest& forest, std::size_t tree, GainRule rule, double* gains) {
  fold_upward(
      forest.trees().at(tree), [](const Summary&) {},
      [&](const PackedNode& node, const Summary& both, const Summary& left, const Summary& right) {
        gains[node.column] += weighted_gain(rule, forest.width(), both, left, right);
      });
}

std::vector<int32_t> number_leaves(const PackedTree& tree, const int32_t* leaf_ids) {
  std::vector<int32_t> numbers(tree.header().n_nodes);
  int32_t id = 0;
  tree.for_each_node([&](const PackedNode& node) {
    numbers[node.position] = leaf_ids && node.is_leaf() ? *leaf_ids++ : id;
    ++id;
  });
  return numbers;
}

}  // namespace hornbeam
