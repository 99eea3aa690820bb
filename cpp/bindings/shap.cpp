#include "score/shap.hpp"

#include "bindings/common.hpp"
#include "bindings/forest_views.hpp"

namespace hornbeam::bindings {

namespace {

constexpr double kNsPerNode = 8;

py::tuple explain_rows(const py::handle& trees, const py::handle& rows, int n_threads) {
  const Forest& forest = forest_in(trees);
  const TableView& table = table_view(rows);
  py::array_t<double> values({table.n_rows, forest.n_columns(), std::size_t{forest.width()}});
  py::array_t<double> base_values(forest.width());
  double *out = values.mutable_data(), *base_out = base_values.mutable_data();
  const double rough_ns = kNsPerNode * forest.n_nodes() * (table.n_rows + 1) + values.size();
  run_job(n_threads, rough_ns, [&](Job& job) { shap_values(job, forest, table, out, base_out); });
  return py::make_tuple(values, base_values);
}

}  // namespace

void register_shap(py::module_& module) { module.def("shap_values", &explain_rows); }

}  // namespace hornbeam::bindings
