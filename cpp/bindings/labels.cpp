// A column of labels as its distinct values, and the position of each row's among them.
#include <cmath>

#include "bindings/common.hpp"
#include "data/arrow_text.hpp"
#include "data/random.hpp"

namespace hornbeam::bindings {

namespace {

py::tuple factorize_text(const py::handle& column) {
  const py::capsule stream = column.attr("__arrow_c_stream__")();
  const ArrowText text(*stream.get_pointer<ArrowStream>());
  TextCoder coder;
  std::vector<int32_t> codes = text.codes(coder);
  py::list distinct(coder.size());
  for (std::size_t code = 0; code < coder.size(); ++code) {
    distinct[code] = py::str(coder.text(code));
  }
  return py::make_tuple(distinct, to_array(std::move(codes)));
}

// Equal values are one, as in a dict. NaN, which equals nothing, gets -1.
py::tuple factorize_objects(const py::array& values) {
  require(values.ndim() == 1 && values.dtype().kind() == 'O', "Expected a column of objects.");
  // Rows mostly share a few objects, which their addresses tell apart without being read.
  struct Met {
    const PyObject* value;
    int32_t code;
  };
  const int address_bits = values.size() < 10'000 ? 8 : 12;
  std::vector<Met> met(std::size_t{1} << address_bits, Met{nullptr, -1});
  py::dict distinct;
  const auto look_up = [&](const py::object& value) -> int32_t {
    if (PyFloat_Check(value.ptr()) && std::isnan(PyFloat_AS_DOUBLE(value.ptr()))) return -1;
    PyObject* code =
        PyDict_SetDefault(distinct.ptr(), value.ptr(), py::int_(distinct.size()).ptr());
    if (!code) throw py::error_already_set();
    return static_cast<int32_t>(PyLong_AsLong(code));
  };

  const ColumnView column{static_cast<const char*>(values.data()), values.strides(0)};
  std::vector<int32_t> codes(values.size());
  for (std::size_t row = 0; row < codes.size(); ++row) {
    auto* value = column.at<PyObject*>(row);
    Met& last = met[Random(reinterpret_cast<uintptr_t>(value)).next() >> (64 - address_bits)];
    if (last.value != value) {
      last = {value, value ? look_up(py::reinterpret_borrow<py::object>(value)) : -1};
    }
    codes[row] = last.code;
  }
  return py::make_tuple(py::list(distinct), to_array(std::move(codes)));
}

}  // namespace

void register_labels(py::module_& module) {
  module.def("factorize_text", &factorize_text);
  module.def("factorize_objects", &factorize_objects);
}

}  // namespace hornbeam::bindings
