// Deals a node's rows out to the branches of its split.
#pragma once

#include <cstdint>
#include <vector>

#include "split/distinct_keys.hpp"
#include "split/key_reader.hpp"
#include "split/router.hpp"

namespace hornbeam {

// What came to light as the rows were moved.
struct Division {
  std::vector<uint32_t> counts;  // of the rows in each branch
  Gap gap{};
  bool met_missing = false;
};

class Divider {
 public:
  explicit Divider(KeyReader& reader) : reader_(reader) {}

  // Copies the rows on which the reader is open to `to`, branch after branch. A cut of a nominal
  // column is first turned into a list of levels.
  void divide(Split& split, Sample* to);
  const Division& division() const { return division_; }

 private:
  void list_levels(Split& split);
  void divide_at_cut(const Split& split, Sample* to);
  void divide_in_two(const Split& split, Sample* to);
  void divide_in_many(const Split& split, Sample* to);

  KeyReader& reader_;
  Router router_;
  DistinctKeys distinct_keys_;
  Division division_;
};

}  // namespace hornbeam
