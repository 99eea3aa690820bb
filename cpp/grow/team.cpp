#include "grow/team.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "grow/finish.hpp"

namespace hornbeam {

namespace {

// Less work than this, in rows × columns, is not worth waking the other threads for.
constexpr std::size_t kLeastSharedCells = 1 << 14;
// The top of a tree ends where nodes hold this share of the rows.
constexpr uint32_t kSubtreeShare = 32;
// The nodes below this many rows are still in the cache when they are packed.
constexpr uint32_t kMostPieceRows = 256;

// A run of one bud's columns, and what its search found.
struct Part {
  std::size_t bud;
  const uint32_t* columns;
  uint32_t n_columns;
  Split split = {};
  std::vector<uint32_t> constants = {};
};

// Whole blocks of lanes, unless that would leave most threads idle. Each part opens the node anew,
// so a wide table takes several blocks at a time.
uint32_t columns_per_part(uint32_t n_columns) {
  constexpr uint32_t kMostParts = 32;
  if (n_columns <= 2 * kMostLanes) return kFewLanes;
  return kMostLanes * (1 + n_columns / (kMostParts * kMostLanes));
}

std::size_t count_rows(const std::vector<Bud>& buds) {
  std::size_t total = 0;
  for (const Bud& bud : buds) total += bud.count;
  return total;
}

// Drops the last 20 bits, which rounding could have changed, so that equal gains tie.
double rounded(double gain) {
  const double spread = gain * (0x1p20 + 1);
  return spread - (spread - gain);
}

}  // namespace

Team::Team(const Problem& problem, Job& job, int size) : problem_(problem), job_(job) {
  for (int i = 0; i < size; ++i) growers_.emplace_back(problem, job);
}

void Team::grow(TreeRows& rows, uint64_t seed, GrownTree& tree) {
  const Bud root = begin_tree(rows, seed);
  tree.reset(rows.count);
  if (problem_.options.is_best_first()) return grow_best_first(root, tree);
  grow_top_then_subtrees(root, tree);
}

void Team::grow_alone(TreeRows& rows, uint64_t seed, GrownTree& tree) {
  const Bud root = begin_tree(rows, seed);
  tree.reset(rows.count);
  if (problem_.options.is_best_first()) return grow_best_first(root, tree);
  growers_[0].grow(root, tree);
}

void Team::grow_packed(TreeRows& rows, uint64_t seed, GrownTree& piece, TreePacker& packer) {
  if (problem_.options.is_best_first()) {
    grow_alone(rows, seed, piece);
    return pack_subtree(piece, problem_, rows.weight_unit, packer);
  }
  Grower& grower = growers_[0];
  for (std::vector<Bud> buds{begin_tree(rows, seed)}; !buds.empty();) {
    piece.reset(kMostPieceRows);
    buds.back().id = 0;
    const bool is_whole = buds.back().count <= kMostPieceRows;
    const std::size_t n_others = buds.size() - 1;
    do grower.grow_last(buds, piece);
    while (is_whole && buds.size() > n_others);
    if (buds.size() == n_others) {
      pack_subtree(piece, problem_, rows.weight_unit, packer);
      continue;
    }
    // A split must know its heavier child. The left one is next, so examining it is no loss.
    grower.examine(buds.back());
    piece.nodes[1].weight = grower.examined_weight();
    piece.nodes[2].weight = piece.nodes[0].weight - piece.nodes[1].weight;
    pack_root_split(piece, problem_, packer);
  }
}

Bud Team::begin_tree(TreeRows& rows, uint64_t seed) {
  Bud root;
  for (Grower& grower : growers_) root = grower.begin_tree(rows, seed);
  return root;
}

bool Team::is_worth_sharing(std::size_t n_rows) const {
  return n_rows * problem_.table.n_columns() >= kLeastSharedCells;
}

// Runs task(i, grower, thread) for each i, on all threads if this many rows are worth it.
template <class Task>
void Team::share(std::size_t n_tasks, std::size_t n_rows, Task&& task) {
  if (growers_.size() > 1 && is_worth_sharing(n_rows)) {
    job_.for_each(n_tasks, [&](std::size_t i, int thread) { task(i, growers_[thread], thread); });
  } else {
    for (std::size_t i = 0; i < n_tasks; ++i) task(i, growers_[0], 0);
  }
}

// Describes the buds in `tree`, and returns the split of each, if it has one. A large bud's columns
// are searched in parts. These do not depend on the number of threads, so nor does the result.
std::vector<Split> Team::find_splits(std::vector<Bud>& buds, GrownTree& tree) {
  std::vector<Split> splits(buds.size());
  std::vector<std::vector<uint32_t>> columns(buds.size());
  std::vector<double> noises(buds.size());
  std::mutex tree_lock;
  share(buds.size(), count_rows(buds), [&](std::size_t b, Grower& grower, int) {
    Bud& bud = buds[b];
    const bool may_split = grower.examine(bud);
    {
      const std::lock_guard<std::mutex> guard(tree_lock);
      grower.describe(bud, tree);
    }
    if (!may_split) return;
    if (is_worth_sharing(bud.count) && problem_.table.n_columns() > kFewLanes &&
        grower.tries_columns_apart(bud)) {
      bud.columns.list(columns[b]);
      noises[b] = grower.begin_search(bud).noise();
    } else if (const Split* split = grower.find_split(bud)) {
      splits[b] = *split;
    }
  });

  std::vector<Part> parts;
  for (std::size_t b = 0; b < buds.size(); ++b) {
    const auto count = static_cast<uint32_t>(columns[b].size());
    for (uint32_t first = 0, step = columns_per_part(count); first < count; first += step) {
      parts.push_back({b, &columns[b][first], std::min(step, count - first)});
    }
  }
  share(parts.size(), count_rows(buds), [&](std::size_t p, Grower& grower, int) {
    Part& part = parts[p];
    grower.begin_search(buds[part.bud]);
    grower.search(buds[part.bud], part.columns, part.n_columns);
    part.constants = grower.constants();
    if (const Split* split = grower.accepted_split(buds[part.bud])) part.split = *split;
  });
  for (std::size_t p = 0; p < parts.size();) {
    const std::size_t b = parts[p].bud;
    BestSplit best;
    best.reset(noises[b], problem_.options.in_ensemble, buds[b].seed);
    for (; p < parts.size() && parts[p].bud == b; ++p) {
      best.offer(parts[p].split);
      buds[b].columns.remove(parts[p].constants);
    }
    splits[b] = best.split();
  }
  return splits;
}

void Team::grow_best_first(const Bud& root, GrownTree& tree) {
  // By falling gain, then by age.
  std::map<std::pair<double, uint32_t>, std::pair<Bud, Split>> waiting;
  std::vector<Bud> fresh{root};
  for (uint32_t spare_leaves = problem_.options.max_leaf_nodes - 1;;) {
    if (spare_leaves == 0) {
      for (const Bud& bud : fresh) {
        growers_[0].examine(bud);
        growers_[0].describe(bud, tree);
      }
      return;
    }
    std::vector<Split> splits = find_splits(fresh, tree);
    for (std::size_t b = 0; b < fresh.size(); ++b) {
      if (!splits[b].exists()) continue;
      const std::pair priority(-rounded(splits[b].gain), fresh[b].id);
      waiting.try_emplace(priority, std::move(fresh[b]), std::move(splits[b]));
    }
    fresh.clear();
    if (waiting.empty()) return;
    auto next = waiting.extract(waiting.begin());
    auto& [bud, split] = next.mapped();
    if (split.n_branches - 1 > spare_leaves) {
      // Look again; columns with too many levels then split in two.
      bud.max_branches = spare_leaves + 1;
      fresh.push_back(bud);
      continue;
    }
    spare_leaves -= split.n_branches - 1;
    growers_[0].divide(bud, split);
    fresh.push_back(bud);
    growers_[0].attach(split, tree, fresh);
  }
}

// Near the root there are too few nodes to go round, so threads share their columns, level by
// level. Below, each takes whole subtrees, the largest first.
void Team::grow_top_then_subtrees(const Bud& root, GrownTree& tree) {
  const std::size_t least_top_rows = std::max<std::size_t>(
      root.count / kSubtreeShare, kLeastSharedCells / problem_.table.n_columns());
  std::vector<Bud> level, next{root}, small;
  std::mutex tree_lock;
  while (!next.empty()) {
    level.clear();
    for (Bud& bud : next) (bud.count > least_top_rows ? level : small).push_back(std::move(bud));
    next.clear();
    std::vector<Split> splits = find_splits(level, tree);
    share(level.size(), count_rows(level), [&](std::size_t b, Grower& grower, int) {
      if (!splits[b].exists()) return;
      grower.divide(level[b], splits[b]);
      const std::lock_guard<std::mutex> guard(tree_lock);
      next.push_back(level[b]);
      grower.attach(splits[b], tree, next);
    });
  }

  std::sort(small.begin(), small.end(),
            [](const Bud& a, const Bud& b) { return a.count > b.count; });
  std::vector<GrownTree> subtrees(growers_.size());
  share(small.size(), count_rows(small), [&](std::size_t b, Grower& grower, int thread) {
    const uint32_t id = std::exchange(small[b].id, 0);
    GrownTree& subtree = subtrees[thread];
    subtree.reset(small[b].count);
    grower.grow(small[b], subtree);
    const std::lock_guard<std::mutex> guard(tree_lock);
    tree.graft(id, subtree);
  });
}

}  // namespace hornbeam
