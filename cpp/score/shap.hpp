// Exact path-dependent SHAP values of a packed forest. shap_walk.hpp explains the method.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "data/numbers.hpp"
#include "hornbeam/forest.hpp"
#include "parallel/job.hpp"
#include "score/shap_plan.hpp"
#include "simd/instruction_set.hpp"

namespace hornbeam {

// Fills `values`: rows × columns × width. `plan` must have been made from `forest`.
void shap_values(Job& job, const Forest& forest, const ShapPlan& plan, const TableView& table,
                 double* values);

// What follows is shared with the kernels.

constexpr std::size_t kShapBlockRows = 16;

struct Span {
  std::size_t begin, end;
};

// The places of a leaf that are explained. Of two classes the first only mirrors the second.
inline Span explained_places(const Forest& forest) {
  return {forest.n_outputs() == 1 && forest.n_classes() == 2, forest.width()};
}

// The working memory of one thread.
class ShapKernel {
 public:
  virtual ~ShapKernel() = default;

  // Adds what these trees give these rows, at the explained places, to `out`, which starts at the
  // first of the rows. There may be no more rows than the kernel was made for.
  virtual void add(Span rows, Span trees, double* out) = 0;
};

// `block_rows` is 1 or kShapBlockRows.
HORNBEAM_DECLARE_FOR_EACH_TARGET(std::unique_ptr<ShapKernel> make_shap_kernel(
    const Job& job, const Forest& forest, const ShapPlan& plan, const TableView& table,
    std::size_t block_rows))

}  // namespace hornbeam
