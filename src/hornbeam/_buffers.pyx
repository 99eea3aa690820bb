# cython: language_level=3, boundscheck=False, wraparound=False, freethreading_compatible=True
"""NumPy buffers as column views, without a copy."""

from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int32_t, int64_t, uint8_t
from libcpp.vector cimport vector

import numpy as np


cdef extern from "hornbeam/table_view.hpp" namespace "hornbeam":
    cdef enum class Dtype(uint8_t):
        f32, f64, i8, i16, i32, i64, u8, u16, u32, u64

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


cdef dict DTYPES = {
    np.dtype(name): code
    for code, name in enumerate(["f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
}
DTYPES[np.dtype(bool)] = <int>Dtype.u8


cdef class TableBuffers:
    """Holds the arrays of a `Table` while C++ reads them through `capsule`."""

    cdef TableView view
    cdef vector[Py_buffer] held

    def __cinit__(self, table):
        cdef ColumnView column
        columns = table.columns
        self.view.n_rows = table.n_rows
        if isinstance(columns, list):
            self.view.n_columns = len(columns)
            for array in columns:
                if array.shape != (table.n_rows,):
                    raise ValueError("The columns of a table must have the same length.")
                self.view.columns.push_back(self.hold(array))
        elif isinstance(columns, np.ndarray):
            self.view.n_rows, self.view.n_columns = columns.shape
            column = self.hold(columns)
            for _ in range(self.view.n_columns):
                self.view.columns.push_back(column)
                column.data += self.held.back().strides[1]
        else:
            self.view.n_rows, self.view.n_columns = columns.shape
            column = self.hold(np.ascontiguousarray(columns.indptr, np.int64))
            self.view.sparse.starts = <const int64_t*>column.data
            column = self.hold(np.ascontiguousarray(columns.indices, np.int32))
            self.view.sparse.indices = <const int32_t*>column.data
            self.view.sparse.values = self.hold(columns.data)

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.held.size()):
            PyBuffer_Release(&self.held[i])

    cdef ColumnView hold(self, array) except *:
        """The first column of `array`, which stays in place until this object goes."""
        cdef ColumnView column
        cdef Py_buffer buffer
        column.dtype = <Dtype><int>DTYPES[array.dtype]
        PyObject_GetBuffer(array, &buffer, PyBUF_RECORDS_RO)
        self.held.push_back(buffer)
        column.data = <const char*>buffer.buf
        column.stride = buffer.strides[0]
        return column

    @property
    def capsule(self):
        return PyCapsule_New(&self.view, NULL, NULL)
