#include <pybind11/stl.h>

#include <optional>

#include "bindings/common.hpp"
#include "score/quantile_index.hpp"

namespace hornbeam::bindings {

namespace {

constexpr double kNsALeaf = 20;

QuantileIndex make_index(const Array<uint32_t>& leaves, const Array<double>& targets,
                         const std::optional<Array<double>>& weights, int n_threads) {
  if (leaves.ndim() != 2 || leaves.size() == 0 || leaves.shape(1) != targets.size() ||
      (weights && weights->size() != targets.size())) {
    throw py::value_error("The leaves, targets and weights of the training rows do not match.");
  }
  QuantileIndex index;
  run_job(n_threads, kNsALeaf * leaves.size(), [&](Job& job) {
    index.build(leaves.data(), leaves.shape(0), targets.data(), weights ? weights->data() : nullptr,
                targets.size(), job);
  });
  return index;
}

Array<double> predict(const QuantileIndex& index, const Array<uint32_t>& leaves,
                      const std::vector<double>& quantiles, int n_threads) {
  if (leaves.ndim() != 2 || static_cast<std::size_t>(leaves.shape(1)) != index.n_trees()) {
    throw py::value_error("The leaves need one column a tree.");
  }
  Array<double> result({leaves.shape(0), static_cast<py::ssize_t>(quantiles.size())});
  double* out = result.mutable_data();
  run_job(n_threads, kNsALeaf * leaves.size() * quantiles.size(),
          [&](Job& job) { index.predict(leaves.data(), leaves.shape(0), quantiles, out, job); });
  return result;
}

}  // namespace

void register_quantiles(py::module_& module) {
  py::class_<QuantileIndex>(module, "QuantileIndex")
      .def(py::init(&make_index))
      .def("predict", &predict);
}

}  // namespace hornbeam::bindings
