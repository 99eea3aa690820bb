// Scores rows with a saved model, and no Python.
//
//   c++ -std=c++17 -O2 -I "$(python -c 'import hornbeam; print(hornbeam.get_include())')"
//       score.cpp -o score
//   ./score model.hbm < rows.tsv
//
// The input is tab-separated, with column names in its first line. An empty field is missing.

#include <hornbeam/model_file.hpp>

#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

using hornbeam::ColumnKind;
using hornbeam::ModelFile;

std::vector<std::string> split_fields(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream stream(line + '\t');
  for (std::string field; std::getline(stream, field, '\t');) fields.push_back(field);
  return fields;
}

double encode(const ModelFile& model, std::size_t column, const std::string& field) {
  const ColumnKind kind = model.columns()[column].kind;
  if (field.empty() || kind == ColumnKind::ignored) return ModelFile::kMissing;
  return kind == ColumnKind::numeric ? std::stod(field) : model.level_code(column, field);
}

// Prints the label, if there is one, and then the probabilities or the prediction.
void score(const ModelFile& model, const std::vector<double>& row) {
  if (model.is_classifier()) {
    std::vector<int64_t> codes(model.n_outputs());
    model.predict_classes(row.data(), 1, codes.data());
    for (std::size_t output = 0; output < codes.size(); ++output) {
      std::cout << model.labels(output)[codes[output]].text << '\t';
    }
  }
  std::vector<double> values(model.width());
  model.predict_values(row.data(), 1, values.data());
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::cout << std::setprecision(17) << values[i] << (i + 1 < values.size() ? '\t' : '\n');
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("Usage: score MODEL < ROWS");
  const ModelFile model(argv[1]);

  std::string line;
  std::getline(std::cin, line);
  std::vector<std::size_t> columns;
  for (const std::string& name : split_fields(line)) columns.push_back(model.column_index(name));

  while (std::getline(std::cin, line)) {
    const std::vector<std::string> fields = split_fields(line);
    std::vector<double> row(model.n_columns(), ModelFile::kMissing);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      row[columns[i]] = encode(model, columns[i], fields.at(i));
    }
    score(model, row);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
