"""Dask collections as lists of lazy partitions that line up row by row."""

from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.dataframe.dispatch import concat
from dask.delayed import Delayed
from distributed import Client
from scipy import sparse

from hornbeam.dask.cluster import as_node, compute
from hornbeam.data.sources import as_array


def whole_rows(X: da.Array) -> da.Array:
    """An array whose blocks each span all columns."""
    return X.rechunk({1: -1}) if X.ndim > 1 and X.numblocks[1] > 1 else X


def line_up(collections: dict[str, Any], client: Client | None) -> list[dict[str, Delayed]]:
    """For each partition of "X" that has rows, the same rows of every collection, by name."""
    parts = {name: _partitions(values, name) for name, values in collections.items()}
    (lengths,) = compute(client, {name: _lengths(collections[name], parts[name]) for name in parts})
    bounds = {name: np.cumsum([0, *lengths[name]]) for name in parts}
    n_rows = bounds["X"][-1]
    if n_rows == 0:
        raise ValueError("X is empty: it has no rows.")
    for name in parts:
        if bounds[name][-1] != n_rows:
            raise ValueError(f"X has {n_rows} rows, but {name} has {bounds[name][-1]}.")
    return [
        {name: _rows_between(parts[name], bounds[name], start, stop) for name in parts}
        for start, stop in zip(bounds["X"][:-1], bounds["X"][1:], strict=True)
        if start < stop
    ]


def take(part: Any, rows: np.ndarray | slice) -> Any:
    if hasattr(part, "iloc"):
        return part.iloc[rows]
    return part.tocsr()[rows] if sparse.issparse(part) else part[rows]


def join(parts: list[Any]) -> Any:
    """The rows of all parts. Categoricals stay so, even if their categories differ."""
    if hasattr(parts[0], "iloc"):
        return concat(parts)
    return sparse.vstack(parts) if sparse.issparse(parts[0]) else np.concatenate(parts)


def _partitions(values: Any, name: str) -> list[Delayed]:
    if isinstance(values, da.Array):
        return list(whole_rows(values).to_delayed().ravel())
    if dask.is_dask_collection(values):
        return values.to_delayed()
    return [as_node(values if hasattr(values, "iloc") else as_array(values), name)]


def _lengths(values: Any, parts: list[Delayed]) -> list[Any]:
    if isinstance(values, da.Array) and not np.isnan(values.shape[0]):
        return list(values.chunks[0])
    return [part.shape[0] for part in parts]


def _rows_between(parts: list[Delayed], bounds: np.ndarray, start: int, stop: int) -> Delayed:
    first, last = np.searchsorted(bounds, start, "right") - 1, np.searchsorted(bounds, stop) - 1
    if first == last and bounds[first + 1] - bounds[first] == stop - start:
        return parts[first]
    pieces = [
        dask.delayed(take)(parts[i], slice(max(0, start - bounds[i]), stop - bounds[i]))
        for i in range(first, last + 1)
    ]
    return dask.delayed(join)(pieces)
