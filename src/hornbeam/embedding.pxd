# Scoring from another Cython extension, without the GIL. Compile it as C++17, with
# `hornbeam.get_include()` on the include path. model_file.hpp describes each method.

from libc.stdint cimport int64_t, uint8_t
from libcpp.memory cimport shared_ptr
from libcpp.string cimport string


cdef extern from "hornbeam/model_file.hpp" namespace "hornbeam" nogil:
    cdef cppclass ModelFile:
        ModelFile(const string& path) except +
        ModelFile(const uint8_t* data, size_t size) except +
        size_t n_columns()
        size_t n_outputs()
        size_t width()
        bint is_classifier()
        size_t column_index(const string& name) except +
        double level_code(size_t column, const string& text) except +
        void predict_values(const double* rows, size_t n_rows, double* out) except +
        void predict_classes(const double* rows, size_t n_rows, int64_t* out) except +


# A fitted estimator or a Model crosses as the bytes of its file, so an extension does not depend
# on the version of the library that it was compiled against.
cdef inline shared_ptr[ModelFile] copy_model(object model) except *:
    from hornbeam.model.storage import to_bytes

    cdef bytes data = to_bytes(model)
    return shared_ptr[ModelFile](new ModelFile(<const uint8_t*>data, len(data)))
