"""Raw rows as a matrix that a linear model can take."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam._arithmetic import power_of_two
from hornbeam.data.encode import encode
from hornbeam.data.schema import Column, Schema

_MOST_LEVELS = 50


@dataclass(frozen=True)
class LinearInputs:
    """Standardised numbers, and indicators of the commonest levels and of missing numbers.

    A sparse matrix stays as it is, and then `terms` is None.
    """

    schema: Schema
    terms: "list[_Indicators | _Standardised] | None"

    @classmethod
    def fit(cls, schema: Schema, X: Any, weights: np.ndarray | None) -> "LinearInputs":
        table = encode(schema, X)
        if table.is_sparse:
            return cls(schema, None)
        weights = np.ones(table.n_rows) if weights is None else weights
        rows = weights > 0
        terms = [
            _term(column, table.column(index)[rows].astype(np.float64), weights[rows])
            for index, column in enumerate(schema.columns)
        ]
        return cls(schema, terms)

    def transform(self, X: Any) -> Any:
        if self.terms is None:
            return X
        table = encode(self.schema, X).by_columns()
        return np.hstack([term.of(table.column(i)) for i, term in enumerate(self.terms)])


@dataclass(frozen=True)
class _Indicators:
    codes: np.ndarray

    def of(self, values: np.ndarray) -> np.ndarray:
        return (values[:, None] == self.codes).astype(np.float64)


@dataclass(frozen=True)
class _Standardised:
    """Missing and infinite values count as the mean."""

    mean: float
    scale: float
    marks_missing: bool

    def of(self, values: np.ndarray) -> np.ndarray:
        is_known = np.isfinite(values)
        scores = np.where(is_known, (values.astype(np.float64) - self.mean) / self.scale, 0.0)
        return np.column_stack([scores, ~is_known] if self.marks_missing else [scores])


def _term(column: Column, values: np.ndarray, weights: np.ndarray) -> _Indicators | _Standardised:
    if column.has_levels:
        known = values >= 0
        totals = np.bincount(values[known].astype(np.intp), weights[known])
        return _Indicators(np.argsort(-totals, kind="stable")[:_MOST_LEVELS])
    known = np.isfinite(values)
    if column.kind == "ignored" or not known.any():
        return _Indicators(np.array([np.nan]))  # Equal to nothing: a column of zeros.
    unit = power_of_two(abs(values[known]).max())
    values, weights = values[known] / unit, weights[known]
    mean = np.average(values, weights=weights)
    spread = np.average((values - mean) ** 2, weights=weights) ** 0.5 if np.ptp(values) else np.inf
    return _Standardised(float(mean * unit), float(spread * unit), not known.all())
