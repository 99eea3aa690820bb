"""Checksums that tell other rows, or the same in another order, from the training rows.

Each cell's bits are multiplied by a key for its row and one for its column, and summed modulo 2⁶⁴.
So the result does not depend on the dtype or the layout, and a zero need not be stored.
"""

import zlib

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.data.target import Target

_CELLS_A_BLOCK = 2**14  # stays in the cache


def fingerprint(schema: Schema, table: Table, target: Target) -> tuple[int, int]:
    """Checksums of every cell of the table, and of the target."""
    row_keys, column_keys = np.split(_keys(table.n_rows + len(schema.columns)), [table.n_rows])
    column_keys[[column.kind == "ignored" for column in schema.columns]] = 0
    if table.is_sparse:
        cells = table.columns.tocoo()
        total = _bits(cells.data) @ (row_keys[cells.row] * column_keys[cells.col])
    elif isinstance(table.columns, list):
        total = _column_sums(schema, table, row_keys) @ column_keys
    elif np.isfortran(table.columns):
        total = _row_sums(table.columns.T, row_keys) @ column_keys
    else:
        total = _row_sums(table.columns, column_keys) @ row_keys
    return int(total), zlib.crc32(target.values.tobytes())


def _column_sums(schema: Schema, table: Table, row_keys: np.ndarray) -> np.ndarray:
    sums = np.empty(len(schema.columns), np.uint64)
    for index, (column, values) in enumerate(zip(schema.columns, table.columns, strict=True)):
        # Both NaN and any negative code mean a missing level.
        sums[index] = _bits(np.fmax(values, -1.0) if column.has_levels else values) @ row_keys
    return sums


def _row_sums(matrix: np.ndarray, keys: np.ndarray) -> np.ndarray:
    sums, step = np.empty(len(matrix), np.uint64), _CELLS_A_BLOCK // len(keys) + 1
    for start in range(0, len(matrix), step):
        sums[start : start + step] = _bits(matrix[start : start + step]) @ keys
    return sums


def _bits(values: np.ndarray) -> np.ndarray:
    # Zero has two bit patterns, and NaN has many.
    numbers = np.add(values, 0.0, dtype=np.float64)
    numbers[np.isnan(numbers)] = np.nan
    bits = numbers.view(np.uint64)
    bits ^= bits >> 32  # Products carry only upwards, and round numbers differ only at the top.
    return bits


def _keys(count: int) -> np.ndarray:
    """Odd numbers with no pattern. NumPy keeps this stream the same in every release."""
    return np.random.PCG64(0).random_raw(count) | 1
