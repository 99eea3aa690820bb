#include <pybind11/stl/filesystem.h>

#include "bindings/common.hpp"
#include "hornbeam/file_format.hpp"
#include "hornbeam/mapped_file.hpp"

namespace hornbeam::bindings {

namespace {

using ByteArray = py::array_t<uint8_t, py::array::c_style>;

ByteArray map_file(const std::filesystem::path& path) {
  try {
    auto file = std::make_unique<MappedFile>(path);
    const py::capsule owner(file.get(), [](void* p) { delete static_cast<MappedFile*>(p); });
    const MappedFile& kept = *file.release();
    ByteArray bytes(static_cast<py::ssize_t>(kept.size()), kept.data(), owner);
    bytes.attr("flags").attr("writeable") = false;
    return bytes;
  } catch (const std::system_error& error) {
    const py::str name(py::cast(path));
    errno = error.code().value();
    PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, name.ptr());
    throw py::error_already_set();
  }
}

// Python's strings may hold lone surrogates, which strict UTF-8 would refuse.
py::str text(std::string_view utf8) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(utf8.data(), static_cast<py::ssize_t>(utf8.size()), "surrogatepass");
  if (!decoded) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

template <class Item, class Convert>
py::list list_of(const std::vector<Item>& items, Convert&& convert) {
  py::list converted;
  for (const Item& item : items) converted.append(convert(item));
  return converted;
}

py::list values(const std::vector<Value>& stored) {
  return list_of(stored, [](Value v) { return py::make_tuple(text(v.type), text(v.text)); });
}

py::dict parse_model_file(const ByteArray& bytes) {
  const uint8_t* data = bytes.data();
  const auto size = static_cast<std::size_t>(bytes.size());
  FileContents file;
  run_job(1, static_cast<double>(size), [&](Job&) { file = parse_file(data, size); });

  const auto view = [&](Blob part) {
    return ByteArray(static_cast<py::ssize_t>(part.size), part.data, bytes);
  };
  const auto column = [](const StoredColumn& c) {
    return py::make_tuple(text(c.name), static_cast<int>(c.kind), text(c.unit), text(c.time_zone),
                          values(c.levels));
  };
  const auto classes = [](const StoredClasses& c) {
    return py::make_tuple(text(c.dtype), values(c.labels));
  };
  const auto array = [&](const StoredArray& a) {
    const py::list shape = list_of(a.shape, [](uint32_t length) { return length; });
    return py::make_tuple(text(a.name), text(a.dtype), shape, view(a.bytes));
  };
  const auto full_tree = [&](const std::vector<StoredArray>& tree) { return list_of(tree, array); };
  using namespace py::literals;
  return py::dict("is_ensemble"_a = file.is_ensemble, "has_names"_a = file.has_names,
                  "criterion"_a = text(file.criterion), "columns"_a = list_of(file.columns, column),
                  "n_outputs"_a = file.n_outputs, "classes"_a = list_of(file.classes, classes),
                  "trees"_a = list_of(file.trees, view),
                  "full_trees"_a = list_of(file.full_trees, full_tree));
}

}  // namespace

void register_storage(py::module_& module) {
  module.attr("FILE_MAGIC") = py::bytes(kFileMagic);
  module.attr("FILE_VERSION") = kFileVersion;
  module.def("map_file", &map_file);
  module.def("parse_model_file", &parse_model_file);
}

}  // namespace hornbeam::bindings
