// In an ensemble, each tree puts the levels of a nominal column in one order, and cuts that.
//
// The best subset at every node lets a column with many levels fit noise, and win too often. So
// does ordering levels by their mean target, unless the means really differ. A tree therefore goes
// by the target only as often as the evidence warrants, and then by a draw from what the means
// could be. Otherwise it takes the levels as they are sorted, which often means something, or at
// random, which lets the ensemble average the noise away.
#pragma once

#include "data/random.hpp"
#include "data/target.hpp"
#include "split/key_reader.hpp"

namespace hornbeam {

// Gives `reader`, which is open on the tree's rows, an order for each nominal column.
void order_levels(KeyReader& reader, const Target& target, Random random);

}  // namespace hornbeam
