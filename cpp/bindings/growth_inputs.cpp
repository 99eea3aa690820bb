#include "bindings/growth_inputs.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>

namespace hornbeam::bindings {

namespace {

const std::map<std::string, Criterion> kCriteria = {
    {"gini", Criterion::gini},
    {"entropy", Criterion::entropy},
    {"gain_ratio", Criterion::gain_ratio},
    {"squared_error", Criterion::squared_error},
    {"poisson", Criterion::poisson},
    {"absolute_error", Criterion::absolute_error},
};
const std::map<std::string, SearchMethod> kMethods = {
    {"fastest", SearchMethod::fastest},
    {"network", SearchMethod::network},
    {"buckets", SearchMethod::buckets},
    {"sorted", SearchMethod::sorted},
};

// None gives an empty vector.
template <class T>
std::vector<T> to_vector(const py::handle& values, std::size_t size) {
  if (values.is_none()) return {};
  const Array<T> array(py::reinterpret_borrow<py::object>(values));
  require(static_cast<std::size_t>(array.size()) == size, "An array has the wrong length.");
  return {array.data(), array.data() + size};
}

}  // namespace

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

GrowthOptions read_options(const py::handle& source, const Target& target, uint32_t n_columns) {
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
  rules.monotonic = to_vector<int8_t>(source.attr("monotonic"), n_columns);
  options.max_depth = count("max_depth");
  options.max_leaf_nodes = std::max(count("max_leaf_nodes"), 1u);
  options.min_samples_split = count("min_samples_split");
  options.min_samples_leaf = std::max(count("min_samples_leaf"), 1u);
  options.max_features = std::max(count("max_features"), 1u);
  options.root_feature = count("root_feature");
  options.min_weight_fraction_leaf = source.attr("min_weight_fraction_leaf").cast<double>();
  options.min_impurity_decrease = source.attr("min_impurity_decrease").cast<double>();
  options.in_ensemble = source.attr("in_ensemble").cast<bool>();
  require((rules.criterion <= Criterion::gain_ratio) == target.has_classes(),
          "The criterion does not suit the target.");
  require(rules.monotonic.empty() || (target.n_outputs == 1 && target.n_classes <= 2),
          "Monotonic constraints need one output, and at most two classes.");
  require(options.root_feature == Split::kNoColumn || options.root_feature < n_columns,
          "root_feature is not a column.");
  return options;
}

}  // namespace hornbeam::bindings
