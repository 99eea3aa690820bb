// Loads a saved model and scores rows. It needs C++17 and nothing else: no Python, no library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "file_format.hpp"
#include "forest.hpp"
#include "mapped_file.hpp"
#include "scorer.hpp"
#include "table_view.hpp"
#include "validate.hpp"

namespace hornbeam {

// A model that has been checked in full. It never changes, so any number of threads may share it.
//
// A row is one double a column, in the order of `columns()`: a number, a time in microseconds, a
// code from `level_code`, or `kMissing`.
class ModelFile {
 public:
  static constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

  // Maps the file. Throws std::system_error if it cannot be read, and std::invalid_argument if it
  // is truncated, damaged or of a newer version.
  explicit ModelFile(const std::filesystem::path& path)
      : mapped_(path), contents_(parse_file(mapped_->data(), mapped_->size())) {}

  // The same from a copy of the bytes of a file.
  ModelFile(const uint8_t* data, std::size_t size)
      : copied_(data, data + size), contents_(parse_file(copied_.data(), size)) {}

  ModelFile(const ModelFile&) = delete;
  ModelFile(ModelFile&&) = default;

  const std::vector<StoredColumn>& columns() const { return contents_.columns; }
  std::size_t n_columns() const { return columns().size(); }
  std::size_t n_outputs() const { return contents_.n_outputs; }
  bool is_classifier() const { return !contents_.classes.empty(); }

  // The number of values that `predict_values` gives a row.
  std::size_t width() const { return forest_.width(); }

  // The labels of a classifier, by class code.
  const std::vector<Value>& labels(std::size_t output = 0) const {
    return contents_.classes.at(output).labels;
  }

  std::size_t column_index(std::string_view name) const {
    for (std::size_t column = 0; column < n_columns(); ++column) {
      if (columns()[column].name == name) return column;
    }
    throw std::invalid_argument("The model has no column called " + std::string(name) + ".");
  }

  // The code of the level with this text, or that of a level which training never met.
  double level_code(std::size_t column, std::string_view text) const {
    const auto& codes = level_codes_.at(column);
    const auto found = codes.find(text);
    return static_cast<double>(found != codes.end() ? found->second
                                                    : columns()[column].levels.size());
  }

  // Writes n_rows × width() values: for each output, the prediction or the probabilities.
  void predict_values(const double* rows, std::size_t n_rows, double* out) const {
    mean_values(forest_, table_of(rows, n_rows), out);
  }

  // Writes n_rows × n_outputs() codes into `labels`.
  void predict_classes(const double* rows, std::size_t n_rows, int64_t* out) const {
    if (!is_classifier()) throw std::invalid_argument("A regression model has no classes.");
    best_classes(forest_, table_of(rows, n_rows), out);
    for (std::size_t i = 0; i < n_rows * n_outputs(); ++i) {
      require_sound(static_cast<std::size_t>(out[i]) < labels(i % n_outputs()).size(),
                    "a leaf names a class that does not exist");
    }
  }

  // For `Scorer`, which takes columns of any type and stride, and finds leaves too.
  const Forest& forest() const { return forest_; }

 private:
  using LevelCodes = std::vector<std::unordered_map<std::string_view, std::size_t>>;

  static Forest checked_forest(const FileContents& file) {
    Forest forest(file.column_infos(), file.n_outputs, file.n_classes(), file.trees);
    validate(forest);
    return forest;
  }

  static LevelCodes index_levels(const FileContents& file) {
    LevelCodes indexes;
    for (const StoredColumn& column : file.columns) {
      auto& codes = indexes.emplace_back();
      for (std::size_t code = 0; code < column.levels.size(); ++code) {
        codes.emplace(column.levels[code].text, code);
      }
    }
    return indexes;
  }

  TableView table_of(const double* rows, std::size_t n_rows) const {
    TableView table{n_rows, n_columns(), std::vector<ColumnView>(n_columns()), {}};
    const auto stride = static_cast<std::ptrdiff_t>(n_columns() * sizeof(double));
    for (std::size_t column = 0; n_rows != 0 && column < n_columns(); ++column) {
      table.columns[column] = {reinterpret_cast<const char*>(rows + column), stride, Dtype::f64};
    }
    return table;
  }

  std::optional<MappedFile> mapped_;
  std::vector<uint8_t> copied_;
  FileContents contents_;
  Forest forest_ = checked_forest(contents_);
  LevelCodes level_codes_ = index_levels(contents_);
};

}  // namespace hornbeam
