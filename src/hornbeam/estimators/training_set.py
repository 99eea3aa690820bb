"""The rows that a fit works on."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.data.target import Target
from hornbeam.estimators.class_weights import weigh_rows

_PROBED_ROWS = 128


@dataclass(frozen=True, slots=True)
class TrainingSet:
    """Encoded rows with their target.

    `weights` are the sample weights times the class weights, or None where there are neither.
    `class_weights` holds, for each output, the weight of each class.
    """

    schema: Schema
    table: Table
    target: Target
    weights: np.ndarray | None = None
    class_weights: list[np.ndarray] | None = None

    @property
    def n_present_rows(self) -> int:
        """The rows that take part: one of weight zero is absent."""
        return self.table.n_rows if self.weights is None else int(np.count_nonzero(self.weights))

    def with_rows(self, table: Table, target: Target, weights: np.ndarray | None) -> "TrainingSet":
        """Other rows, such as validation rows, under the same schema and class weights."""
        weights = weigh_rows(self.class_weights, target, weights)
        return replace(self, table=table, target=target, weights=weights)


def fingerprint(schema: Schema, table: Table, target: Target) -> tuple[int, int]:
    """Checksums of evenly spaced rows of the table, and of the whole target.

    They are cheap, and tell other rows, or the same in another order, from the training rows.
    """
    probe = table.take(np.arange(0, table.n_rows, table.n_rows // _PROBED_ROWS + 1))
    cells = _cells(schema, probe)
    # NaN has many bit patterns, and zero has two.
    canonical = np.where(np.isnan(cells), np.nan, cells + 0.0)
    return zlib.crc32(canonical.tobytes()), zlib.crc32(target.values.tobytes())


def _cells(schema: Schema, table: Table) -> np.ndarray:
    """The content of a table as float64, whichever dtypes held it."""
    if table.is_sparse:
        matrix = table.columns.tocsr().astype(np.float64)
        matrix.eliminate_zeros()
        return np.append(matrix.data, matrix.indices)
    cells = np.array(table.columns if isinstance(table.columns, list) else table.columns.T, float)
    for index, column in enumerate(schema.columns):
        if column.kind == "ignored":
            cells[index] = 0
        elif column.has_levels:
            cells[index, cells[index] < 0] = np.nan
    return cells
