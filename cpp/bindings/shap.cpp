#include "score/shap.hpp"

#include "bindings/common.hpp"
#include "bindings/forest_views.hpp"

namespace hornbeam::bindings {

namespace {

constexpr double kNsPerNode = 8;

std::unique_ptr<ShapPlan> make_plan(const py::handle& trees, int n_threads) {
  const Forest& forest = forest_in(trees);
  std::unique_ptr<ShapPlan> plan;
  run_job(n_threads, kNsPerNode * forest.n_nodes(),
          [&](Job& job) { plan = std::make_unique<ShapPlan>(job, forest); });
  return plan;
}

// `trees` must be those that the plan was made from.
py::tuple explain(const ShapPlan& plan, const py::handle& trees, const py::handle& rows,
                  int n_threads) {
  const Forest& forest = forest_in(trees);
  const TableView& table = table_view(rows);
  py::array_t<double> values({table.n_rows, forest.n_columns(), std::size_t{forest.width()}});
  double* out = values.mutable_data();
  run_job(n_threads, kNsPerNode * forest.n_nodes() * table.n_rows + values.size(),
          [&](Job& job) { shap_values(job, forest, plan, table, out); });
  return py::make_tuple(values, to_array(std::vector<double>(plan.base_values)));
}

}  // namespace

void register_shap(py::module_& module) {
  py::class_<ShapPlan>(module, "ShapPlan").def(py::init(&make_plan)).def("explain", &explain);
}

}  // namespace hornbeam::bindings
