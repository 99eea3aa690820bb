// How much a forest's out-of-bag loss rises when one column at a time is shuffled.
#pragma once

#include <vector>

#include "hornbeam/scorer.hpp"
#include "parallel/job.hpp"

namespace hornbeam {

struct ShuffledRows {
  const TableView& own;
  const TableView& donors;  // the same rows in another order: each lends the shuffled column
  InBag in_bag;
  const double* truth;          // rows × outputs: numbers, or the codes of classes
  const double* output_scales;  // in regression, what each output's errors are multiplied by
};

// For each column, the rise in the sum of the rows' losses. A row's loss is the sum of its squared
// scaled errors, or 1 if any of its classes is wrong. A row that is never out of bag has none.
std::vector<double> shuffled_loss_rises(Job& job, const Forest& forest, const ShuffledRows& rows);

}  // namespace hornbeam
