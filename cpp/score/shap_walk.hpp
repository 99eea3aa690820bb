// SHAP values by one walk over each tree, in time proportional to its leaves times its depth.
//
// Let each column be known with chance t. A split on a known column sends the row its own way, and
// one on an unknown column sends it each way by the shares of the training weight. A column's
// Shapley value is the integral, over t from 0 to 1, of what knowing it adds to the expected
// prediction. That is a polynomial of degree less than the number of distinct columns on a path, so
// quadrature gives the integral exactly. Nothing is ever divided out of a polynomial, and all the
// terms are probabilities, so depth costs no accuracy.
//
// At a split let w be the product of the shares of the branches above that test the same column,
// and let p be the share that goes left here. If the row has taken all those branches, the column
// is known with chance t / f, where f = t + (1 - t) w. So, at each t:
//
//   pull   = (1 if the row goes left, else 0) - p;  or 0 if it has strayed from those branches
//   left   = p + pull × t / f                       the chance of going left
//   mean   = mean of the right child + left × (mean of the left child - mean of the right child)
//   credit = chance of reaching the split × pull × w / f² × that difference of means
//
// Chances are carried down and means up. A multiway node is packed as a chain of tests on one
// column, which has the same values.
//
// Include between begin_target.hpp and end_target.hpp.
#pragma once

#include "simd/lanes.hpp"

namespace hornbeam::HORNBEAM_TARGET {

// Works on vectors whose lanes are kRows rows at one point or, for a single row, several points.
template <int kRows>
class ShapWalk final : public ShapKernel {
 public:
  ShapWalk(const Job& job, const Forest& forest, const ShapPlan& plan, const TableView& table)
      : job_(job),
        forest_(forest),
        plan_(plan),
        places_(explained_places(forest)),
        n_places_(places_.end - places_.begin),
        rows_(forest.plan(), table),
        latest_(forest.n_columns(), &untested_) {
    untested_.share = 1;
    std::fill_n(untested_.taken, kRows, 1.0);
    std::fill_n(ones_, kMostPoints * kRows, 1.0);
    keys_.room(forest.n_columns() * 2 * kRows);
    credits_.room(forest.n_columns() * n_places_ * kLanes);
  }

  void add(Span rows, Span trees, double* out) override {
    stage(rows);
    for (std::size_t tree = trees.begin; tree < trees.end; ++tree) {
      explain(forest_.trees()[tree], plan_.trees[tree]);
    }
    const std::size_t width = forest_.width(), row_size = forest_.n_columns() * width;
    for (const uint32_t column : forest_.plan().read) {
      const double* lanes = credits(column);
      for (std::size_t place = places_.begin; place < places_.end; ++place, lanes += kLanes) {
        for (std::size_t row = 0; row < rows.end - rows.begin; ++row) {
          const double* points = lanes + row * kPoints;
          double& sum = out[row * row_size + column * width + place];
          sum = std::accumulate(points, points + kPoints, sum);
        }
      }
    }
  }

 private:
  static constexpr int kLanes = std::max(kRows, kPointsAtOnce), kPoints = kLanes / kRows;
  // More points or places are taken in further walks, which bounds the memory of a deep tree.
  static constexpr std::size_t kMostPoints = 32, kMostPlaces = 64;
  using Vector = Doubles<kLanes>;
  using Rows = Doubles<kRows>;

  // The share of the points and places that one walk takes.
  struct Pass {
    const double *points, *weights;
    std::size_t size;  // of a curve, which holds a value for each point and row
    std::size_t first_place, n_places;
  };

  // The branches on one column from the root to here.
  struct Branches {
    double taken[kRows];  // 1 for the rows that follow them all
    double share;         // of the training weight
  };

  // A split on the path to the current node.
  struct Frame {
    double pull[kRows];
    Branches left, right;
    const Branches* above;
    const double* reach;
    double* curves;
    uint64_t left_places;
    uint32_t column, right_child;  // the second is 0 once the walk has gone there
  };

  // The curves of a frame. The slope is the same for all rows, and is held once.
  enum Curve { kLeftChance, kLeftReach, kRightReach, kSlope, kCurves };

  static HORNBEAM_INLINE Vector of_points(const double* values) {
    return kPoints == 1 ? Vector(*values) : Vector::load(values);
  }
  static HORNBEAM_INLINE Vector of_rows(const double* values) {
    return kRows == 1 ? Vector(*values) : Vector::load(values);
  }
  double* credits(uint32_t column) const { return &credits_[column * n_places_ * kLanes]; }
  uint32_t* keys(uint32_t column, bool missing_right) const {
    return &keys_[(std::size_t{column} * 2 + missing_right) * kRows];
  }

  // Turns the keys of the rows on their side, so that a split reads them as one vector.
  void stage(Span rows) {
    rows_.stage(rows.begin, rows.end - rows.begin);
    for (const uint32_t column : forest_.plan().read) {
      std::fill_n(credits(column), n_places_ * kLanes, 0.0);
      for (std::size_t lane = 0; lane < kRows; ++lane) {
        const std::size_t row = std::min(lane, rows_.n_rows() - 1);
        keys(column, false)[lane] = rows_.key(row, column, false);
        keys(column, true)[lane] = rows_.key(row, column, true);
      }
    }
  }

  void explain(const PackedTree& tree, const TreePlan& plan) {
    const Quadrature& rule = plan_.rules.at(plan.n_points);
    for (std::size_t point = 0; point < plan.n_points; point += kMostPoints) {
      const std::size_t n_points = std::min(plan.n_points - point, kMostPoints);
      const std::size_t size = (n_points + kPoints - 1) / kPoints * kLanes;
      Frame* frames = frames_.room(plan.depth);
      double* curves = curves_.room(plan.depth * kCurves * size);
      for (std::size_t i = 0; i < plan.depth; ++i) frames[i].curves = curves + i * kCurves * size;

      for (std::size_t place = 0; place < n_places_; place += kMostPlaces) {
        job_.stop_if_cancelled();
        const Pass pass{&rule.points[point], &rule.weights[point], size, place,
                        std::min(n_places_ - place, kMostPlaces)};
        means_.room((plan.depth + 1) * pass.n_places * size);
        n_places_ == 1 ? start<true>(tree, plan, pass) : start<false>(tree, plan, pass);
      }
    }
  }

  // A lone row seldom needs more than one vector a curve, and is then spared the loops.
  template <bool kOnePlace>
  void start(const PackedTree& tree, const TreePlan& plan, const Pass& pass) {
    if (kRows == 1 && pass.size == kLanes) return walk<kOnePlace, kRows == 1>(tree, plan, pass);
    walk<kOnePlace, false>(tree, plan, pass);
  }

  // Each finished subtree leaves its means on a stack, a curve for each place. A bit marks the
  // places at which any of its leaves is not zero, so many classes cost little where few are met.
  template <bool kOnePlace, bool kOneVector>
  void walk(const PackedTree tree, const TreePlan& plan, Pass pass) {
    if (kOneVector) pass.size = kLanes;
    if (kOnePlace) pass.n_places = 1;
    const std::size_t stride = pass.n_places * pass.size;
    const double *left_shares = plan.left_shares.data(), *reach = ones_;
    double* means = means_.data();
    Frame *const root = frames_.data(), *next = root;
    for (uint32_t position = 0;; means += stride) {
      PackedNode node = tree.node(position);
      for (; !node.is_leaf(); node = tree.node(static_cast<uint32_t>(node.left)), ++next) {
        open(*next, goes_left(tree, node), node, left_shares[node.left / 2], reach, pass);
        reach = next->curves + kLeftReach * pass.size;
      }
      uint64_t places = put_leaf<kOnePlace>(tree, node.entry(), means, pass);
      while (next[-1].right_child == 0) {
        means -= stride;
        places = close<kOnePlace>(*--next, means, means + stride, places, pass);
        if (next == root) return;
      }
      Frame& frame = next[-1];
      frame.left_places = places;
      latest_[frame.column] = &frame.right;
      reach = frame.curves + kRightReach * pass.size;
      position = std::exchange(frame.right_child, 0);
    }
  }

  // 1 for the rows that go left, and 0 for the others.
  HORNBEAM_INLINE Rows goes_left(const PackedTree& tree, const PackedNode& split) const {
    if (split.test == Tests::thresholds && !rows_.has_unseen_ordinal()) {
      const auto values = Keys<kRows>::load(keys(split.column, tree.sends_missing_right(split)));
      uint32_t ties[kRows];
      constexpr uint32_t kNoTies[kRows] = {};
      Keys<kRows>::if_equal(values, split.key, 1, 0).store(ties);
      if (std::memcmp(ties, kNoTies, sizeof ties) == 0) {
        return to_doubles(Keys<kRows>::if_less(values, split.key, 1, 0));
      }
    }
    uint32_t left[kRows] = {};
    for (std::size_t row = 0; row < (kRows == 1 ? 1 : rows_.n_rows()); ++row) {
      left[row] = !rows_.goes_right(row, tree, split);
    }
    return to_doubles(Keys<kRows>::load(left));
  }

  HORNBEAM_INLINE void open(Frame& frame, const Rows& goes_left, const PackedNode& split,
                            double left_share, const double* reach, const Pass& pass) {
    const Branches& above = *latest_[split.column];
    const double share = above.share;
    const Rows taken = Rows::load(above.taken), taken_left = taken * goes_left;
    (taken_left - taken * left_share).store(frame.pull);
    taken_left.store(frame.left.taken);
    (taken - taken_left).store(frame.right.taken);
    frame.left.share = share * left_share;
    frame.right.share = share * (1 - left_share);
    frame.above = &above;
    frame.reach = reach;
    frame.column = split.column;
    frame.right_child = static_cast<uint32_t>(split.left + 1);
    latest_[split.column] = &frame.left;

    const Vector pull = of_rows(frame.pull);
    const std::size_t size = pass.size;
    double* const curves = frame.curves;
    alignas(64) double known[kMostPoints];
    for (std::size_t i = 0; i < size / kRows; i += kPointsAtOnce) {
      using Points = Doubles<kPointsAtOnce>;
      const Points t = Points::load(pass.points + i),
                   inverse = Points(1) / (t * (1 - share) + share);
      const Points slope = Points::load(pass.weights + i) * share * (inverse * inverse);
      (t * inverse).store(known + i);
      slope.store(curves + kSlope * size + i);
    }
    for (std::size_t i = 0; i < size; i += kLanes) {
      const Vector chance = pull * of_points(known + i / kRows) + left_share;
      const Vector here = Vector::load(reach + i), left = here * chance;
      chance.store(curves + kLeftChance * size + i);
      left.store(curves + kLeftReach * size + i);
      (here - left).store(curves + kRightReach * size + i);
    }
  }

  // These two return the places of the means that they write.
  template <bool kOnePlace>
  HORNBEAM_INLINE uint64_t put_leaf(const PackedTree& tree, uint32_t entry, double* means,
                                    const Pass& pass) const {
    if constexpr (kOnePlace) {
      fill(means, tree.value(entry, static_cast<uint32_t>(places_.begin)), pass.size);
      return 1;
    } else {
      uint64_t places = 0;
      tree.for_each_value(entry, [&](uint32_t place, double value) {
        const std::size_t bit = place - pass.first_place;
        if (bit >= pass.n_places) return;
        fill(means + bit * pass.size, value, pass.size);
        places |= uint64_t{1} << bit;
      });
      return places;
    }
  }

  // Makes a split's means from those of its children, over the left's, and credits its column.
  template <bool kOnePlace>
  HORNBEAM_INLINE uint64_t close(const Frame& frame, double* left_means, const double* right_means,
                                 uint64_t right_places, const Pass& pass) {
    latest_[frame.column] = frame.above;
    const std::size_t size = pass.size;
    const double *reach = frame.reach, *chance = frame.curves + kLeftChance * size;
    const double* slope = frame.curves + kSlope * size;
    const Vector pull = of_rows(frame.pull);
    double* column_credits = credits(frame.column) + pass.first_place * kLanes;

    const uint64_t left_places = kOnePlace ? 1 : frame.left_places;
    const uint64_t places = kOnePlace ? 1 : left_places | right_places;
    for (uint64_t pending = places; pending != 0; pending &= pending - 1) {
      const std::size_t place = lowest_bit(pending);
      double* mean = left_means + place * size;
      const double* left = or_zeros(mean, left_places >> place & 1);
      const double* right =
          or_zeros(right_means + place * size, kOnePlace || right_places >> place & 1);
      Vector credit(0);
      for (std::size_t i = 0; i < size; i += kLanes) {
        const Vector base = Vector::load(right + i), difference = Vector::load(left + i) - base;
        credit = credit + Vector::load(reach + i) * of_points(slope + i / kRows) * difference;
        (base + Vector::load(chance + i) * difference).store(mean + i);
      }
      (credit * pull).add_to(column_credits + place * kLanes);
    }
    return places;
  }

  // An index in place of a branch, which could not be foreseen.
  HORNBEAM_INLINE const double* or_zeros(const double* curve, bool is_written) const {
    const double* const choices[] = {zeros_, curve};
    return choices[is_written];
  }

  static HORNBEAM_INLINE void fill(double* curve, double value, std::size_t size) {
    for (std::size_t i = 0; i < size; i += kLanes) Vector(value).store(curve + i);
  }

  const Job& job_;
  const Forest& forest_;
  const ShapPlan& plan_;
  const Span places_;
  const std::size_t n_places_;
  StagedRows rows_;
  Scratch<uint32_t> keys_;   // columns × where missing values go × rows
  Scratch<double> credits_;  // columns × places × lanes

  Branches untested_;
  std::vector<const Branches*> latest_;  // by column
  Scratch<Frame> frames_;
  Scratch<double> curves_, means_;
  alignas(64) double ones_[kMostPoints * kRows], zeros_[kMostPoints * kRows] = {};
};

}  // namespace hornbeam::HORNBEAM_TARGET
