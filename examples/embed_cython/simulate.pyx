# cython: language_level=3, boundscheck=False, wraparound=False
"""An extension that calls a model from its own inner loop, without the GIL."""

from hornbeam.embedding cimport ModelFile, copy_model
from libcpp.memory cimport shared_ptr

import numpy as np


cdef class Forecaster:
    """Runs a regression model forward in time. Its columns are the latest values of a series."""

    cdef shared_ptr[ModelFile] model

    def __cinit__(self, model):
        self.model = copy_model(model)
        if self.model.get().is_classifier() or self.model.get().width() != 1:
            raise ValueError("A forecast needs a regression model with one output.")

    def forecast(self, history, size_t n_steps):
        """The next `n_steps` values, each predicted from those before it."""
        cdef ModelFile* model = self.model.get()
        cdef size_t step, n_lags = model.n_columns()
        series = np.empty(n_lags + n_steps)
        series[:n_lags] = history[len(history) - n_lags :]
        cdef double[::1] values = series
        with nogil:
            for step in range(n_steps):
                model.predict_values(&values[step], 1, &values[step + n_lags])
        return series[n_lags:]
