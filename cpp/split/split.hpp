// The vocabulary of the split search.
//
//   key       a value's rank in its column (data/ranked_table.hpp)
//   position  a row's index within its node
//   boundary  the place between two neighbouring keys in a node: a candidate split
//   lane      one of the columns that are searched at once, side by side in a vector
//   cells     the few sums in which a criterion describes some rows (criteria/loss.hpp)
//   gain      the fall in weight × impurity that a split brings
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "data/numbers.hpp"
#include "data/random.hpp"

namespace hornbeam {

// Gains and weights closer than this, relatively, are equal. Otherwise rounding would settle ties,
// and rescaling the target or the weights would change the tree.
constexpr double kTieTolerance = 1e-10;

struct Sample {
  uint32_t row;
  uint32_t label;  // the class, if there is one output
  double weight;
};

struct NodeRows {
  const Sample* samples;
  uint32_t count;
};

// What a split of one node must respect.
struct NodeLimits {
  uint32_t min_rows = 1;
  double min_weight = 0;
  double lowest_value = -kInfinity, highest_value = kInfinity;  // from monotonic ancestors
  uint32_t max_branches = UINT32_MAX;
  bool is_forced = false;  // the user chose the column
  uint64_t seed = 0;
};

struct LevelBranch {
  uint32_t key, branch;
};

// Either a cut, which sends keys up to `key` to branch 0, or a branch for each level in the node.
struct Split {
  static constexpr uint32_t kNoColumn = UINT32_MAX;

  uint32_t column = kNoColumn;
  uint32_t key = 0;
  bool missing_left = false;
  double gain = 0;
  double drawn_threshold = kNaN;  // of a random cut
  uint32_t n_branches = 2;
  std::vector<LevelBranch> levels;

  bool exists() const { return column != kNoColumn; }
  bool is_cut() const { return levels.empty(); }
};

// Two rows that hold the values on either side of a cut. There are none if only missing values go
// right.
struct Gap {
  static constexpr uint32_t kNoRow = UINT32_MAX;
  uint32_t low_row, high_row;

  bool exists() const { return high_row != kNoRow; }
};

// The best of the splits offered, in whatever order they come.
class BestSplit {
 public:
  // `noise` is the rounding error in a gain at this node. Ties between columns go to the first
  // or, with `random_ties`, to one that the node's `seed` picks.
  void reset(double noise, bool random_ties, uint64_t seed) {
    split_.column = Split::kNoColumn;
    noise_ = noise;
    random_ties_ = random_ties;
    seed_ = seed;
    floor_ = ceiling_ = std::numeric_limits<double>::lowest();
  }
  void reset_like(const BestSplit& other) { reset(other.noise_, other.random_ties_, other.seed_); }

  Split& split() { return split_; }
  double noise() const { return noise_; }
  // A lower gain can neither win nor tie.
  double floor() const { return floor_; }
  double margin(double gain) const { return gain * kTieTolerance + noise_; }

  // Returns whether this is now the best; the caller then completes split().
  bool offer(double gain, uint32_t column, uint32_t key = 0, bool missing_left = false) {
    if (!(gain >= floor_)) return false;
    if (gain <= ceiling_ && !wins_tie(column, key, missing_left)) return false;
    split_.column = column;
    split_.key = key;
    split_.missing_left = missing_left;
    split_.gain = gain;
    split_.drawn_threshold = kNaN;
    split_.n_branches = 2;
    split_.levels.clear();
    floor_ = gain - margin(gain);
    ceiling_ = gain + margin(gain);
    return true;
  }

  void offer(const Split& other) {
    if (other.exists() && offer(other.gain, other.column, other.key, other.missing_left)) {
      split_ = other;
    }
  }

 private:
  bool wins_tie(uint32_t column, uint32_t key, bool missing_left) const {
    if (column == split_.column) {
      return key != split_.key ? key < split_.key : missing_left < split_.missing_left;
    }
    if (!random_ties_) return column < split_.column;
    return Random::derive(seed_ + 1, column) < Random::derive(seed_ + 1, split_.column);
  }

  Split split_;
  bool random_ties_ = false;
  uint64_t seed_ = 0;
  double noise_ = 0, floor_ = 0, ceiling_ = 0;
};

}  // namespace hornbeam
