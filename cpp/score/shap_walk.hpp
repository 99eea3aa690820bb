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
  ShapWalk(const Job& job, const Forest& forest, const TableView& table)
      : job_(job),
        forest_(forest),
        places_(explained_places(forest)),
        n_places_(places_.end - places_.begin),
        rows_(forest.plan(), table),
        latest_(forest.n_columns(), &untested_),
        topmost_(n_places_, 0),
        ones_(kMostPoints * kRows, 1.0),
        zeros_(kMostPoints * kRows, 0.0) {
    untested_.share = 1;
    std::fill_n(untested_.taken, kRows, 1.0);
    keys_.room(forest.n_columns() * 2 * kRows);
    credits_.room(forest.n_columns() * n_places_ * kLanes);
  }

  void add(Span rows, Span trees, double* out) override {
    stage(rows);
    for (std::size_t tree = trees.begin; tree < trees.end; ++tree) explain(forest_.trees()[tree]);
    for (const uint32_t column : forest_.plan().read) {
      for (std::size_t place = 0; place < n_places_; ++place) {
        const double* lanes = credits(column) + place * kLanes;
        double* cell = out + std::size_t{column} * forest_.width() + places_.begin + place;
        for (std::size_t lane = 0; lane < rows_.n_rows() * kPoints; ++lane) {
          cell[lane / kPoints * forest_.n_columns() * forest_.width()] += lanes[lane];
        }
      }
    }
  }

 private:
  static constexpr int kPointsAtOnce = 8;
  static constexpr int kLanes = std::max(kRows, kPointsAtOnce), kPoints = kLanes / kRows;
  // More points are taken in further walks, which bounds the memory of a very deep tree.
  static constexpr std::size_t kMostPoints = 32;
  using Vector = Doubles<kLanes>;
  using Rows = Doubles<kRows>;

  // The branches on one column from the root to here.
  struct Branches {
    double share;         // of the training weight
    double taken[kRows];  // 1 for the rows that follow them all
  };

  // A split on the path to the current node.
  struct Frame {
    Branches left, right;
    double pull[kRows];
    const Branches* above;
    const double* reach;
    double* curves;
    uint32_t column, right_child;
    uint32_t left_means, right_means;  // where they begin in `means_`; 0 until they do
  };

  // A curve holds a value for each point and row. These are a frame's, and the last has no rows.
  enum Curve { kLeftChance, kLeftReach, kRightReach, kSlope, kCurves };

  // A subtree leaves a mean on the stack for each place at which one of its leaves is not zero, so
  // that many classes cost little where few are present. The stack begins at 1.
  struct Mean {
    uint32_t place, below;  // `below` is the next mean down the stack with the same place, or 0
  };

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

  void explain(const PackedTree& tree) {
    survey_.survey(tree, forest_.plan());
    const std::size_t n_points = (survey_.most_columns() + 1) / 2, depth = survey_.depth();
    const Quadrature& rule = rules_.try_emplace(n_points, n_points, kPointsAtOnce).first->second;
    for (std::size_t first = 0; first < n_points; first += kMostPoints) {
      job_.stop_if_cancelled();
      points_ = &rule.points[first];
      weights_ = &rule.weights[first];
      n_points_ = std::min(n_points - first, kMostPoints);
      curve_size_ = (n_points_ + kPoints - 1) / kPoints * kLanes;
      Frame* frames = frames_.room(depth);
      double* curves = curves_.room(depth * kCurves * curve_size_);
      for (std::size_t i = 0; i < depth; ++i) frames[i].curves = curves + i * kCurves * curve_size_;
      if (n_places_ == 1) {
        kRows == 1 && curve_size_ == kLanes ? walk<true, kLanes>(tree) : walk<true, 0>(tree);
      } else {
        walk<false, 0>(tree);
      }
    }
  }

  // kSize is the size of a curve where that is known, which spares the loops of a lone row.
  template <bool kOnePlace, std::size_t kSize>
  void walk(const PackedTree tree) {
    const std::size_t size = kSize ? kSize : curve_size_;
    Frame *const root = frames_.data(), *next = root;
    const double* reach = ones_.data();
    uint32_t position = 0, top = 1;
    make_room(survey_.depth() + 2);
    while (true) {
      PackedNode node = tree.node(position);
      for (; !node.is_leaf(); node = tree.node(static_cast<uint32_t>(node.left)), ++next) {
        next->left_means = top;
        open(*next, tree, node, reach, size);
        reach = next->curves + kLeftReach * size;
      }
      top = push_leaf<kOnePlace>(tree, node.entry(), top, size);
      while (next[-1].right_means != 0) {
        top = close<kOnePlace>(*--next, top, size);
        if (next == root) {
          for (uint32_t i = 1; !kOnePlace && i < top; ++i) topmost_[means_[i].place] = 0;
          return;
        }
      }
      Frame& frame = next[-1];
      frame.right_means = top;
      latest_[frame.column] = &frame.right;
      reach = frame.curves + kRightReach * size;
      position = frame.right_child;
    }
  }

  // 1 for the rows that go left, and 0 for the others.
  HORNBEAM_INLINE Rows goes_left(const PackedTree& tree, const PackedNode& split) const {
    if (split.test == Tests::thresholds && !rows_.has_unseen_ordinal()) {
      const auto values = Keys<kRows>::load(keys(split.column, tree.sends_missing_right(split)));
      const auto ties = Keys<kRows>::if_equal(values, split.key, 1, 0);
      uint32_t any_tie = 0;
      for (int row = 0; row < kRows; ++row) any_tie |= ties[row];
      if (!any_tie) return to_doubles(Keys<kRows>::if_less(values, split.key, 1, 0));
    }
    uint32_t left[kRows] = {};
    for (std::size_t row = 0; row < rows_.n_rows(); ++row) {
      left[row] = !rows_.goes_right(row, tree, split);
    }
    return to_doubles(Keys<kRows>::load(left));
  }

  HORNBEAM_INLINE void open(Frame& frame, const PackedTree& tree, const PackedNode& split,
                            const double* reach, std::size_t size) {
    const Branches& above = *latest_[split.column];
    const double share = above.share, left_share = survey_.left_share(split);
    const Rows taken = Rows::load(above.taken), taken_left = taken * goes_left(tree, split);
    (taken_left - taken * left_share).store(frame.pull);
    taken_left.store(frame.left.taken);
    (taken - taken_left).store(frame.right.taken);
    frame.left.share = share * left_share;
    frame.right.share = share * (1 - left_share);
    frame.above = &above;
    frame.reach = reach;
    frame.column = split.column;
    frame.right_child = static_cast<uint32_t>(split.left + 1);
    frame.right_means = 0;
    latest_[split.column] = &frame.left;

    double* const curves = frame.curves;
    alignas(64) double known[kMostPoints];
    for (std::size_t i = 0; i < size / kRows; i += kPointsAtOnce) {
      using Points = Doubles<kPointsAtOnce>;
      const Points t = Points::load(points_ + i), inverse = Points(1) / (t * (1 - share) + share);
      (t * inverse).store(known + i);
      (Points::load(weights_ + i) * share * (inverse * inverse)).store(curves + kSlope * size + i);
    }
    const Vector pull = of_rows(frame.pull);
    for (std::size_t i = 0; i < size; i += kLanes) {
      const Vector chance = pull * of_points(known + i / kRows) + left_share;
      const Vector here = Vector::load(reach + i), left = here * chance;
      chance.store(curves + kLeftChance * size + i);
      left.store(curves + kLeftReach * size + i);
      (here - left).store(curves + kRightReach * size + i);
    }
  }

  // These two return the new top of the stack of means.
  template <bool kOnePlace>
  HORNBEAM_INLINE uint32_t push_leaf(const PackedTree& tree, uint32_t entry, uint32_t top,
                                     std::size_t size) {
    if constexpr (kOnePlace) {
      fill(mean_curve(top, size), tree.value(entry, static_cast<uint32_t>(places_.begin)), size);
      return top + 1;
    } else {
      make_room(top + n_places_);
      uint32_t end = top;
      tree.for_each_value(entry, [&](uint32_t place, double value) {
        means_[end] = {place, topmost_[place]};
        fill(mean_curve(end, size), value, size);
        topmost_[place] = end++;
      });
      return end;
    }
  }

  template <bool kOnePlace>
  HORNBEAM_INLINE uint32_t close(const Frame& frame, uint32_t top, std::size_t size) {
    latest_[frame.column] = frame.above;
    const uint32_t left_begin = frame.left_means, right_begin = frame.right_means;
    if constexpr (kOnePlace) {
      double* left = mean_curve(left_begin, size);
      merge(frame, 0, left, left + size, left, size);
      return right_begin;
    } else {
      for (uint32_t i = left_begin; i < right_begin; ++i) {
        const uint32_t place = means_[i].place, twin = std::exchange(topmost_[place], i);
        const double* right = twin == i ? zeros_.data() : mean_curve(twin, size);
        merge(frame, place, mean_curve(i, size), right, mean_curve(i, size), size);
      }
      uint32_t end = right_begin;
      for (uint32_t i = right_begin; i < top; ++i) {
        const Mean mean = means_[i];
        if (mean.below >= left_begin) continue;
        merge(frame, mean.place, zeros_.data(), mean_curve(i, size), mean_curve(end, size), size);
        means_[end] = mean;
        topmost_[mean.place] = end++;
      }
      return end;
    }
  }

  // Makes a split's mean from those of its children, and credits its column.
  HORNBEAM_INLINE void merge(const Frame& frame, uint32_t place, const double* left,
                             const double* right, double* mean, std::size_t size) const {
    const double *reach = frame.reach, *chance = frame.curves + kLeftChance * size;
    const double* slope = frame.curves + kSlope * size;
    Vector credit(0);
    for (std::size_t i = 0; i < size; i += kLanes) {
      const Vector base = Vector::load(right + i), difference = Vector::load(left + i) - base;
      credit = credit + Vector::load(reach + i) * of_points(slope + i / kRows) * difference;
      (base + Vector::load(chance + i) * difference).store(mean + i);
    }
    (credit * of_rows(frame.pull)).add_to(credits(frame.column) + std::size_t{place} * kLanes);
  }

  static HORNBEAM_INLINE void fill(double* curve, double value, std::size_t size) {
    for (std::size_t i = 0; i < size; i += kLanes) Vector(value).store(curve + i);
  }

  double* mean_curve(uint32_t index, std::size_t size) const { return &mean_curves_[index * size]; }

  void make_room(std::size_t n_means) {
    if (n_means <= means_.size()) return;
    const std::size_t kept = means_.size() * kMostPoints * kRows;
    means_.resize(2 * n_means);
    Scratch<double> larger;
    std::copy_n(mean_curves_.data(), kept, larger.room(means_.size() * kMostPoints * kRows));
    mean_curves_ = std::move(larger);
  }

  const Job& job_;
  const Forest& forest_;
  const Span places_;
  const std::size_t n_places_;
  StagedRows rows_;
  Scratch<uint32_t> keys_;   // columns × where missing values go × rows
  Scratch<double> credits_;  // columns × places × lanes

  TreeSurvey survey_;
  std::map<std::size_t, Quadrature> rules_;
  const double *points_ = nullptr, *weights_ = nullptr;
  std::size_t n_points_ = 0, curve_size_ = 0;

  Branches untested_;
  std::vector<const Branches*> latest_;  // by column
  Scratch<Frame> frames_;
  Scratch<double> curves_, mean_curves_;
  std::vector<Mean> means_;
  std::vector<uint32_t> topmost_;  // by place: its highest mean on the stack, or 0
  const std::vector<double> ones_, zeros_;
};

}  // namespace hornbeam::HORNBEAM_TARGET
