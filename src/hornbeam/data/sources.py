"""Whatever was passed as a table, behind one small interface."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam.data.libraries import read_arrow, read_pandas, read_polars
from hornbeam.data.raw import Raw, read_array, to_native


@dataclass(slots=True)
class Source:
    """`read(position, listed)` gives one column. `labels` are the column names, of any type.

    `matrix` is the whole table, if that is a dense or sparse matrix that a `Table` can hold.
    `first_row(positions)` gives Python values, where that is quicker than reading each column.
    """

    n_rows: int
    n_columns: int
    read: Callable[[int, bool], Raw]
    labels: list[Any] | None = None
    library: str = "pandas"
    matrix: Any = None
    first_row: Callable[[Sequence[int]], list[Any]] | None = None

    @property
    def is_sparse(self) -> bool:
        return self.matrix is not None and not isinstance(self.matrix, np.ndarray)

    @property
    def is_named(self) -> bool:
        """The labels 0, 1, 2... that pandas gives to an array do not count as names."""
        return self.labels is not None and self.labels != list(range(self.n_columns))


def open_table(X: Any) -> Source:
    """Recognise a table. Arrays and lists import no other library."""
    if isinstance(X, Source):
        return X
    if isinstance(X, np.ndarray):
        return _open_array(X)
    if isinstance(X, list | tuple):
        if X and isinstance(X[0], Mapping):
            names = dict.fromkeys(name for record in X for name in record)
            return _open_columns({name: [record.get(name) for record in X] for name in names})
        return _open_array(as_array(X))
    if hasattr(type(X), "tocsr"):
        return _open_sparse(X)
    if isinstance(X, Mapping):
        return _open_columns(X)
    if frame := open_frame(X):
        return frame
    if (array := as_array(X)).ndim == 0:
        raise ValueError(f"Expected a 2D table, such as an array or a data frame, got {X!r:.80}.")
    return _open_array(array)


def open_frame(X: Any) -> Source | None:
    """A data frame of any library that narwhals knows; None for anything else.

    The three common ones are read directly: wrapping their columns costs more than scoring a row.
    """
    if (pd := sys.modules.get("pandas")) and isinstance(X, pd.DataFrame):
        return _open_pandas(X)
    if (pl := sys.modules.get("polars")) and isinstance(X, pl.DataFrame):
        return _open_polars(X)
    if (pa := sys.modules.get("pyarrow")) and isinstance(X, pa.Table):
        return _open_arrow(X)
    if pa and isinstance(X, pa.RecordBatch):
        return open_frame(pa.Table.from_batches([X]))
    import narwhals as nw

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"A lazy table ({type(X).__name__}) must be collected into memory first.")
    if not isinstance(frame, nw.DataFrame):
        return None
    return open_frame(frame.to_pandas() if frame is not X else frame.to_native())


def read_series(values: Any) -> Raw | None:
    """A column of a data frame library; None for anything else."""
    if (pd := sys.modules.get("pandas")) and isinstance(values, pd.Series):
        return read_pandas(values.array)
    if pd and isinstance(values, pd.Categorical):
        return read_pandas(values)
    if (pl := sys.modules.get("polars")) and isinstance(values, pl.Series):
        return read_polars(values)
    if (pa := sys.modules.get("pyarrow")) and isinstance(values, pa.Array | pa.ChunkedArray):
        return read_arrow(pa.chunked_array([values]) if isinstance(values, pa.Array) else values)
    return None


def as_array(values: Any) -> np.ndarray:
    """Like `np.asarray`, but numbers beside text stay numbers, and a mask stays on."""
    if isinstance(values, np.ndarray):
        is_masked = hasattr(values, "mask") and np.ma.is_masked(values)
        return values if is_masked else np.asarray(values)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError("The rows of a table must all have the same length.") from error
    return np.asarray(values, object) if array.dtype.kind in "US" else array


def check_unique(names: list[str], needed: list[str]) -> None:
    counts = Counter(names)
    for name in needed:
        if counts[name] > 1:
            raise ValueError(f"X has duplicate columns named {name!r}: names must be unique.")


def _open_pandas(X: Any) -> Source:
    # Each public way to a column builds a Series, which is many times slower.
    array = X._get_column_array

    def first_row(positions: Sequence[int]) -> list[Any]:
        return [a.item(0) if type(a) is np.ndarray else a[0] for a in map(array, positions)]

    labels = np.asarray(X.columns, object).tolist()
    return Source(
        len(X),
        len(labels),
        lambda i, listed: read_pandas(array(i), listed),
        labels,
        first_row=first_row,
    )


def _open_polars(X: Any) -> Source:
    return Source(
        X.height,
        X.width,
        lambda i, listed: read_polars(X.to_series(i), listed),
        X.columns,
        "polars",
        first_row=lambda positions: _pick(X.row(0), positions),
    )


def _open_arrow(X: Any) -> Source:
    return Source(
        X.num_rows,
        X.num_columns,
        lambda i, listed: read_arrow(X.column(i), listed),
        X.schema.names,
        "pyarrow",
        first_row=lambda positions: [X.column(i)[0].as_py() for i in positions],
    )


def _pick(row: Sequence[Any], positions: Sequence[int]) -> list[Any]:
    return [row[i] for i in positions]


def _open_array(array: np.ndarray) -> Source:
    if array.dtype.names and array.ndim == 1:
        return _open_columns({name: array[name] for name in array.dtype.names})
    array = as_array(array)
    _check_two_dimensions(array)
    is_matrix = type(array) is np.ndarray and array.dtype.kind in "biufc"
    matrix = to_native(array) if is_matrix else None
    n_rows, n_columns = array.shape
    source = Source(n_rows, n_columns, lambda i, _: read_array(array[:, i]), matrix=matrix)
    if array.dtype.kind not in "Mm":
        source.first_row = lambda positions: _pick(array[0].tolist(), positions)
    return source


def _open_sparse(X: Any) -> Source:
    from scipy import sparse

    _check_two_dimensions(X)
    if X.format not in ("csr", "csc"):
        X = X.tocsr()
    # A new array on the same buffers, since checking it may change its attributes.
    layout = sparse.csr_array if X.format == "csr" else sparse.csc_array
    matrix = layout((to_native(X.data), X.indices, X.indptr), X.shape)
    matrix.check_format()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()

    def refuse(position: int, listed: bool) -> Raw:
        raise ValueError(
            "A sparse matrix holds plain numbers only: pass a data frame or a dense array when "
            "there are categorical or date columns."
        )

    return Source(X.shape[0], X.shape[1], refuse, matrix=matrix)


def _open_columns(columns: Mapping[Any, Sequence[Any] | np.ndarray]) -> Source:
    values = list(columns.values())
    if any(isinstance(column, str) or not hasattr(column, "__len__") for column in values):
        raise ValueError("A dict must map names to columns; predict_one scores a single record.")
    lengths = set(map(len, values))
    if len(lengths) > 1:
        raise ValueError(f"The columns have different lengths: {sorted(lengths)}.")

    def read(position: int, listed: bool) -> Raw:
        if column := read_series(values[position]):
            return column
        array = as_array(values[position])
        if array.ndim != 1:
            raise ValueError(f"A column must have one dimension, not the shape {array.shape}.")
        return read_array(array)

    return Source(max(lengths, default=0), len(values), read, list(columns))


def _check_two_dimensions(X: Any) -> None:
    if X.ndim != 2:
        raise ValueError(
            f"Expected a 2D table, got a {X.ndim}D array of shape {X.shape}. Reshape your data "
            "with array.reshape(-1, 1) if it is one column, or array.reshape(1, -1) if one row. "
            "From a data frame, select with a list, as in X[[name]] or X.iloc[[row]]."
        )
