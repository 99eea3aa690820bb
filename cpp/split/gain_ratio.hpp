// C4.5's choice among columns (Quinlan 1993, 1996), on top of a splitter that measures entropy.
#pragma once

#include "split/splitter.hpp"

namespace hornbeam {

// `weight_unit` is what a weight of 1 stands for; C4.5 reads weights as counts, so it must outlive
// the splitter and be kept current. The result must see all of a node's columns in one search.
std::unique_ptr<Splitter> with_gain_ratio(std::unique_ptr<Splitter> entropy,
                                          const SplitterSetup& setup, const double& weight_unit);

}  // namespace hornbeam
