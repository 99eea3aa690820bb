// The SHAP kernel, compiled for the instruction set that the including file names.

#include <map>
#include <vector>

#include "score/quadrature.hpp"
#include "score/shap.hpp"

#include "simd/begin_target.hpp"

#include "score/shap_walk.hpp"

#include "simd/end_target.hpp"

namespace hornbeam::HORNBEAM_TARGET {

std::unique_ptr<ShapKernel> make_shap_kernel(const Job& job, const Forest& forest,
                                             const TableView& table, std::size_t block_rows) {
  if (block_rows == 1) return std::make_unique<ShapWalk<1>>(job, forest, table);
  return std::make_unique<ShapWalk<kShapBlockRows>>(job, forest, table);
}

}  // namespace hornbeam::HORNBEAM_TARGET
