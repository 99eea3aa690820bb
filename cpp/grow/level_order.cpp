#include "grow/level_order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace hornbeam {

namespace {

// Mean 0 and variance 1, and near enough to normal.
double draw_deviate(Random& random) {
  const double first = random.fraction(), second = random.fraction();
  return 2 * (first + second + random.fraction() - 1.5);
}

// One number a row, centred: its classes or outputs along a random direction.
BlockVector<double> project_targets(const NodeRows& rows, const Target& target, Random& random) {
  std::vector<double> direction(target.value_size());
  BlockVector<double> scores(rows.count);
  for (double& each : direction) each = draw_deviate(random);
  double weight = 0, sum = 0;
  for (uint32_t i = 0; i < rows.count; ++i) {
    const std::size_t at = std::size_t{rows.samples[i].row} * target.n_outputs;
    for (std::size_t o = 0; o < target.n_outputs; ++o) {
      scores[i] += target.has_classes() ? direction[o * target.n_classes + target.labels[at + o]]
                                        : direction[o] * target.numbers[at + o];
    }
    weight += rows.samples[i].weight;
    sum += rows.samples[i].weight * scores[i];
  }
  for (double& score : scores) score -= sum / weight;
  return scores;
}

struct LevelSums {
  double weight = 0, squared_weight = 0, score = 0;
};

// A one-way random-effects model of the scores, fitted by moments.
class LevelEffects {
 public:
  LevelEffects(KeyReader& reader, uint32_t column, const BlockVector<double>& scores)
      : levels_(reader.table().column(column).last_key + 1) {
    const NodeRows& rows = reader.rows();
    double total = 0;
    reader.with_key_at(column, [&](auto key_at) {
      for (uint32_t i = 0; i < rows.count; ++i) {
        const double weight = rows.samples[i].weight;
        LevelSums& level = levels_[key_at(i)];
        level.weight += weight;
        level.squared_weight += weight * weight;
        level.score += weight * scores[i];
        total += weight * scores[i] * scores[i];
      }
    });
    // Sums of squares between and within levels, and what each would be for unit noise.
    double weight = 0, squared_weight = 0, between = 0, chance = 0;
    for (const LevelSums& level : levels_) {
      if (level.weight == 0) continue;
      weight += level.weight;
      squared_weight += level.squared_weight;
      between += level.score * level.score / level.weight;
      chance += level.squared_weight / level.weight;
    }
    if (weight - chance <= weight * kTieTolerance || between <= total * kTieTolerance) return;
    noise_ = std::max(total - between, total * kTieTolerance) / (weight - chance);
    const double real = std::max(between - noise_ * (chance - squared_weight / weight), 0.0);
    spread_ = real / weight;
    reliability_ = real / between;
  }

  // The share of the spread in the levels' means that is not noise.
  double reliability() const { return reliability_; }

  // A draw from the posterior of a level's effect.
  double draw_effect(uint32_t key, Random& random) const {
    const LevelSums& level = levels_[key];
    if (level.weight == 0) return 0;
    const double error = noise_ * level.squared_weight / level.weight / level.weight;
    const double trust = spread_ / (spread_ + error);
    return trust * level.score / level.weight + draw_deviate(random) * std::sqrt(trust * error);
  }

 private:
  std::vector<LevelSums> levels_;
  double noise_ = 0, spread_ = 0, reliability_ = 0;
};

}  // namespace

void order_levels(KeyReader& reader, const Target& target, Random random) {
  const RankedTable& table = reader.table();
  BlockVector<double> scores;
  std::vector<std::pair<double, uint32_t>> order;
  for (uint32_t c = 0; c < table.n_columns(); ++c) {
    const RankedColumn& column = table.column(c);
    if (column.info.kind != ColumnKind::nominal || column.is_constant) continue;
    if (scores.empty()) scores = project_targets(reader.rows(), target, random);
    const LevelEffects effects(reader, c, scores);
    // The fourth power did best on real tables; see benchmarks/levels.py.
    const double squared = effects.reliability() * effects.reliability();
    const bool by_target = random.fraction() < squared * squared;
    const bool as_sorted = random.fraction() < 0.5;
    order.clear();
    for (uint32_t key = 1; key <= column.last_key; ++key) {
      double score = 0;
      if (by_target) {
        score = effects.draw_effect(key, random);
      } else if (!as_sorted) {
        score = random.fraction();
      }
      order.emplace_back(score, key);
    }
    std::sort(order.begin(), order.end());
    uint32_t* const places = reader.new_level_places(c);
    places[kMissingKey] = kMissingKey;
    for (uint32_t i = 0; i < order.size(); ++i) places[order[i].second] = i + 1;
  }
}

}  // namespace hornbeam
