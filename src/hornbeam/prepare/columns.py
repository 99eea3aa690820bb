"""A training table whose columns are each studied alone, against a target of any kind."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from hornbeam._threads import thread_count
from hornbeam.data.infer import read_training_table
from hornbeam.data.schema import Column, Schema
from hornbeam.data.sources import open_table
from hornbeam.data.table import Table
from hornbeam.data.target import Target, read_classes, read_numbers, read_weights, single_output
from hornbeam.estimators.training_set import TrainingSet
from hornbeam.growth.builder import Builder
from hornbeam.growth.options import Criterion

Result = TypeVar("Result")

TARGET_TYPES = {"auto", "classes", "continuous"}
# Whole numbers with more distinct values than this are taken for amounts rather than labels.
MAX_NUMBERED_CLASSES = 32
_PROBED_ROWS = 8192


@dataclass(frozen=True, slots=True)
class Sample:
    """The encoded values of one column, with the target and the positive weights of its rows."""

    column: Column
    values: np.ndarray
    target: Target
    weights: np.ndarray | None

    @property
    def total_weight(self) -> float:
        return float(len(self.values) if self.weights is None else self.weights.sum())

    @property
    def criterion(self) -> Criterion:
        return "squared_error" if self.target.classes is None else "entropy"

    def where(self, mask: np.ndarray) -> "Sample":
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.column, self.values[rows], self.target.take(rows), weights)

    def condensed(self) -> "Sample":
        """One weighted row for each value and class, where that is cheap and saves much."""
        classes = self.target.classes
        if classes is None or len(classes[0]) > 2 or self.weights is not None:
            return self
        probe = self.values[:: len(self.values) // _PROBED_ROWS + 1]
        if 2 * len(np.unique(probe)) > len(probe):
            return self
        by_class = (self.values.compress(self.target.values[:, 0] == code) for code in (0, 1))
        values, counts = zip(*(np.unique(v, return_counts=True) for v in by_class), strict=True)
        codes = np.arange(2, dtype=np.int32).repeat(list(map(len, values)))
        weights = np.concatenate(counts, dtype=np.float64)
        return Sample(self.column, np.concatenate(values), Target(codes[:, None], classes), weights)

    def builder(self) -> Builder:
        table = Table(len(self.values), [self.values])
        return Builder(Schema((self.column,)), table, self.target, 1)


def is_missing(column: Column, values: np.ndarray) -> np.ndarray:
    return values < 0 if column.has_levels else np.isnan(values)


def read_data(
    X: Any,
    y: Any,
    sample_weight: Any,
    target_type: str,
    max_numbered_classes: int = MAX_NUMBERED_CLASSES,
    **declarations: Any,
) -> TrainingSet:
    """Encode the rows that have weight. `declarations` name the nominal and ordinal columns."""
    source = open_table(X)
    weights = read_weights(sample_weight, source.n_rows)
    schema, table = read_training_table(source, weights=weights, **declarations)
    if target_type == "auto":
        target = _guess_target(y, table.n_rows, weights, max_numbered_classes)
    else:
        target = (read_classes if target_type == "classes" else read_numbers)(y, table.n_rows)
    single_output(target, "A tree on each column")
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        table, target, weights = table.take(rows), target.take(rows), weights[rows]
    return TrainingSet(schema, table, target, weights)


def map_columns(
    study: Callable[[Sample], Result], data: TrainingSet, n_jobs: int | None
) -> list[Result]:
    """Study the columns side by side: the builder and NumPy both release the GIL."""
    table = data.table.by_columns()

    def study_column(index: int) -> Result:
        values = np.ascontiguousarray(table.column(index))
        sample = Sample(data.schema.columns[index], values, data.target, data.weights)
        return study(sample.condensed())

    with ThreadPoolExecutor(thread_count(n_jobs)) as pool:
        return list(pool.map(study_column, range(len(data.schema.columns))))


def _guess_target(y: Any, n_rows: int, weights: np.ndarray | None, max_classes: int) -> Target:
    with suppress(ValueError):  # Text is classes. Any other fault comes up again below.
        target = read_numbers(y, n_rows)
        distinct = np.unique(target.values if weights is None else target.values[weights > 0])
        if len(distinct) > max_classes or (distinct % 1).any():
            return target
    return read_classes(y, n_rows)
