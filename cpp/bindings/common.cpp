#include "bindings/common.hpp"

#include <chrono>
#include <future>
#include <new>
#include <string>
#include <system_error>
#include <type_traits>

namespace hornbeam::bindings {

namespace {
constexpr double kWorthThreadsNs = 4e5;
constexpr double kWorthWatchingNs = 2e7;
constexpr std::chrono::milliseconds kWatchInterval{50};

std::future<void> start_thread(const std::function<void(Job&)>& work, Job& job) {
  try {
    return std::async(std::launch::async, [&] {
      prepare_to_throw();
      work(job);
    });
  } catch (const std::system_error&) {
    throw std::bad_alloc();
  }
}
}  // namespace

// Long work runs on a new thread. That leaves the caller free to watch for signals, and gives
// OpenMP a new pool: a forked child would hang on the pool that it inherits from its parent,
// whichever library started it.
void run_job(int n_threads, double rough_ns, const std::function<void(Job&)>& work,
             const py::object& on_progress) {
  Job job(rough_ns < kWorthThreadsNs ? 1 : n_threads);
  const auto report = [&] {
    if (!on_progress.is_none()) on_progress(job.progress());
  };
  if (job.n_threads() == 1 && rough_ns < kWorthWatchingNs) {
    const py::gil_scoped_release unlocked;
    work(job);
  } else {
    std::future<void> result = start_thread(work, job);
    const auto finished = [&] {
      const py::gil_scoped_release unlocked;
      return result.wait_for(kWatchInterval) == std::future_status::ready;
    };
    try {
      while (!finished()) {
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        report();
      }
    } catch (...) {
      job.cancel();
      result.wait();
      throw;
    }
    result.get();
  }
  report();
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
