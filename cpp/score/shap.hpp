// Exact path-dependent SHAP values of a packed forest. shap_walk.hpp explains the method.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "hornbeam/forest.hpp"
#include "parallel/job.hpp"
#include "simd/instruction_set.hpp"
#include "simd/scratch.hpp"

namespace hornbeam {

// Fills `values`, rows × columns × width, and `base_values`, the mean leaf value by weight.
void shap_values(Job& job, const Forest& forest, const TableView& table, double* values,
                 double* base_values);

// What follows is shared with the kernels.

constexpr std::size_t kShapBlockRows = 16;

struct Span {
  std::size_t begin, end;
};

// The places of a leaf that are explained. Of two classes the first only mirrors the second.
inline Span explained_places(const Forest& forest) {
  return {forest.n_outputs() == 1 && forest.n_classes() == 2, forest.width()};
}

// What a walk must know of a tree before it starts.
class TreeSurvey {
 public:
  void survey(const PackedTree& tree, const ColumnPlan& plan);

  // The share of a split's training weight that went left.
  double left_share(const PackedNode& split) const {
    const double left = subtrees_[split.left].weight, total = subtrees_[split.position].weight;
    return total > 0 ? left / total : 0.5;
  }
  std::size_t depth() const { return subtrees_[0].height; }

  // No path tests more distinct columns than this.
  std::size_t most_columns() const { return most_columns_; }

 private:
  struct Subtree {
    double weight;
    uint32_t height;
  };

  Scratch<Subtree> subtrees_;  // by position
  std::size_t most_columns_ = 0;
};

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
    const Job& job, const Forest& forest, const TableView& table, std::size_t block_rows))

}  // namespace hornbeam
