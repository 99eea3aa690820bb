"""Fitting copies of an estimator to other rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier

from hornbeam.data.infer import read_training_table
from hornbeam.data.raw import Labels, Numbers, Raw
from hornbeam.data.schema import Schema
from hornbeam.data.sources import Source, open_table
from hornbeam.data.table import Table
from hornbeam.data.target import Target, read_classes, read_numbers
from hornbeam.model.model import Model


@dataclass(frozen=True)
class CodedRows:
    """A table that is read once, so that every refit has the columns of a fit on all its rows.

    Fewer rows could be read otherwise: an id column, for one, would no longer be left out.
    """

    schema: Schema
    table: Table

    @classmethod
    def read(cls, estimator: Any, X: Any) -> Self:
        schema, table = read_training_table(
            X,
            categorical_features=estimator.categorical_features,
            ordinal_features=estimator.ordinal_features,
        )
        return cls(schema, table)

    def source(self, rows: np.ndarray | None = None) -> Source:
        """All rows or some, for a copy from `reseeded`. Levels are codes, and dates are numbers."""
        table = self.table if rows is None else self.table.take(rows)
        if not isinstance(table.columns, list):
            return open_table(table.columns)

        def read(position: int, listed: bool) -> Raw:
            column, values = self.schema.columns[position], table.column(position)
            if column.kind == "ignored":
                return Numbers(np.full(table.n_rows, np.nan), "number")
            if column.kind == "numeric":
                return Numbers(values, "number")
            return Labels(list(range(len(column.levels))), values, column.kind)

        names = self.schema.names
        return Source(table.n_rows, len(names), read, names if self.schema.named else None)


def read_target(estimator: Any, y: Any, n_rows: int) -> Target:
    return (read_classes if is_classifier(estimator) else read_numbers)(y, n_rows)


def reseeded(estimator: Any, random: np.random.RandomState, **parameters: Any) -> Any:
    """An unfitted copy with a random stream of its own, for `CodedRows`."""
    parameters |= {"categorical_features": None, "ordinal_features": None}
    if "random_state" in estimator.get_params():
        parameters["random_state"] = random.randint(np.iinfo(np.int32).max)
    return clone(estimator).set_params(**parameters)


def bootstrap_fits(
    tree: Any, X: Any, y: Any, n_resamples: int, random: np.random.RandomState
) -> Iterator[tuple[Model, np.ndarray]]:
    """The model of `tree` on each resample, and the rows that the resample left out.

    A resample is given as weights. Copies of a row would fall on both sides of the folds by which
    a tree prunes itself, and it would then grow too large.
    """
    n_rows = open_table(X).n_rows
    for _ in range(n_resamples):
        counts = np.bincount(random.randint(n_rows, size=n_rows), minlength=n_rows)
        fitted = reseeded(tree, random).fit(X, y, sample_weight=counts)
        yield fitted.model_, np.flatnonzero(counts == 0)
