// Packing, unpacking, and scoring on many threads. Small batches go through `_buffers` instead.
#include <pybind11/stl.h>

#include <optional>
#include <string>

#include "bindings/common.hpp"
#include "bindings/forest_views.hpp"
#include "hornbeam/validate.hpp"
#include "score/batches.hpp"
#include "score/pack.hpp"
#include "score/unpack.hpp"

namespace hornbeam::bindings {

namespace {

constexpr double kFoldNsPerValue = 10;

GainRule gain_rule(const Forest& forest, const std::string& criterion) {
  if (forest.n_classes() == 0) {
    return criterion == "poisson" ? GainRule::poisson : GainRule::squared_error;
  }
  const bool in_bits =
      criterion == "entropy" || criterion == "log_loss" || criterion == "gain_ratio";
  return in_bits ? GainRule::entropy : GainRule::gini;
}

// A table of `width` results a row, filled by score(scorer, begin, end, out).
template <class T, class Score>
py::array_t<T> score_table(const Forest& forest, const TableView& table, int n_threads,
                           std::size_t width, Score score) {
  py::array_t<T> results({table.n_rows, width});
  T* out = results.mutable_data();
  run_job(n_threads, forest.rough_ns(table.n_rows), [&](Job& job) {
    score_in_batches(job, forest, table, [&](Scorer& scorer, std::size_t begin, std::size_t end) {
      score(scorer, begin, end, out + begin * width);
    });
  });
  return results;
}

py::array_t<double> mean_values(const py::handle& trees, const py::handle& rows, int n_threads,
                                const std::optional<Array<uint8_t>>& in_bag) {
  const Forest& forest = forest_in(trees);
  const TableView& table = table_view(rows);
  const InBag bag = in_bag ? in_bag_view(*in_bag, forest, table) : InBag{nullptr, 0};
  const auto score = [&](Scorer& scorer, std::size_t begin, std::size_t end, double* out) {
    if (bag.bits) return scorer.mean_values(begin, end, out, bag);
    scorer.mean_values(begin, end, out);
  };
  return score_table<double>(forest, table, n_threads, forest.width(), score);
}

py::array_t<int64_t> best_classes(const py::handle& trees, const py::handle& rows, int n_threads) {
  const Forest& forest = forest_in(trees);
  return score_table<int64_t>(forest, table_view(rows), n_threads, forest.n_outputs(),
                              std::mem_fn(&Scorer::best_classes));
}

// `numbers` comes from number_leaves: for each tree, the id of the leaf at each packed position.
py::array_t<int64_t> leaves(const py::handle& trees, const py::handle& rows, int n_threads,
                            const std::vector<Array<int32_t>>& numbers) {
  const Forest& forest = forest_in(trees);
  const std::size_t n_trees = forest.n_trees();
  std::vector<const int32_t*> ids;
  for (std::size_t tree = 0; tree < n_trees; ++tree) ids.push_back(numbers.at(tree).data());
  return score_table<int64_t>(
      forest, table_view(rows), n_threads, n_trees,
      [&](Scorer& scorer, std::size_t begin, std::size_t end, int64_t* out) {
        scorer.for_each_leaf(begin, end, [&](std::size_t tree, std::size_t row, uint32_t position) {
          out[row * n_trees + tree] = ids[tree][position];
        });
      });
}

py::array_t<int32_t> leaf_numbers(const py::handle& trees, std::size_t index,
                                  const std::optional<Array<int32_t>>& leaf_ids) {
  const PackedTree& tree = forest_in(trees).trees().at(index);
  require_sound(!leaf_ids || leaf_ids->size() == tree.header().n_nodes / 2 + 1,
                "its packed and full forms differ");
  return to_array(number_leaves(tree, leaf_ids ? leaf_ids->data() : nullptr));
}

// One row for each tree from `first` to before `end`.
py::array_t<double> column_gains(const py::handle& trees, std::size_t first, std::size_t end,
                                 const std::string& criterion, int n_threads) {
  const Forest& forest = forest_in(trees);
  const GainRule rule = gain_rule(forest, criterion);
  py::array_t<double> gains({end - first, forest.n_columns()});
  double* out = gains.mutable_data();
  std::fill_n(out, gains.size(), 0.0);
  run_job(n_threads, kFoldNsPerValue * forest.n_nodes() * forest.width(), [&](Job& job) {
    job.for_each(end - first, [&](std::size_t i, int) {
      add_gains(forest, first + i, rule, out + i * forest.n_columns());
    });
  });
  return gains;
}

py::array_t<uint8_t> pack_tree(const py::handle& tree, uint32_t n_outputs, uint32_t n_classes) {
  const TreeArrays arrays = tree_arrays(tree);
  const std::vector<ColumnInfo> columns = column_infos(tree.attr("schema"));
  std::vector<uint8_t> blob;
  run_job(1, 0, [&](Job&) { blob = pack(arrays, columns, n_outputs, n_classes); });
  return to_array(std::move(blob));
}

py::dict unpack_tree(const py::handle& trees, std::size_t index, const std::string& criterion) {
  const Forest& forest = forest_in(trees);
  TreeArrays arrays;
  run_job(1, 0, [&](Job&) { arrays = unpack(forest, index, gain_rule(forest, criterion)); });
  return to_dict(std::move(arrays));
}

void validate_forest(const py::handle& trees) {
  const Forest& forest = forest_in(trees);
  run_job(1, 0, [&](Job&) { validate(forest); });
}

}  // namespace

void register_scoring(py::module_& module) {
  module.def("mean_values", &mean_values);
  module.def("best_classes", &best_classes);
  module.def("leaves", &leaves);
  module.def("leaf_numbers", &leaf_numbers);
  module.def("column_gains", &column_gains);
  module.def("pack_tree", &pack_tree);
  module.def("unpack_tree", &unpack_tree);
  module.def("validate_forest", &validate_forest);
}

}  // namespace hornbeam::bindings
