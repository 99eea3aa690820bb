// libFuzzer's target: whatever bytes load must score and unpack without a fault.

#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <vector>

#include "hornbeam/model_file.hpp"
#include "score/unpack.hpp"

namespace {

using namespace hornbeam;

// Random changes would never get past the size and the checksum.
std::vector<uint8_t> resealed(const uint8_t* data, std::size_t size) {
  std::vector<uint8_t> bytes(data, data + size);
  auto header = load<FileHeader>(data);
  header.size = size;
  header.checksum = checksum_crc32(data + sizeof header, size - sizeof header);
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

void score(const ModelFile& model, const std::vector<double>& choices) {
  const std::size_t n_rows = 2 * choices.size();
  std::vector<double> rows(n_rows * model.n_columns());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = choices[(i * 2654435761u >> 7) % choices.size()];
  }
  std::vector<double> values(n_rows * model.width());
  model.predict_values(rows.data(), n_rows, values.data());
  if (!model.is_classifier()) return;
  std::vector<int64_t> codes(model.n_outputs());
  model.predict_classes(rows.data(), 1, codes.data());
}

void try_bytes(const uint8_t* data, std::size_t size) try {
  const ModelFile model(data, size);
  if (model.width() > 4096) return;  // a valid model, whose results would only fill memory
  const double infinity = std::numeric_limits<double>::infinity();
  score(model, {0, 1, 2, 3, 0.5});
  score(model, {-infinity, -1, 0, 0.1, 1, 4, 40, 700, 1e15, infinity, ModelFile::kMissing});
  const Forest& forest = model.forest();
  const GainRule rule = model.is_classifier() ? GainRule::gini : GainRule::squared_error;
  std::vector<double> gains(model.n_columns());
  for (std::size_t tree = 0; tree < forest.n_trees(); ++tree) {
    unpack(forest, tree, rule);
    add_gains(forest, tree, rule, gains.data());
    number_leaves(forest.trees()[tree], nullptr);
  }
} catch (const std::invalid_argument&) {
  // The refusal that a damaged file should get.
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, std::size_t size) {
  try_bytes(data, size);
  if (size >= sizeof(FileHeader)) try_bytes(resealed(data, size).data(), size);
  return 0;
}
