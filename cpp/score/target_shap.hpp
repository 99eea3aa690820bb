// The SHAP kernel, compiled for the instruction set that the including file names.

#include <numeric>
#include <vector>

#include "score/shap.hpp"
#include "simd/scratch.hpp"

#include "simd/begin_target.hpp"

#include "score/shap_walk.hpp"

#include "simd/end_target.hpp"

namespace hornbeam::HORNBEAM_TARGET {

std::unique_ptr<ShapKernel> make_shap_kernel(const Job& job, const Forest& forest,
                                             const ShapPlan& plan, const TableView& table,
                                             std::size_t block_rows) {
  if (block_rows == 1) return std::make_unique<ShapWalk<1>>(job, forest, plan, table);
  return std::make_unique<ShapWalk<kShapBlockRows>>(job, forest, plan, table);
}

}  // namespace hornbeam::HORNBEAM_TARGET
