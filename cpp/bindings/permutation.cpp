#include "score/permutation.hpp"

#include "bindings/common.hpp"
#include "bindings/forest_views.hpp"

namespace hornbeam::bindings {

namespace {

constexpr double kCostAgainstScoring = 5;

py::array_t<double> loss_rises(const py::handle& trees, const py::handle& own,
                               const py::handle& donors, const Array<uint8_t>& in_bag,
                               const Array<double>& truth, const Array<double>& output_scales,
                               int n_threads) {
  const Forest& forest = forest_in(trees);
  const TableView& table = table_view(own);
  const ShuffledRows rows{table, table_view(donors), in_bag_view(in_bag, forest, table),
                          truth.data(), output_scales.data()};
  if (rows.donors.n_rows != table.n_rows ||
      static_cast<std::size_t>(truth.size()) != table.n_rows * forest.n_outputs() ||
      static_cast<std::size_t>(output_scales.size()) != forest.n_outputs()) {
    throw py::value_error("Each row needs a donor and a target, and each output a scale.");
  }
  std::vector<double> rises;
  run_job(n_threads, kCostAgainstScoring * forest.rough_ns(table.n_rows),
          [&](Job& job) { rises = shuffled_loss_rises(job, forest, rows); });
  return to_array(std::move(rises));
}

}  // namespace

void register_permutation(py::module_& module) { module.def("shuffled_loss_rises", &loss_rises); }

}  // namespace hornbeam::bindings
