# cython: language_level=3, boundscheck=False, wraparound=False, freethreading_compatible=True
"""NumPy buffers as C++ views, without a copy, and the quick way in for scoring a few rows."""

from cpython.buffer cimport (
    PyBUF_SIMPLE, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
)
from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

import numpy as np


cdef extern from "hornbeam/table_view.hpp" namespace "hornbeam":
    cdef enum class Dtype(uint8_t):
        f32, f64, i8, i16, i32, i64, u8, u16, u32, u64

    cdef enum class ColumnKind(uint8_t):
        numeric, ordinal, nominal, ignored

    cdef cppclass ColumnInfo:
        ColumnKind kind
        uint32_t n_levels

    cdef cppclass ColumnView:
        const char* data
        Py_ssize_t stride
        Dtype dtype

    cdef cppclass SparseView:
        const int64_t* starts
        const int32_t* indices
        ColumnView values

    cdef cppclass TableView:
        size_t n_rows
        size_t n_columns
        vector[ColumnView] columns
        SparseView sparse


cdef extern from "hornbeam/scorer.hpp" namespace "hornbeam" nogil:
    cdef cppclass Blob:
        const uint8_t* data
        size_t size
        uint32_t width() except +

    cdef cppclass Forest:
        Forest(vector[ColumnInfo], uint32_t, uint32_t, const vector[Blob]&) except +
        size_t n_columns()
        uint32_t width()
        double rough_ns(size_t)

    void mean_values(const Forest&, const TableView&, double*) except +
    void best_classes(const Forest&, const TableView&, int64_t*) except +


# Work below the first figure is not worth threads. Below the second it is not worth releasing the
# GIL, which can take milliseconds to win back in a busy server.
cdef double BRIEF_NS = 3e5
cdef double INSTANT_NS = 1e4
cdef size_t MOST_REQUEST_ROWS = 256

cdef object empty = np.empty, ndarray = np.ndarray
cdef object FLOAT64 = np.dtype(np.float64), INT64 = np.dtype(np.int64)
cdef tuple KINDS = ("numeric", "ordinal", "nominal", "ignored")
cdef dict DTYPES = {
    np.dtype(name): code
    for code, name in enumerate(["f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
}
DTYPES[np.dtype(bool)] = <int>Dtype.u8


cdef class HeldBuffers:
    """Keeps buffers in place for as long as it lives."""

    cdef vector[Py_buffer] held

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.held.size()):
            PyBuffer_Release(&self.held[i])


cdef class TableBuffers(HeldBuffers):
    """Holds the arrays of a `Table`, or a bare matrix, while C++ reads them through `capsule`."""

    cdef TableView view

    def __cinit__(self, table):
        cdef ColumnView column
        cdef Py_ssize_t step
        cdef size_t i
        columns = table if type(table) is ndarray else table.columns
        if isinstance(columns, list):
            self.view.n_rows = table.n_rows
            self.view.n_columns = len(columns)
            self.held.reserve(self.view.n_columns)
            shape = (table.n_rows,)
            for array in columns:
                if array.shape != shape:
                    raise ValueError("The columns of a table must have the same length.")
                self.view.columns.push_back(self.hold(array))
        elif isinstance(columns, ndarray):
            self.view.n_rows, self.view.n_columns = columns.shape
            column = self.hold(columns)
            step = self.held.back().strides[1]
            self.view.columns.resize(self.view.n_columns, column)
            for i in range(self.view.n_columns):
                self.view.columns[i].data = column.data + <Py_ssize_t>i * step
        else:
            self.view.n_rows, self.view.n_columns = columns.shape
            column = self.hold(np.ascontiguousarray(columns.indptr, np.int64))
            self.view.sparse.starts = <const int64_t*>column.data
            column = self.hold(np.ascontiguousarray(columns.indices, np.int32))
            self.view.sparse.indices = <const int32_t*>column.data
            self.view.sparse.values = self.hold(columns.data)

    cdef ColumnView hold(self, array) except *:
        """The first column of `array`, which stays in place until this object goes."""
        cdef ColumnView column
        cdef Py_buffer buffer
        column.dtype = <Dtype><int>DTYPES[array.dtype]
        PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES)
        self.held.push_back(buffer)
        column.data = <const char*>buffer.buf
        column.stride = buffer.strides[0]
        return column

    @property
    def capsule(self):
        return PyCapsule_New(&self.view, NULL, NULL)


cdef class ForestBuffers(HeldBuffers):
    """Holds packed trees while C++ reads them through `capsule`, and scores small tables itself.

    `brief_rows` is the most rows that are best scored here, on the caller's thread.
    """

    cdef unique_ptr[Forest] forest
    cdef readonly size_t brief_rows
    cdef readonly uint32_t n_outputs
    cdef bint takes_numbers

    def __cinit__(self, schema, classes, packed):
        cdef vector[ColumnInfo] infos
        cdef vector[Blob] blobs
        cdef Py_buffer buffer
        for column in schema.columns:
            infos.resize(infos.size() + 1)
            infos.back().kind = <ColumnKind><int>KINDS.index(column.kind)
            infos.back().n_levels = len(column.levels)
        for blob in packed:
            PyObject_GetBuffer(blob, &buffer, PyBUF_SIMPLE)
            self.held.push_back(buffer)
            blobs.resize(blobs.size() + 1)
            blobs.back().data = <const uint8_t*>buffer.buf
            blobs.back().size = buffer.len
        self.n_outputs = blobs.at(0).width() if classes is None else len(classes)
        cdef uint32_t n_classes = 0 if classes is None else max(map(len, classes))
        self.forest.reset(new Forest(infos, self.n_outputs, n_classes, blobs))
        self.takes_numbers = schema.takes_numbers
        self.brief_rows = <size_t>max(BRIEF_NS / self.forest.get().rough_ns(1), 1.0)
        # A batch is worth threads sooner than a request, whose idle workers would burden a server.
        self.brief_rows = min(self.brief_rows, max(self.brief_rows // 3, MOST_REQUEST_ROWS))

    def is_ready(self, X):
        """Whether `X` is a small matrix that `score` can take as it is, with no encoding."""
        if type(X) is not ndarray or not self.takes_numbers:
            return False
        cdef tuple shape = X.shape
        return (
            len(shape) == 2
            and <size_t>shape[0] <= self.brief_rows
            and <size_t>shape[1] == self.forest.get().n_columns()
            and X.dtype in DTYPES
        )

    def score(self, table, bint as_classes):
        """Mean leaf values, (rows, outputs * classes), or the best class codes, (rows, outputs)."""
        cdef TableBuffers rows = TableBuffers.__new__(TableBuffers, table)
        cdef Forest* forest = self.forest.get()
        cdef Py_buffer out
        if as_classes:
            results = empty((rows.view.n_rows, self.n_outputs), INT64)
        else:
            results = empty((rows.view.n_rows, forest.width()), FLOAT64)
        PyObject_GetBuffer(results, &out, PyBUF_WRITABLE)
        try:
            if forest.rough_ns(rows.view.n_rows) < INSTANT_NS:
                fill(forest[0], rows.view, as_classes, out.buf)
            else:
                with nogil:
                    fill(forest[0], rows.view, as_classes, out.buf)
        finally:
            PyBuffer_Release(&out)
        return results

    @property
    def capsule(self):
        return PyCapsule_New(self.forest.get(), NULL, NULL)


cdef int fill(Forest& forest, TableView& rows, bint as_classes, void* out) except -1 nogil:
    if as_classes:
        best_classes(forest, rows, <int64_t*>out)
    else:
        mean_values(forest, rows, <double*>out)
    return 0
