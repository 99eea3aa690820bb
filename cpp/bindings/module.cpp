#include "bindings/common.hpp"

namespace hornbeam::bindings {

void register_growth(py::module_& module);
void register_permutation(py::module_& module);
void register_quantiles(py::module_& module);
void register_scoring(py::module_& module);
void register_shap(py::module_& module);
void register_storage(py::module_& module);

PYBIND11_MODULE(_core, module, py::mod_gil_not_used()) {
  module.attr("MAX_THREADS") = kMaxThreads;
  module.def("allowed_threads", &allowed_threads);
  register_growth(module);
  register_permutation(module);
  register_quantiles(module);
  register_scoring(module);
  register_shap(module);
  register_storage(module);
}

}  // namespace hornbeam::bindings
