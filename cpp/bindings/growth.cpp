#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>

#include "bindings/common.hpp"
#include "grow/forest.hpp"

namespace hornbeam::bindings {

namespace {

const std::map<std::string, Criterion> kCriteria = {{"gini", Criterion::gini},
                                                    {"entropy", Criterion::entropy},
                                                    {"gain_ratio", Criterion::gain_ratio},
                                                    {"squared_error", Criterion::squared_error},
                                                    {"poisson", Criterion::poisson},
                                                    {"absolute_error", Criterion::absolute_error}};
const std::map<std::string, SearchMethod> kMethods = {{"fastest", SearchMethod::fastest},
                                                      {"network", SearchMethod::network},
                                                      {"buckets", SearchMethod::buckets},
                                                      {"sorted", SearchMethod::sorted}};
const std::vector<std::string> kInstructionSets = {"portable", "avx2", "avx512"};

void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

// None gives an empty vector.
template <class T>
std::vector<T> to_vector(const py::handle& values, std::size_t size) {
  if (values.is_none()) return {};
  const Array<T> array(py::reinterpret_borrow<py::object>(values));
  require(static_cast<std::size_t>(array.size()) == size, "An array has the wrong length.");
  return {array.data(), array.data() + size};
}

Target read_target(const py::handle& source) {
  Target target;
  const py::array values = source.attr("values");
  target.n_outputs = static_cast<uint32_t>(values.shape(1));
  if (source.attr("classes").is_none()) {
    target.set_numbers(Array<double>(values).data(), values.size());
    return target;
  }
  for (const py::handle labels : source.attr("classes")) {
    target.n_classes = std::max(target.n_classes, static_cast<uint32_t>(py::len(labels)));
  }
  target.labels = to_vector<int32_t>(values, values.size());
  const auto is_class = [&](int32_t label) {
    return static_cast<uint32_t>(label) < target.n_classes;
  };
  require(std::all_of(target.labels.begin(), target.labels.end(), is_class),
          "A label is not one of the classes.");
  return target;
}

uint32_t count_rows(const Target& target) {
  return static_cast<uint32_t>(std::max(target.labels.size(), target.numbers.size()) /
                               target.n_outputs);
}

SamplingOptions read_sampling(const py::handle& source, const py::handle& weights,
                              const Target& target) {
  SamplingOptions sampling;
  sampling.seed = source.attr("seed").cast<uint64_t>();
  sampling.n_draws = source.attr("n_draws").cast<std::optional<uint64_t>>().value_or(0);
  sampling.weights = to_vector<double>(weights, count_rows(target));
  sampling.groups = to_vector<int32_t>(source.attr("groups"), count_rows(target));
  sampling.balanced = source.attr("balanced").cast<bool>();
  sampling.balance_weights = source.attr("balance_weights").cast<bool>();
  require(target.has_classes() || !(sampling.balanced || sampling.balance_weights),
          "Only classes can be balanced.");
  return sampling;
}

class Builder {
 public:
  Builder(const py::handle& buffers, const py::handle& schema, const py::handle& target,
          int n_threads)
      : target_(read_target(target)), n_threads_(n_threads) {
    const TableView& view = table_view(buffers);
    const std::vector<ColumnInfo> infos = column_infos(schema);
    require(view.n_columns == infos.size() && !infos.empty(),
            "The table does not match its schema.");
    require(view.n_rows == count_rows(target_) && view.n_rows > 0,
            "The table does not match its target.");
    run_job(n_threads, 5.0 * view.n_rows * view.n_columns,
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
    const Problem problem{*table_, target_, read_options(options), in_detail};
    SamplingOptions drawing = read_sampling(sampling, weights, target_);
    const double n_rows = table_->n_rows(),
                 n_tried = std::min(problem.options.max_features, table_->n_columns());
    // A tree can be as deep as it has rows, so err on the long side.
    const double rough_ns = 10.0 * n_trees * n_rows * std::log2(n_rows + 1) * (n_tried + 4);
    Result result;
    run_job(
        n_threads_, rough_ns,
        [&](Job& job) {
          result = grow(problem, Sampler(std::move(drawing), target_, table_->n_rows()), job);
        },
        on_progress);
    return result;
  }

  GrowthOptions read_options(const py::handle& source) const {
    const auto count = [&](const char* name) {
      const double value = source.attr(name).cast<std::optional<double>>().value_or(kNoLimit);
      return static_cast<uint32_t>(std::clamp<double>(value, 0, kNoLimit));
    };
    GrowthOptions options;
    SplitRules& rules = options.rules;
    rules.criterion = kCriteria.at(source.attr("criterion").cast<std::string>());
    rules.method = kMethods.at(source.attr("search_method").cast<std::string>());
    rules.random_thresholds = source.attr("random_thresholds").cast<bool>();
    rules.multiway = source.attr("multiway").cast<bool>();
    rules.monotonic = to_vector<int8_t>(source.attr("monotonic"), table_->n_columns());
    options.max_depth = count("max_depth");
    options.max_leaf_nodes = std::max(count("max_leaf_nodes"), 1u);
    options.min_samples_split = count("min_samples_split");
    options.min_samples_leaf = std::max(count("min_samples_leaf"), 1u);
    options.max_features = std::max(count("max_features"), 1u);
    options.root_feature = count("root_feature");
    options.min_weight_fraction_leaf = source.attr("min_weight_fraction_leaf").cast<double>();
    options.min_impurity_decrease = source.attr("min_impurity_decrease").cast<double>();
    options.in_ensemble = source.attr("in_ensemble").cast<bool>();
    require((rules.criterion <= Criterion::gain_ratio) == target_.has_classes(),
            "The criterion does not suit the target.");
    require(rules.monotonic.empty() || (target_.n_outputs == 1 && target_.n_classes <= 2),
            "Monotonic constraints need one output, and at most two classes.");
    require(options.root_feature == Split::kNoColumn || options.root_feature < table_->n_columns(),
            "root_feature is not a column.");
    return options;
  }

  Target target_;
  std::optional<RankedTable> table_;
  int n_threads_;
};

py::array_t<uint32_t> draw_counts(const py::handle& sampling, const py::handle& source,
                                  const py::handle& weights, uint64_t tree) {
  const Target target = read_target(source);
  BlockVector<uint32_t> counts;
  Sampler(read_sampling(sampling, weights, target), target, count_rows(target)).draw(tree, counts);
  return py::array_t<uint32_t>(counts.size(), counts.data());
}

py::array_t<uint8_t> in_bag_bits(const py::handle& sampling, const py::handle& source,
                                 const py::handle& weights, const TreeNumbers& numbers,
                                 int n_threads) {
  const Target target = read_target(source);
  const Sampler sampler(read_sampling(sampling, weights, target), target, count_rows(target));
  const std::size_t row_bytes = (std::size_t{sampler.n_rows()} + 7) / 8;
  std::vector<uint8_t> bits(numbers.size() * row_bytes);
  run_job(n_threads, 3.0 * numbers.size() * sampler.n_rows(), [&](Job& job) {
    job.for_each(numbers.size(), [&](std::size_t i, int) {
      BlockVector<uint32_t> counts;
      sampler.draw(numbers[i], counts);
      uint8_t* const own = &bits[i * row_bytes];
      for (uint32_t row = 0; row < counts.size(); ++row)
        own[row / 8] |= (counts[row] > 0) << row % 8;
    });
  });
  return to_array(std::move(bits)).reshape({numbers.size(), row_bytes});
}

}  // namespace

void register_growth(py::module_& module) {
  py::class_<Builder>(module, "Builder")
      .def(py::init<const py::handle&, const py::handle&, const py::handle&, int>())
      .def("grow_tree", &Builder::tree)
      .def("grow_trees", &Builder::forest<std::vector<TreeArrays>, grow_trees>)
      .def("grow_packed", &Builder::forest<std::vector<std::vector<uint8_t>>, grow_packed>);
  module.def("draw_counts", &draw_counts);
  module.def("in_bag_bits", &in_bag_bits);
  module.def("instruction_set",
             [] { return kInstructionSets[static_cast<int>(instruction_set())]; });
  module.def("limit_instruction_set", [](const std::string& name) {
    const auto found = std::find(kInstructionSets.begin(), kInstructionSets.end(), name);
    require(found != kInstructionSets.end(), "There is no such instruction set.");
    limit_instruction_set(static_cast<InstructionSet>(found - kInstructionSets.begin()));
  });
}

}  // namespace hornbeam::bindings
