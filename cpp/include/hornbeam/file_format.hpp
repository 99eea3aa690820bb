// The parser of model files, for Python and C++ alike. docs/file-format.md gives the layout.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "crc32.hpp"
#include "forest.hpp"
#include "packed_tree.hpp"
#include "table_view.hpp"

namespace hornbeam {

constexpr std::string_view kFileMagic = "\x89HBM\r\n\x1a\n";
constexpr uint32_t kFileVersion = 1;

struct FileHeader {
  char magic[8];
  uint32_t version;
  uint32_t checksum;  // of all that follows the header
  uint64_t size;      // of the whole file
};
static_assert(sizeof(FileHeader) == 24);

// A level or a label: the name of its type, such as "str" or "int", and its text in UTF-8.
struct Value {
  std::string_view type, text;
};

struct StoredColumn {
  std::string_view name;
  ColumnKind kind;
  std::string_view unit, time_zone;
  std::vector<Value> levels;
};

struct StoredClasses {
  std::string_view dtype;
  std::vector<Value> labels;
};

struct StoredArray {
  std::string_view name, dtype;
  std::vector<uint32_t> shape;
  Blob bytes;
};

// Views into the bytes of a file. The trees have yet to pass `validate`.
struct FileContents {
  bool is_ensemble, has_names;
  std::string_view criterion;
  std::vector<StoredColumn> columns;
  uint32_t n_outputs;
  std::vector<StoredClasses> classes;  // one entry an output, or none in regression
  std::vector<Blob> trees;
  std::vector<std::vector<StoredArray>> full_trees;  // one entry a tree, or none

  std::vector<ColumnInfo> column_infos() const {
    std::vector<ColumnInfo> infos;
    for (const StoredColumn& column : columns) {
      infos.push_back({column.kind, static_cast<uint32_t>(column.levels.size())});
    }
    return infos;
  }

  // The most classes of any output; 0 in regression.
  uint32_t n_classes() const {
    std::size_t most = 0;
    for (const StoredClasses& output : classes) most = std::max(most, output.labels.size());
    return static_cast<uint32_t>(most);
  }
};

namespace detail {

inline void require_file(bool condition, const char* fault) {
  if (!condition) {
    throw std::invalid_argument(std::string("The model file is damaged: ") + fault + ".");
  }
}

inline void check_header(const uint8_t* data, std::size_t size) {
  const auto refuse = [](const std::string& reason) { throw std::invalid_argument(reason); };
  const std::string_view start(reinterpret_cast<const char*>(data), std::min<std::size_t>(size, 8));
  if (start != kFileMagic.substr(0, start.size())) {
    refuse("This is not a Hornbeam model file, or its first bytes are damaged.");
  }
  const std::string truncated = "The model file is truncated: it has " + std::to_string(size);
  if (size < sizeof(FileHeader)) refuse(truncated + " bytes.");
  const auto header = load<FileHeader>(data);
  if (header.version > kFileVersion) {
    refuse("The model file has format version " + std::to_string(header.version) +
           ", which is newer than the version " + std::to_string(kFileVersion) +
           " read here. Upgrade Hornbeam; if it is up to date, the file is damaged.");
  }
  require_file(header.version != 0, "its format version is 0");
  if (size < header.size) {
    refuse(truncated + " of " + std::to_string(header.size) + " bytes, or its header is damaged.");
  }
  require_file(size == header.size, "it is longer than its header says");
  require_file(checksum_crc32(data + sizeof header, size - sizeof header) == header.checksum,
               "its checksum does not match");
}

// Reads fields in turn, never past the end. Lists grow as they are read, so that a false count
// cannot claim memory.
class FieldReader {
 public:
  FieldReader(const uint8_t* data, std::size_t size) : data_(data), size_(size) {}

  bool at_end() const { return position_ == size_; }

  uint32_t number(uint32_t largest = UINT32_MAX) {
    const auto value = load<uint32_t>(take(4));
    require_file(value <= largest, "a field is out of range");
    return value;
  }

  std::string_view text() {
    const uint32_t length = number();
    return {reinterpret_cast<const char*>(take(length)), length};
  }

  Blob block() {
    const auto length = load<uint64_t>(take(8));
    take((8 - position_ % 8) % 8);
    return {take(length), static_cast<std::size_t>(length)};
  }

  template <class Read>
  auto list(Read&& read) {
    std::vector<decltype(read())> items;
    for (uint32_t count = number(); count > 0; --count) items.push_back(read());
    return items;
  }

  std::vector<Value> values() {
    return list([&] { return Value{text(), text()}; });
  }

 private:
  const uint8_t* take(uint64_t length) {
    require_file(length <= size_ - position_, "a field runs past its end");
    position_ += static_cast<std::size_t>(length);
    return data_ + position_ - length;
  }

  const uint8_t* data_;
  std::size_t size_, position_ = sizeof(FileHeader);
};

inline void check_counts(const FileContents& file) {
  constexpr uint64_t kMaxCount = (1 << 24) - 1;
  require_file(!file.columns.empty() && file.columns.size() <= kMaxCount,
               "the number of columns is not valid");
  for (const StoredColumn& column : file.columns) {
    const bool has_levels =
        column.kind == ColumnKind::ordinal || column.kind == ColumnKind::nominal;
    require_file(column.levels.size() <= (has_levels ? kMaxCount : 0),
                 "a column has too many levels");
  }
  const uint64_t width = uint64_t{file.n_outputs} * std::max(file.n_classes(), 1u);
  require_file(width != 0 && width <= kMaxCount, "the number of outputs is not valid");
  require_file(file.classes.empty() || file.classes.size() == file.n_outputs,
               "the labels do not match the outputs");
  for (const StoredClasses& output : file.classes) {
    require_file(!output.labels.empty(), "an output has no labels");
  }
  require_file(file.is_ensemble ? !file.trees.empty() : file.trees.size() == 1,
               "the number of trees is not valid");
  require_file(file.full_trees.empty() || file.full_trees.size() == file.trees.size(),
               "the full trees do not match the packed ones");
}

}  // namespace detail

// Throws std::invalid_argument if the bytes are truncated, damaged or of a newer version.
inline FileContents parse_file(const uint8_t* data, std::size_t size) {
  detail::check_header(data, size);
  detail::FieldReader in(data, size);
  const auto column = [&] {
    constexpr auto kLastKind = static_cast<uint32_t>(ColumnKind::ignored);
    return StoredColumn{in.text(), static_cast<ColumnKind>(in.number(kLastKind)), in.text(),
                        in.text(), in.values()};
  };
  const auto array = [&] {
    return StoredArray{in.text(), in.text(), in.list([&] { return in.number(); }), in.block()};
  };
  FileContents file;
  file.is_ensemble = in.number(1);
  file.has_names = in.number(1);
  file.criterion = in.text();
  file.columns = in.list(column);
  file.n_outputs = in.number();
  file.classes = in.list([&] { return StoredClasses{in.text(), in.values()}; });
  file.trees = in.list([&] { return in.block(); });
  file.full_trees = in.list([&] { return in.list(array); });
  detail::require_file(in.at_end(), "bytes follow its last field");
  detail::check_counts(file);
  return file;
}

}  // namespace hornbeam
