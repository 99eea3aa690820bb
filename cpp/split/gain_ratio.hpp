// C4.5's choice among columns (Quinlan 1993, 1996), on top of a splitter that measures entropy.
#pragma once

#include "split/splitter.hpp"

namespace hornbeam {

// C4.5's corrections depend on the size of the training set, and read weights as counts.
struct TreeSize {
  uint32_t n_rows = 0;
  double weight_unit = 1;  // what a weight of 1 stands for
};

// `tree` is borrowed, to be kept current. A search must be given all of a node's columns at once.
std::unique_ptr<Splitter> with_gain_ratio(std::unique_ptr<Splitter> entropy,
                                          const SplitterSetup& setup, const TreeSize& tree);

}  // namespace hornbeam
