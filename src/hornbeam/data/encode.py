"""New rows in the terms of a fitted schema."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hornbeam.data.raw import NATIVE_DTYPES, SHORT, Labels, Numbers, Raw
from hornbeam.data.schema import MISSING_CODE, Column, Schema
from hornbeam.data.sources import Source, check_unique, open_table
from hornbeam.data.table import Table
from hornbeam.data.values import FAMILY, is_missing, to_level, to_number, unit_of


def encode(schema: Schema, X: Any) -> Table:
    """Encode a table. Columns match by name if both sides have names, and else by position."""
    if (
        type(X) is np.ndarray
        and schema.takes_numbers
        and X.shape[1:] == (len(schema.columns),)
        and X.dtype in NATIVE_DTYPES
    ):
        return Table(len(X), X)
    source = open_table(X)
    positions = _positions(schema, source)
    if source.matrix is not None and schema.takes_numbers:
        return Table(source.n_rows, source.matrix)
    n_rows, read = source.n_rows, source.read
    # Python's own dates would lose the nanoseconds that a batch keeps.
    if n_rows == 1 and source.n_columns and source.first_row and not schema.has_clock_columns:
        return _encode_row(schema, source.first_row(positions))
    listed = n_rows <= SHORT
    columns = [
        unread(n_rows) if column.kind == "ignored" else _encode_column(column, read(i, listed))
        for column, i in zip(schema.columns, positions, strict=True)
    ]
    return Table(n_rows, columns)


def encode_record(schema: Schema, record: Mapping[Any, Any]) -> Table:
    """Encode one row, given as raw values by column name."""
    if type(record) is not dict:
        if not hasattr(record, "items"):
            raise TypeError(f"A record maps column names to values; got a {type(record).__name__}.")
        record = dict(record.items())
    return _encode_row(schema, _values_by_name(schema, record))


def _encode_row(schema: Schema, values: Sequence[Any]) -> Table:
    row = []
    for column, value in zip(schema.columns, values, strict=True):
        kind = type(value)
        if (kind is float or kind is int) and column.takes_numbers:
            row.append(value)
        elif kind is str and value in column.codes:
            row.append(column.codes[value])
        elif column.kind == "ignored":
            row.append(0)
        else:
            row.append(_code(column, value) if column.has_levels else _number(column, value))
    return Table(1, np.array([row], np.float64))


def _encode_column(column: Column, raw: Raw) -> np.ndarray:
    if column.kind == "numeric":
        return _encode_numbers(column, raw)
    if isinstance(raw, Numbers):
        is_plain = raw.mask is None and raw.unit == "number" and len(raw.values) <= SHORT
        raw = Labels(raw.values.tolist()) if is_plain else raw.factorized()
    elif len(raw.values) > SHORT:
        raw = raw.factorized()
    try:
        codes: list[Any] = list(map(column.codes.get, raw.values))
    except TypeError:
        codes = [None] * len(raw.values)
    if None in codes:
        codes = [
            _code(column, value) if code is None else code
            for value, code in zip(raw.values, codes, strict=True)
        ]
    return raw.spread(np.array(codes, np.int32), MISSING_CODE)


def unread(n_rows: int) -> np.ndarray:
    """What stands in a table for an ignored column."""
    return np.zeros(n_rows, np.uint8)


def _encode_numbers(column: Column, raw: Raw) -> np.ndarray:
    if isinstance(raw, Labels):
        raw = raw.factorized() if len(raw.values) > SHORT else raw
        numbers = np.array([_number(column, value) for value in raw.values], np.float64)
        return raw.spread(numbers, np.nan)
    if FAMILY[raw.unit] not in column.families and not (missing := raw.missing()).all():
        raise _mismatch(column, raw.values[missing.argmin()], FAMILY[raw.unit])
    return raw.encoded()


def _number(column: Column, value: Any) -> float:
    if is_missing(value):
        return math.nan
    if (family := FAMILY[unit_of(value)]) not in column.families:
        raise _mismatch(column, value, family)
    return to_number(value)


def _code(column: Column, value: Any) -> int:
    level = to_level(value)
    if level in column.codes:
        return column.codes[level]
    if (family := FAMILY[unit_of(level)]) not in column.families:
        raise _mismatch(column, value, family)
    return len(column.levels)


def _mismatch(column: Column, value: Any, family: str) -> ValueError:
    shown = str(value) if isinstance(value, np.generic) else repr(value)
    return ValueError(
        f"Column {column.name!r} held {' and '.join(sorted(column.families))} in training, "
        f"but now holds {family}: {shown:.80}."
    )


def _positions(schema: Schema, source: Source) -> Sequence[int]:
    """Where each column of the schema stands in the source."""
    n_columns = len(schema.columns)
    if source.labels == schema.names:
        return range(n_columns)
    if source.labels is not None:
        if schema.named and source.is_named:
            return _find(schema, list(map(str, source.labels)))
        if names := _matching_names(schema, source.labels):
            return _find(schema, names)
    if source.n_columns != n_columns:
        raise ValueError(
            f"X has {source.n_columns} features, but Hornbeam is expecting {n_columns} features "
            "as input."
        )
    return range(n_columns)


def _matching_names(schema: Schema, labels: list[Any]) -> list[str] | None:
    """The labels as names, if they cover the schema. After an array, label 3 can mean x3."""
    names = list(map(str, labels))
    if not schema.named and len(names) == len(schema.columns) and type(labels[0]) is int:
        names = [f"x{name}" for name in names]
    return None if _absent(schema, names) else names


def _absent(schema: Schema, names: list[str]) -> list[str]:
    known = set(names)
    return [c.name for c in schema.columns if c.name not in known and c.kind != "ignored"]


def _find(schema: Schema, names: list[str]) -> list[int]:
    """The position of each column among the names; 0 for an ignored one that is absent."""
    position = dict(zip(names, range(len(names)), strict=True))
    if absent := _absent(schema, names):
        shown = ", ".join(map(repr, absent[:10])) + (", ..." if len(absent) > 10 else "")
        raise ValueError(f"Columns seen in training are missing: {shown}.")
    if len(position) < len(names):
        check_unique(names, schema.names)
    return [position.get(name, 0) for name in schema.names]


def _values_by_name(schema: Schema, record: dict[Any, Any]) -> list[Any]:
    try:
        return [record[name] for name in schema.names]
    except KeyError:  # a column is absent, or its key is not text
        names = _matching_names(schema, list(record)) or list(map(str, record))
    values = [*record.values()] or [None]
    return [values[i] for i in _find(schema, names)]
