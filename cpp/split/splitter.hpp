// The builder's one window on criteria and searches.
#pragma once

#include <memory>
#include <vector>

#include "data/key_values.hpp"
#include "data/target.hpp"
#include "parallel/job.hpp"
#include "simd/instruction_set.hpp"
#include "split/key_reader.hpp"
#include "split/split.hpp"

namespace hornbeam {

enum class Criterion { gini, entropy, gain_ratio, squared_error, poisson, absolute_error };

// Tests force each way of searching in turn, wherever it can serve; all find the same split.
enum class SearchMethod { fastest, network, buckets, sorted };

// Columns are searched in blocks, one in each vector lane. A block has one of these two widths.
constexpr int kMostLanes = 8, kFewLanes = 4;

struct SplitRules {
  Criterion criterion = Criterion::gini;
  bool random_thresholds = false;
  bool multiway = false;
  std::vector<int8_t> monotonic;  // a direction for each column, or empty
  SearchMethod method = SearchMethod::fastest;

  int direction(uint32_t column) const { return monotonic.empty() ? 0 : monotonic[column]; }
};

struct NodeSummary {
  double weight;
  double noise;  // the rounding error in a gain
  bool is_pure;
};

// Works on one node at a time, in the scaled units of the target and the weights.
class Splitter {
 public:
  virtual ~Splitter() = default;

  virtual NodeSummary open(NodeRows rows) = 0;
  virtual double impurity() const = 0;
  virtual void write_value(double* value) const = 0;

  // Offers `best` the best split of each column, and appends the constant ones to `constants`.
  virtual void search(const uint32_t* columns, uint32_t n_columns, const NodeLimits& limits,
                      BestSplit& best, std::vector<uint32_t>& constants) = 0;
};

// What a splitter borrows for its whole life. Each thread has its own reader.
struct SplitterSetup {
  const Target& target;
  const SplitRules& rules;
  const std::vector<KeyValues>& key_values;
  KeyReader& reader;
  const Job& job;
};

HORNBEAM_DECLARE_FOR_EACH_TARGET(std::unique_ptr<Splitter> make_splitter(const SplitterSetup&))

}  // namespace hornbeam
