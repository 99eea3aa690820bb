// Draws the rows of each tree; `hornbeam.growth.options.Sampling` describes the schemes.
#pragma once

#include <cstdint>
#include <vector>

#include "data/random.hpp"
#include "data/target.hpp"
#include "grow/tree_rows.hpp"

namespace hornbeam {

struct SamplingOptions {
  uint64_t seed = 0;
  uint64_t n_draws = 0;         // 0 takes every row once
  std::vector<double> weights;  // or empty
  std::vector<int32_t> groups;  // or empty
  bool balanced = false;
  bool balance_weights = false;
};

class Sampler {
 public:
  Sampler(SamplingOptions options, const Target& target, uint32_t n_rows);

  uint32_t n_rows() const { return n_rows_; }
  uint64_t seed_of(uint64_t tree) const { return Random::derive(options_.seed, tree); }

  // Writes how often each row is in the tree's sample.
  void draw(uint64_t tree, uint32_t* counts) const;
  // The sample with its weights.
  void fill(uint64_t tree, TreeRows& rows) const;

 private:
  // Units, which are rows or groups, that are drawn from together.
  class Urn {
   public:
    void add(uint32_t unit);
    template <class ChanceOf>
    void close(ChanceOf chance_of);
    bool is_empty() const { return size_ == 0; }
    void draw(uint64_t n_draws, Random& random, uint32_t* counts) const;

   private:
    // Walker's alias method: a slot gives its own unit below `keep`, and else the alias.
    struct Slot {
      double keep;
      uint32_t unit, alias;
    };
    uint32_t size_ = 0;
    BlockVector<uint32_t> units_;  // empty if they are 0, 1, 2...
    BlockVector<Slot> slots_;      // empty if all chances are equal
  };

  double weight(uint32_t row) const { return options_.weights.empty() ? 1 : options_.weights[row]; }
  int32_t label(uint32_t row, uint32_t output = 0) const {
    return target_.labels[std::size_t{row} * target_.n_outputs + output];
  }
  void fill_urns_with_groups();

  SamplingOptions options_;
  const Target& target_;
  uint32_t n_rows_, n_groups_ = 0;
  std::vector<Urn> urns_;
};

}  // namespace hornbeam
