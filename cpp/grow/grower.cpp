#include "grow/grower.hpp"

#include <algorithm>
#include <stdexcept>

#include "grow/level_order.hpp"

namespace hornbeam {

namespace {

constexpr uint32_t kLeastRowsToBalance = 100, kLeastRowsToSortColumns = 256;

// Whether two rows may be parted by any column in which they differ, with no gain worked out.
bool any_column_parts_a_pair(const GrowthOptions& options, uint32_t n_columns) {
  const SplitRules& rules = options.rules;
  const bool may_refuse = rules.criterion == Criterion::gain_ratio ||
                          rules.criterion == Criterion::poisson || !rules.monotonic.empty() ||
                          options.min_weight_fraction_leaf != 0;
  const bool needs_gain = options.min_impurity_decrease != 0 || options.is_best_first();
  const bool is_plain_cut = !rules.random_thresholds && !rules.multiway;
  const bool ties_are_simple = options.in_ensemble || options.max_features >= n_columns;
  return !may_refuse && !needs_gain && is_plain_cut && ties_are_simple;
}

}  // namespace

Grower::Grower(const Problem& problem, const Job& job)
    : problem_(problem),
      options_(problem.options),
      reader_(problem.table),
      deck_(problem.table),
      all_columns_(problem.table),
      divider_(reader_),
      pairs_are_simple_(any_column_parts_a_pair(options_, deck_.size())) {
  const SplitRules& rules = options_.rules;
  const SplitterSetup setup{problem.target, rules, problem.key_values, reader_, job};
  splitter_ = HORNBEAM_DISPATCH(make_splitter)(setup);
  if (rules.criterion == Criterion::gain_ratio) {
    splitter_ = with_gain_ratio(std::move(splitter_), setup, tree_size_);
  }
}

Bud Grower::begin_tree(TreeRows& rows, uint64_t seed) {
  if (rows.count == 0) throw std::invalid_argument("No row has a positive weight.");
  rows_ = &rows;
  tree_size_ = {rows.count, rows.weight_unit};
  const double total = rows.weight * (1 - kTieTolerance);
  min_weight_ = options_.min_weight_fraction_leaf * total;
  const double least_decrease = options_.min_impurity_decrease;
  min_gain_ = least_decrease > 0 ? least_decrease / problem_.impurity_unit() * total : -kInfinity;
  if (options_.in_ensemble && !options_.rules.multiway) {
    reader_.open({rows.buffers[0].data(), rows.count});
    constexpr uint64_t kLevelStream = UINT32_MAX;  // the low numbers are the root's children's
    order_levels(reader_, problem_.target, Random(Random::derive(seed, kLevelStream)));
  }
  // The last tree's rows lay at the same addresses, and must not pass for current.
  reader_.open({nullptr, 0});
  return {0, 0, 0, rows.count, seed, -kInfinity, kInfinity, all_columns_};
}

void Grower::grow(const Bud& root, GrownTree& tree) {
  stack_.assign(1, root);
  while (!stack_.empty()) grow_last(stack_, tree);
}

void Grower::grow_last(std::vector<Bud>& buds, GrownTree& tree) {
  Bud& bud = buds.back();
  Split* const split = examine(bud) ? find_split(bud) : nullptr;
  if (!split || problem_.in_detail) describe(bud, tree);
  if (!split) return buds.pop_back();
  tree.nodes[bud.id].weight = weight_;
  divide(bud, *split);
  attach(*split, tree, buds);
}

void Grower::open(NodeRows rows) {
  if (splitter_is_open_ && is_current(rows)) return;
  summary_ = splitter_->open(rows);
  splitter_is_open_ = true;
}

bool Grower::examine(const Bud& bud) {
  // Most leaves of a full regression tree are one row.
  if (bud.count == 1) {
    weight_ = rows_of(bud).samples[0].weight;
    is_pure_ = true;
    return false;
  }
  open(rows_of(bud));
  weight_ = summary_.weight;
  is_pure_ = summary_.is_pure;
  return !is_pure_ && bud.depth < options_.max_depth && bud.count >= options_.min_samples_split &&
         bud.count / 2 >= options_.min_samples_leaf && weight_ >= 2 * min_weight_;
}

void Grower::describe(const Bud& bud, GrownTree& tree) {
  const Target& target = problem_.target;
  const Sample& first = rows_of(bud).samples[0];
  const bool is_monotonic = !options_.rules.monotonic.empty();
  const bool is_one_value = is_pure_ && target.n_outputs == 1 && !is_monotonic;
  GrownNode& node = tree.nodes[bud.id];
  node.weight = weight_;
  node.n_rows = bud.count;
  node.has_one_class = is_one_value && target.has_classes();
  node.value_at = node.has_one_class ? first.label : tree.values.size();
  if (is_one_value) {
    if (!target.has_classes()) tree.values.push_back(target.numbers[first.row] * target.unit);
    return;
  }
  open(rows_of(bud));
  if (problem_.in_detail && !is_pure_) node.impurity = splitter_->impurity();
  tree.values.resize(node.value_at + target.value_size());
  double* const value = &tree.values[node.value_at];
  splitter_->write_value(value);
  if (is_monotonic) clip(value, bud);
  if (!target.has_classes()) {
    for (uint32_t o = 0; o < target.n_outputs; ++o) value[o] *= target.unit;
  }
}

// With classes, the bounds are on the probability of the last.
void Grower::clip(double* value, const Bud& bud) const {
  double& bounded = value[problem_.target.value_size() - 1];
  const double clipped = std::min(std::max(bounded, bud.lowest_value), bud.highest_value);
  if (clipped != bounded && problem_.target.has_classes()) value[0] = 1 - clipped;
  bounded = clipped;
}

Split* Grower::find_split(Bud& bud) {
  begin_search(bud);
  if (is_forced(bud)) {
    if (bud.columns.contains(options_.root_feature)) search(bud, &options_.root_feature, 1);
  } else if (bud.count == 2 && pairs_are_simple_) {
    return split_pair(bud);
  } else if (options_.max_features < deck_.size()) {
    search_drawn_columns(bud);
  } else {
    bud.columns.list(columns_);
    search(bud, columns_.data(), static_cast<uint32_t>(columns_.size()));
  }
  bud.columns.remove(constants_);
  return accepted_split(bud);
}

bool Grower::tries_columns_apart(const Bud& bud) const {
  return !is_forced(bud) && options_.max_features >= deck_.size() &&
         options_.rules.criterion != Criterion::gain_ratio;
}

BestSplit& Grower::begin_search(const Bud& bud) {
  open(rows_of(bud));
  best_.reset(summary_.noise, options_.in_ensemble, bud.seed);
  constants_.clear();
  return best_;
}

NodeLimits Grower::limits_of(const Bud& bud) const {
  NodeLimits limits;
  limits.min_rows = options_.min_samples_leaf;
  limits.min_weight = min_weight_;
  limits.lowest_value = bud.lowest_value;
  limits.highest_value = bud.highest_value;
  limits.max_branches = bud.max_branches;
  limits.is_forced = is_forced(bud);
  limits.seed = bud.seed;
  return limits;
}

void Grower::search(const Bud& bud, const uint32_t* columns, uint32_t count) {
  splitter_->search(columns, count, limits_of(bud), best_, constants_);
}

Split* Grower::accepted_split(const Bud& bud) {
  Split& split = best_.split();
  if (!split.exists() || split.gain < min_gain_) return nullptr;
  // Where no cut gains anything, as is common with medians, taking the lowest would peel off one
  // row at a time, in quadratic time.
  if (split.gain <= summary_.noise && bud.count >= kLeastRowsToBalance) {
    NodeLimits limits = limits_of(bud);
    limits.min_rows = std::max(limits.min_rows, bud.count / 3);
    BestSplit balanced;
    balanced.reset_like(best_);
    splitter_->search(&split.column, 1, limits, balanced, constants_);
    if (balanced.split().exists()) split = balanced.split();
  }
  return &split;
}

// As in scikit-learn, a constant column uses up a draw, but drawing goes on until one varies.
void Grower::search_drawn_columns(const Bud& bud) {
  deck_.shuffle(bud.seed);
  columns_.resize(options_.max_features);
  std::size_t n_searched = 0;
  for (uint32_t n_draws = options_.max_features;
       n_searched == constants_.size() && !deck_.is_empty(); n_draws = 1) {
    const uint32_t* const drawn = deck_.draw(n_draws);
    uint32_t* const live = columns_.data();
    uint32_t count = 0;
    for (uint32_t i = 0; i < n_draws; ++i) {
      live[count] = drawn[i];
      count += bud.columns.contains(drawn[i]);
    }
    // Neighbouring columns share cache lines, so they had better be searched together.
    if (bud.count >= kLeastRowsToSortColumns) std::sort(live, live + count);
    if (count > 0) search(bud, columns_.data(), count);
    n_searched += count;
  }
}

// A third of the splits in a full tree part two rows. All columns in which they differ tie.
Split* Grower::split_pair(const Bud& bud) {
  const bool is_random = options_.in_ensemble;
  is_random ? deck_.shuffle(bud.seed) : bud.columns.list(columns_);
  for (uint32_t i = 0; i < (is_random ? deck_.size() : columns_.size()); ++i) {
    const uint32_t column = is_random ? *deck_.draw(1) : columns_[i];
    if (!bud.columns.contains(column)) continue;
    uint32_t low, high;
    reader_.with_key_at(column, [&](auto key_at) {
      low = std::min(key_at(0), key_at(1));
      high = std::max(key_at(0), key_at(1));
    });
    if (low == high) continue;
    best_.offer(0, column, low == kMissingKey ? high : low);
    if (problem_.table.column(column).info.kind == ColumnKind::nominal) {
      best_.split().levels = {{low, low == kMissingKey}, {high, low != kMissingKey}};
    }
    return &best_.split();
  }
  return nullptr;
}

void Grower::divide(const Bud& bud, Split& split) {
  if (!is_current(rows_of(bud))) {
    reader_.open(rows_of(bud));
    splitter_is_open_ = false;
  }
  divider_.divide(split, children_rows(bud));
  if (options_.rules.direction(split.column) != 0 && split.is_cut()) {
    const Sample* const left = children_rows(bud);
    const uint32_t n_left = divider_.division().counts[0];
    middle_value_ =
        predict(left, n_left, bud) / 2 + predict(left + n_left, bud.count - n_left, bud) / 2;
  }
}

// What a child with these rows would predict, under a monotonic constraint.
double Grower::predict(const Sample* samples, uint32_t count, const Bud& bud) {
  double value[2];
  open({samples, count});
  splitter_->write_value(value);
  clip(value, bud);
  return value[problem_.target.value_size() - 1];
}

void Grower::attach(const Split& split, GrownTree& tree, std::vector<Bud>& buds) {
  if (tree.nodes.size() + split.n_branches > INT32_MAX) {
    throw std::length_error("The tree has too many nodes.");
  }
  const Division& division = divider_.division();
  const auto first_child = static_cast<uint32_t>(tree.nodes.size());
  GrownNode& node = tree.nodes[buds.back().id];
  node.first_child = first_child;
  node.column = split.column;
  node.is_cut = split.is_cut();
  node.met_missing = division.met_missing;
  node.missing_left = split.missing_left;
  node.gap = division.gap;
  if (node.is_cut) {
    node.drawn_threshold = split.drawn_threshold;
  } else {
    node.level_split = tree.level_splits.size();
    tree.level_splits.push_back(
        {tree.levels.size(), static_cast<uint32_t>(split.levels.size()), split.n_branches});
    tree.levels.insert(tree.levels.end(), split.levels.begin(), split.levels.end());
  }
  // Missing values on their own are neither above nor below the rest.
  const int direction =
      node.is_cut && node.gap.exists() ? options_.rules.direction(split.column) : 0;

  // The bud becomes its last child, and the others are copies. The first ends up on top.
  const std::size_t last = buds.size() - 1;
  const uint64_t seed = buds[last].seed;
  const uint32_t depth = buds[last].depth + 1;
  uint32_t end = buds[last].begin + buds[last].count;
  for (uint32_t b = 1; b < split.n_branches; ++b) buds.push_back(buds[last]);
  Bud* child = &buds[last];
  for (uint32_t b = split.n_branches; b-- > 0; ++child) {
    tree.nodes.emplace_back();
    child->id = first_child + b;
    child->depth = depth;
    child->count = division.counts[b];
    child->begin = end -= division.counts[b];
    child->seed = Random::derive(seed, b);
    if (direction == 0) continue;
    const bool is_lower = (b == 0) == (direction > 0);
    (is_lower ? child->highest_value : child->lowest_value) = middle_value_;
  }
}

}  // namespace hornbeam
