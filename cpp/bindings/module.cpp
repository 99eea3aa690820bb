#include "bindings/common.hpp"

namespace hornbeam::bindings {

PYBIND11_MODULE(_core, module, py::mod_gil_not_used()) {
  module.attr("MAX_THREADS") = kMaxThreads;
  module.def("allowed_threads", &allowed_threads);
}

}  // namespace hornbeam::bindings
