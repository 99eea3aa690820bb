#include "score/pack.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "score/tree_packer.hpp"

namespace hornbeam {

namespace {

void check_arrays(const TreeArrays& tree, const std::vector<ColumnInfo>& columns,
                  std::size_t width) {
  const std::size_t n_nodes = tree.parent.size();
  for (const std::size_t size :
       {tree.feature.size(), tree.upper.size(), tree.takes_missing.size(), tree.takes_unseen.size(),
        tree.weight.size(), tree.n_node_samples.size(), tree.level_start.size() - 1,
        tree.value.size() / width}) {
    require_sound(size == n_nodes && n_nodes > 0, "its arrays differ in length");
  }
  require_sound(tree.level_start[0] == 0 &&
                    std::is_sorted(tree.level_start.begin(), tree.level_start.end()) &&
                    tree.level_start.back() <= static_cast<int64_t>(tree.levels.size()),
                "its levels lie outside their array");
  for (std::size_t node = 1; node < n_nodes; ++node) {
    const auto parent = static_cast<std::size_t>(tree.parent[node]);
    require_sound(parent < node, "its nodes are not in preorder");
    const auto column = static_cast<std::size_t>(tree.feature[parent]);
    require_sound(column < columns.size() && columns[column].kind != ColumnKind::ignored,
                  "a split reads a column that does not exist");
    for (int64_t i = tree.level_start[node]; i < tree.level_start[node + 1]; ++i) {
      require_sound(static_cast<uint32_t>(tree.levels[i]) < columns[column].n_levels,
                    "a branch takes a level that does not exist");
    }
  }
}

// A node of many children becomes a balanced tree of tests, each of which halves a run of siblings.
class Lowering {
 public:
  Lowering(const TreeArrays& tree, const std::vector<ColumnInfo>& columns, TreePacker& packer)
      : tree_(tree),
        columns_(columns),
        packer_(packer),
        families_(tree.parent.size() + 1),
        siblings_(tree.parent.size()) {
    const auto n_nodes = static_cast<uint32_t>(tree.parent.size());
    for (uint32_t node = 1; node < n_nodes; ++node) ++families_[tree.parent[node]];
    ++families_[0];  // the root stands first, alone
    std::partial_sum(families_.begin(), families_.end(), families_.begin());
    for (uint32_t node = n_nodes - 1; node > 0; --node) {
      siblings_[--families_[tree.parent[node]]] = node;
    }
  }

  void run(std::size_t width) {
    std::vector<Run> pending{{0, 1}};
    while (!pending.empty()) {
      const Run run = pending.back();
      pending.pop_back();
      const uint32_t node = siblings_[run.begin];
      if (run.end - run.begin > 1) {
        const uint32_t middle = (run.begin + run.end) / 2;
        add_test(tree_.feature[tree_.parent[node]], {run.begin, middle}, {middle, run.end});
        pending.push_back({middle, run.end});
        pending.push_back({run.begin, middle});
      } else if (families_[node] != families_[node + 1]) {
        pending.push_back({families_[node], families_[node + 1]});
      } else {
        packer_.add_leaf(tree_.weight[node], static_cast<uint32_t>(tree_.n_node_samples[node]),
                         &tree_.value[node * width]);
      }
    }
  }

 private:
  struct Run {
    uint32_t begin, end;  // in `siblings_`
  };

  bool any(const std::vector<uint8_t>& flags, Run run) const {
    return std::any_of(siblings_.begin() + run.begin, siblings_.begin() + run.end,
                       [&](uint32_t node) { return flags[node]; });
  }

  void add_test(uint32_t column, Run left, Run right) {
    const bool missing_right = any(tree_.takes_missing, right);
    const bool unseen_right = any(tree_.takes_unseen, right);
    const ColumnInfo info = columns_[column];
    if (info.kind == ColumnKind::nominal) {
      list_levels(unseen_right ? left : right);
      packer_.add_level_set(column, listed_.data(), listed_.size(), !unseen_right, missing_right);
      return;
    }
    const double upper = tree_.upper[siblings_[left.end - 1]];
    require_sound(info.kind == ColumnKind::ordinal ? upper >= 0 : !std::isnan(upper),
                  "a branch has no upper bound");
    if (info.kind == ColumnKind::ordinal) {
      const auto code = static_cast<uint32_t>(std::min<double>(upper, info.n_levels));
      packer_.add_ordinal_cut(column, code, missing_right, unseen_right);
    } else {
      packer_.add_threshold(column, upper, missing_right);
    }
  }

  void list_levels(Run run) {
    listed_.clear();
    for (uint32_t i = run.begin; i < run.end; ++i) {
      listed_.insert(listed_.end(), tree_.levels.begin() + tree_.level_start[siblings_[i]],
                     tree_.levels.begin() + tree_.level_start[siblings_[i] + 1]);
    }
    std::sort(listed_.begin(), listed_.end());
    listed_.erase(std::unique(listed_.begin(), listed_.end()), listed_.end());
  }

  const TreeArrays& tree_;
  const std::vector<ColumnInfo>& columns_;
  TreePacker& packer_;
  std::vector<uint32_t> families_;  // node i's children start at siblings_[families_[i]]
  std::vector<uint32_t> siblings_;
  std::vector<int32_t> listed_;
};

}  // namespace

std::vector<uint8_t> pack(const TreeArrays& tree, const std::vector<ColumnInfo>& columns,
                          uint32_t n_outputs, uint32_t n_classes) {
  const std::size_t width = std::size_t{n_outputs} * std::max(n_classes, 1u);
  require_sound(width > 0, "it has no output");
  check_arrays(tree, columns, width);
  TreePacker packer(columns, n_outputs, n_classes);
  Lowering(tree, columns, packer).run(width);
  return packer.finish();
}

}  // namespace hornbeam
