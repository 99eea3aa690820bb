// What every binding needs: running a job, and moving tables and trees across the boundary.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "data/tree_arrays.hpp"
#include "hornbeam/table_view.hpp"
#include "parallel/job.hpp"

namespace hornbeam::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

inline void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

// Runs `work` without the GIL, stopping it on Ctrl-C and passing the job's progress to
// `on_progress`. `rough_ns` guesses its time on one core: brief work stays on one thread.
void run_job(int n_threads, double rough_ns, const std::function<void(Job&)>& work,
             const py::object& on_progress = py::none());

// The view inside a `hornbeam._buffers.TableBuffers`, which must outlive it.
const TableView& table_view(const py::handle& buffers);

// The kinds and level counts of a `Schema`.
std::vector<ColumnInfo> column_infos(const py::handle& schema);

py::dict to_dict(TreeArrays&& tree);
TreeArrays tree_arrays(const py::handle& tree);

// Hands a vector to NumPy without a copy.
template <class T>
py::array_t<T> to_array(std::vector<T>&& values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
  const std::vector<T>& kept = *owned.release();
  return py::array_t<T>(static_cast<py::ssize_t>(kept.size()), kept.data(), owner);
}

}  // namespace hornbeam::bindings
