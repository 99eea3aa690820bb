// The split search, compiled for the instruction set that the including file names.

#include <array>
#include <cmath>
#include <numeric>

#include "data/entries.hpp"
#include "simd/scratch.hpp"
#include "split/distinct_keys.hpp"
#include "split/random_cut.hpp"
#include "split/splitter.hpp"

#include "simd/begin_target.hpp"

#include "split/column_splitter.hpp"
#include "split/criteria/many_classes.hpp"
#include "split/criteria/mean.hpp"
#include "split/criteria/median.hpp"
#include "split/criteria/several_outputs.hpp"
#include "split/criteria/two_classes.hpp"

#include "simd/end_target.hpp"

namespace hornbeam::HORNBEAM_TARGET {

std::unique_ptr<Splitter> make_splitter(const SplitterSetup& setup) {
  const Target& target = setup.target;
  if (setup.rules.criterion == Criterion::absolute_error) {
    return std::make_unique<ColumnSplitter<Median>>(setup);
  }
  if (target.n_outputs > 1) return std::make_unique<ColumnSplitter<SeveralOutputs>>(setup);
  if (!target.has_classes()) return std::make_unique<ColumnSplitter<Mean>>(setup);
  if (target.n_classes == 2) return std::make_unique<ColumnSplitter<TwoClasses>>(setup);
  return std::make_unique<ColumnSplitter<ManyClasses>>(setup);
}

}  // namespace hornbeam::HORNBEAM_TARGET
