#include "bindings/common.hpp"

#include <string>
#include <type_traits>

namespace hornbeam::bindings {

void run_job(int n_threads, double rough_ns, const std::function<void(Job&)>& work,
             const py::object& on_progress) {
  constexpr double kWorthThreadsNs = 1e5;
  const auto report = [&](const Job& job) {
    if (!on_progress.is_none()) on_progress(job.progress());
  };
  Job job(rough_ns < kWorthThreadsNs ? 1 : n_threads, [&](const Job& running) {
    const py::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    report(running);
  });
  {
    const py::gil_scoped_release unlocked;
    work(job);
  }
  report(job);
}

const TableView& table_view(const py::handle& buffers) {
  return *buffers.attr("capsule").cast<py::capsule>().get_pointer<TableView>();
}

std::vector<ColumnInfo> column_infos(const py::handle& schema) {
  std::vector<ColumnInfo> infos;
  for (const py::handle column : schema.attr("columns")) {
    const auto kind = column.attr("kind").cast<std::string>();
    infos.push_back({kind == "numeric"   ? ColumnKind::numeric
                     : kind == "ordinal" ? ColumnKind::ordinal
                     : kind == "nominal" ? ColumnKind::nominal
                                         : ColumnKind::ignored,
                     static_cast<uint32_t>(py::len(column.attr("levels")))});
  }
  return infos;
}

py::dict to_dict(TreeArrays&& tree) {
  py::dict arrays;
  TreeArrays::for_each(tree, [&](const char* name, auto& values) {
    constexpr bool is_flag = std::is_same_v<decltype(values), std::vector<uint8_t>&>;
    const py::object array = to_array(std::move(values));
    arrays[name] = is_flag ? array.attr("view")("bool") : array;
  });
  return arrays;
}

TreeArrays tree_arrays(const py::handle& tree) {
  TreeArrays arrays;
  TreeArrays::for_each(arrays, [&](const char* name, auto& values) {
    const Array<typename std::decay_t<decltype(values)>::value_type> array(tree.attr(name));
    values.assign(array.data(), array.data() + array.size());
  });
  return arrays;
}

}  // namespace hornbeam::bindings
