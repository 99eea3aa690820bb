#include "bindings/common.hpp"
#include "simd/instruction_set.hpp"

namespace hornbeam::bindings {

void register_growth(py::module_& module);
void register_labels(py::module_& module);
void register_permutation(py::module_& module);
void register_quantiles(py::module_& module);
void register_scoring(py::module_& module);
void register_shap(py::module_& module);
void register_storage(py::module_& module);

PYBIND11_MODULE(_core, module, py::mod_gil_not_used()) {
  module.attr("MAX_THREADS") = kMaxThreads;
  module.def("allowed_threads", &allowed_threads);
  module.def("instruction_set", [] { return name_of(instruction_set()); });
  module.def("limit_instruction_set", [](std::string_view name) {
    const std::optional<InstructionSet> most = instruction_set_named(name);
    require(most.has_value(), "There is no such instruction set.");
    limit_instruction_set(*most);
  });
  register_growth(module);
  register_labels(module);
  register_permutation(module);
  register_quantiles(module);
  register_scoring(module);
  register_shap(module);
  register_storage(module);
}

}  // namespace hornbeam::bindings
