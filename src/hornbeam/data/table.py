"""A table after encoding: numbers only, in the order of the schema."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, slots=True)
class Table:
    """Encoded rows, borrowed from the user's arrays wherever that is possible.

    `columns` is a 2-D array, a list of 1-D arrays, or a SciPy CSR or CSC array in canonical form.
    Arrays have any strides and any native-endian bool, integer, float32 or float64 dtype. NaN is
    missing. An ordinal or nominal column holds codes into its levels: there, a negative code is
    missing too, and a code past the last level is a level that training never met.
    """

    n_rows: int
    columns: Any

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.columns, np.ndarray | list)

    def column(self, index: int) -> np.ndarray:
        if isinstance(self.columns, list):
            return self.columns[index]
        if self.is_sparse:
            return self.columns[:, [index]].toarray().ravel()
        return self.columns[:, index]

    def by_columns(self) -> "Table":
        """The same table, in a form from which it is cheap to read one column after another."""
        return Table(self.n_rows, self.columns.tocsc()) if self.is_sparse else self

    def take(self, rows: np.ndarray) -> "Table":
        """The table of the rows at these positions."""
        if isinstance(self.columns, list):
            return Table(len(rows), [column[rows] for column in self.columns])
        return Table(len(rows), self.columns[rows])
