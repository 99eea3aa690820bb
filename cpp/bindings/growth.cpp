// The builder, and the draws of rows that its trees get.
#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>

#include "bindings/common.hpp"
#include "bindings/growth_inputs.hpp"
#include "data/checksum.hpp"
#include "grow/forest.hpp"

namespace hornbeam::bindings {

namespace {

// Rough times on one core. A tree can be as deep as it has rows, so err on the long side.
constexpr double kRankNsPerCell = 5, kGrowNsPerCell = 10, kDrawNsPerRow = 3;
// Opening and dividing a node cost as much as searching this many columns.
constexpr double kOverheadColumns = 4;

class Builder {
 public:
  Builder(const py::handle& buffers, const py::handle& schema, const py::handle& target,
          int n_threads)
      : buffers_(py::reinterpret_borrow<py::object>(buffers)),
        target_(read_target(target)),
        n_threads_(n_threads) {
    const TableView& view = table_view(buffers);
    const std::vector<ColumnInfo> infos = column_infos(schema);
    require(view.n_columns == infos.size() && !infos.empty(),
            "The table does not match its schema.");
    require(view.n_rows == count_rows(target_) && view.n_rows > 0,
            "The table does not match its target.");
    run_job(n_threads, kRankNsPerCell * view.n_rows * view.n_columns,
            [&](Job& job) { table_.emplace(view, infos, job); });
  }

  py::dict tree(const py::handle& options, const py::handle& sampling,
                const py::handle& weights) const {
    return to_dict(grow(options, sampling, weights, true, 1, py::none(), grow_tree));
  }

  template <class Result, Result (*Grow)(const Problem&, const Sampler&, const TreeNumbers&, Job&)>
  py::list forest(const py::handle& options, const py::handle& sampling, const py::handle& weights,
                  const TreeNumbers& numbers, const py::object& on_progress) const {
    constexpr bool in_detail = std::is_same_v<Result, std::vector<TreeArrays>>;
    require(in_detail || !options.attr("multiway").cast<bool>(),
            "Multiway trees are packed from a Tree.");
    Result grown = grow(options, sampling, weights, in_detail, numbers.size(), on_progress,
                        [&](const Problem& problem, const Sampler& sampler, Job& job) {
                          return Grow(problem, sampler, numbers, job);
                        });
    py::list results;
    for (auto& each : grown) {
      if constexpr (in_detail) {
        results.append(to_dict(std::move(each)));
      } else {
        results.append(to_array(std::move(each)));
      }
    }
    return results;
  }

 private:
  template <class Grow,
            class Result = std::invoke_result_t<Grow, const Problem&, const Sampler&, Job&>>
  Result grow(const py::handle& options, const py::handle& sampling, const py::handle& weights,
              bool in_detail, std::size_t n_trees, const py::object& on_progress,
              Grow&& grow) const {
    Problem problem{*table_, target_, read_options(options, target_, table_->n_columns()),
                    in_detail};
    SamplingOptions drawing = read_sampling(sampling, weights, target_);
    const double n_rows = table_->n_rows();
    const double n_tried = std::min(problem.options.max_features, table_->n_columns());
    const double cells_a_tree = n_rows * std::log2(n_rows + 1) * (n_tried + kOverheadColumns);
    Result result;
    const auto work = [&](Job& job) {
      if (problem.options.rules.random_thresholds) {
        problem.key_values = list_key_values(*table_, job);
      }
      result = grow(problem, Sampler(std::move(drawing), target_, table_->n_rows()), job);
    };
    run_job(n_threads_, kGrowNsPerCell * n_trees * cells_a_tree, work, on_progress);
    return result;
  }

  py::object buffers_;  // `table_` borrows from it
  Target target_;
  std::optional<RankedTable> table_;
  int n_threads_;
};

py::array_t<uint32_t> draw_counts(const py::handle& sampling, const py::handle& source,
                                  const py::handle& weights, uint64_t tree) {
  const Target target = read_target(source);
  const Sampler sampler(read_sampling(sampling, weights, target), target, count_rows(target));
  py::array_t<uint32_t> counts(sampler.n_rows());
  sampler.draw(tree, counts.mutable_data());
  return counts;
}

py::array_t<uint8_t> in_bag_bits(const py::handle& sampling, const py::handle& source,
                                 const py::handle& weights, const TreeNumbers& numbers,
                                 int n_threads) {
  const Target target = read_target(source);
  const Sampler sampler(read_sampling(sampling, weights, target), target, count_rows(target));
  const std::size_t row_bytes = divide_up(sampler.n_rows(), 8);
  std::vector<uint8_t> bits(numbers.size() * row_bytes);
  run_job(n_threads, kDrawNsPerRow * numbers.size() * sampler.n_rows(), [&](Job& job) {
    job.for_each(numbers.size(), [&](std::size_t i, int) {
      BlockVector<uint32_t> counts(sampler.n_rows());
      sampler.draw(numbers[i], counts.data());
      uint8_t* const own = &bits[i * row_bytes];
      for (uint32_t row = 0; row < counts.size(); ++row) {
        own[row / 8] |= (counts[row] > 0) << row % 8;
      }
    });
  });
  return to_array(std::move(bits)).reshape({numbers.size(), row_bytes});
}

uint64_t checksum(const py::handle& buffers, const py::handle& schema, bool by_row, int n_threads) {
  const TableView& table = table_view(buffers);
  const std::vector<ColumnInfo> infos = column_infos(schema);
  require(table.n_columns == infos.size(), "The table does not match its schema.");
  uint64_t result = 0;
  run_job(n_threads, 1.0 * table.n_rows * table.n_columns,
          [&](Job& job) { result = table_checksum(table, infos, by_row, job); });
  return result;
}

}  // namespace

void register_growth(py::module_& module) {
  py::class_<Builder>(module, "Builder")
      .def(py::init<const py::handle&, const py::handle&, const py::handle&, int>())
      .def("grow_tree", &Builder::tree)
      .def("grow_trees", &Builder::forest<std::vector<TreeArrays>, grow_trees>)
      .def("grow_packed", &Builder::forest<std::vector<std::vector<uint8_t>>, grow_packed>);
  module.def("table_checksum", &checksum);
  module.def("draw_counts", &draw_counts);
  module.def("in_bag_bits", &in_bag_bits);
}

}  // namespace hornbeam::bindings
