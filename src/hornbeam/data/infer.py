"""The schema of a training table."""

import re
import warnings
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import compress, filterfalse, islice, repeat
from typing import Any

import numpy as np

from hornbeam._limits import MAX_COLUMNS, MAX_LEVELS, MAX_ROWS, check_limit
from hornbeam.data.declarations import nominal_positions, ordinal_levels
from hornbeam.data.encode import unread
from hornbeam.data.raw import Labels, Numbers, Raw
from hornbeam.data.schema import MISSING_CODE, Column, Schema
from hornbeam.data.sources import Source, check_unique, open_table
from hornbeam.data.table import Table
from hornbeam.data.values import (
    FAMILY,
    MICROSECONDS_A_DAY,
    Unit,
    is_missing,
    level_order,
    to_level,
    to_number,
    unit_of,
    units_of,
    zone_name,
)

# Text is taken for an id if it fills this many rows, and this share of them is distinct.
ID_MIN_ROWS = 100
ID_DISTINCT_SHARE = 0.9
# A few dates, such as the waves of a survey, serve well enough as levels.
_MOST_DATES_AS_LEVELS = 50
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:|$)")
# Among this many numbers, a few words more likely mark missing values than make levels of all.
_FEWEST_NUMBERS = 20
_MOST_STRAY_WORDS = 3
_LAST_EXACT_INTEGER = 2**53

Rows = np.ndarray | slice  # selects the rows that have weight
Encoded = tuple[Column, np.ndarray]


def read_training_table(
    X: Any,
    *,
    categorical_features: Any = None,
    ordinal_features: Mapping[Any, Iterable[Any]] | None = None,
    weights: np.ndarray | None = None,
) -> tuple[Schema, Table]:
    """Decide the kind and the levels of each column, and encode the table.

    Rows of zero weight are encoded like new rows, and have no say in the schema.
    """
    source = open_table(X)
    _check_shape(source, weights)
    names = _column_names(source)
    nominal = nominal_positions(categorical_features, names)
    ordinal = ordinal_levels(ordinal_features, names)
    rows: Rows = slice(None) if weights is None or weights.all() else weights > 0

    if source.matrix is not None and not nominal and not ordinal:
        return _matrix_schema(source, names), Table(source.n_rows, source.matrix)
    columns, arrays = [], []
    for position, name in enumerate(names):
        raw = source.read(position, False)
        if position in ordinal:
            column, array = _ordinal(name, raw.factorized(), ordinal[position], rows)
        elif position in nominal:
            column, array = _nominal(name, raw.factorized(), rows)
        else:
            column, array = _infer(name, raw, rows)
        columns.append(column)
        arrays.append(array)
    return Schema(tuple(columns), source.is_named, source.library), Table(source.n_rows, arrays)


def _check_shape(source: Source, weights: np.ndarray | None) -> None:
    shape = (source.n_rows, source.n_columns)
    for count, what in zip(shape, ("sample", "feature"), strict=True):
        if count == 0:
            raise ValueError(
                f"X is empty: found 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
            )
    check_limit(source.n_rows, MAX_ROWS, "rows")
    check_limit(source.n_columns, MAX_COLUMNS, "columns")
    if weights is not None and len(weights) != source.n_rows:
        raise ValueError(f"X has {source.n_rows} rows, but sample_weight has {len(weights)}.")


def _column_names(source: Source) -> list[str]:
    if source.labels is None or not source.is_named:
        return _plain_schema(source.n_columns, "number").names
    names = list(map(str, source.labels))
    check_unique(names, names)
    return names


def _matrix_schema(source: Source, names: list[str]) -> Schema:
    matrix = source.matrix
    if not source.is_sparse and _may_round(matrix):
        for name, values in zip(names, matrix.T, strict=True):
            _warn_if_merged(name, values, values)
    return _plain_schema(source.n_columns, "boolean" if matrix.dtype == bool else "number")


@lru_cache(maxsize=8)
def _plain_schema(n_columns: int, unit: Unit) -> Schema:
    """Shared between fits, so that those on a wide array do no work for each column."""
    return Schema(tuple(Column(f"x{position}", unit=unit) for position in range(n_columns)))


def _infer(name: str, raw: Raw, rows: Rows) -> Encoded:
    if isinstance(raw, Numbers):
        return _numeric(name, raw, rows)
    labels = raw.factorized()
    if labels.declared == "ordinal":
        levels = tuple(dict.fromkeys(map(to_level, labels.values)))
        return _ordinal(name, labels, tuple(v for v in levels if v is not None), rows)
    if labels.declared == "nominal":
        return _nominal(name, labels, rows)

    values, n_filled = _occurring(labels, rows)
    units = units_of(values)
    if None not in units and len({FAMILY[unit] for unit in units}) == 1:
        return _numeric_objects(name, labels, values, units, rows)
    if n_filled >= ID_MIN_ROWS and len(values) >= ID_DISTINCT_SHARE * n_filled:
        warnings.warn(
            f"Column {name!r} is left out: it has a new value in nearly every row, such as "
            f"{values[0]!r:.60}, so it cannot generalise. Convert it if it holds numbers or dates, "
            "or list it in categorical_features to use it as it is.",
            stacklevel=5,
        )
        return _ignored(name, len(labels.rows))
    if len(values) > _MOST_DATES_AS_LEVELS and all(_ISO_DATE.match(str(v)) for v in values):
        warnings.warn(
            f"Column {name!r} holds dates as text, such as {values[0]!r:.60}, so its "
            f"{len(values):,} values are levels with no order. Parse it as dates, or list it in "
            "categorical_features to use it as it is.",
            stacklevel=5,
        )
    words = list(islice(filterfalse(_reads_as_number, values), _MOST_STRAY_WORDS + 1))
    if 0 < len(words) <= _MOST_STRAY_WORDS and len(values) - len(words) >= _FEWEST_NUMBERS:
        warnings.warn(
            f"Column {name!r} holds numbers but also {words[0]!r:.60}, so its {len(values):,} "
            "values are levels with no order. Replace that text by a number or a missing value "
            "and convert the column, or list it in categorical_features to use it as it is.",
            stacklevel=5,
        )
    return _nominal(name, labels, rows)


def _reads_as_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _numeric(name: str, raw: Numbers, rows: Rows) -> Encoded:
    numbers = raw.encoded()
    weighted = numbers[rows]
    if np.isnan(weighted[0]) and np.isnan(weighted).all():
        return _ignored(name, len(numbers))
    if _may_round(raw.values):
        present = ~raw.missing()[rows]
        _warn_if_merged(name, raw.values[rows][present], weighted[present])
    unit = raw.unit
    # pandas has no dtype for dates alone, so the values decide for every library.
    if unit == "datetime" and raw.time_zone is None:
        whole = weighted[~np.isnan(weighted)]
        unit = "datetime" if (whole % MICROSECONDS_A_DAY).any() else "date"
    return Column(name, unit=unit, time_zone=raw.time_zone), numbers


def _numeric_objects(
    name: str, labels: Labels, values: list[Any], units: set[Any], rows: Rows
) -> Encoded:
    """A column of Python numbers, dates, times or durations, of which `values` occur."""
    unit = max(units)  # a number before a boolean, a datetime before a date
    # Rows of zero weight may hold anything.
    by_value = [
        np.nan if is_missing(value) or unit_of(value) not in units else to_number(value)
        for value in labels.values
    ]
    numbers = labels.spread(np.array(by_value), np.nan)
    if int in set(map(type, values)) and max(map(abs, values)) > _LAST_EXACT_INTEGER:
        _warn_if_merged(name, np.array(values, object), np.array(list(map(to_number, values))))
    zone = zone_name(getattr(values[0], "tzinfo", None)) if unit == "datetime" else None
    return _numeric(name, Numbers(numbers, unit, time_zone=zone), rows)


def _nominal(name: str, labels: Labels, rows: Rows) -> Encoded:
    values, _ = _occurring(labels, rows)
    if not values:
        return _ignored(name, len(labels.rows))
    check_limit(len(values), MAX_LEVELS, f"levels in column {name!r}")
    if set(map(type, values)) == {str}:
        levels = sorted(set(values))
    else:
        levels = sorted(set(map(to_level, values)), key=level_order)
    column = Column(name, "nominal", tuple(levels))
    return column, _codes(column, labels)


def _ordinal(name: str, labels: Labels, levels: tuple[Any, ...], rows: Rows) -> Encoded:
    check_limit(len(levels), MAX_LEVELS, f"levels in column {name!r}")
    values, _ = _occurring(labels, rows)
    if not values:
        return _ignored(name, len(labels.rows))
    column = Column(name, "ordinal", levels)
    for value in values:
        if to_level(value) not in column.codes:
            raise ValueError(
                f"Column {name!r} holds {value!r:.80}, which ordinal_features does not list."
            )
    return column, _codes(column, labels)


def _ignored(name: str, n_rows: int) -> Encoded:
    return Column(name, "ignored"), unread(n_rows)


def _codes(column: Column, labels: Labels) -> np.ndarray:
    unseen = len(column.levels)
    codes = list(map(column.codes.get, map(to_level, labels.values), repeat(unseen)))
    narrowest = np.min_scalar_type(-unseen - 1)
    return labels.spread(np.array(codes, narrowest), MISSING_CODE)


def _occurring(labels: Labels, rows: Rows) -> tuple[list[Any], int]:
    """The values that occur in these rows and are not missing, and how many rows hold them."""
    shifted = np.add(labels.rows[rows], 1, dtype=np.intp)
    counts = np.bincount(shifted, minlength=len(labels.values) + 1)[1:]
    if set(map(type, labels.values)) != {str}:
        counts[np.fromiter(map(is_missing, labels.values), bool)] = 0
    return list(compress(labels.values, counts.tolist())), int(counts.sum())


def _may_round(values: np.ndarray) -> bool:
    """Whether float64 may be too coarse for these values."""
    if values.dtype.kind == "f":
        return values.itemsize > 8
    if values.dtype.kind in "Mm":
        is_fine = np.datetime_data(values.dtype)[0] == "ns"
        return is_fine and bool((values.view(np.int64) % 1000)[~np.isnat(values)].any())
    if values.itemsize < 8:
        return False
    return max(int(values.max()), -int(values.min())) > _LAST_EXACT_INTEGER


def _warn_if_merged(name: str, exact: np.ndarray, encoded: np.ndarray) -> None:
    if len(np.unique(encoded.astype(np.float64))) < len(np.unique(exact)):
        warnings.warn(
            f"Column {name!r} has distinct values that float64 cannot tell apart, so no split can "
            "separate them. Subtract an offset, or list the column in categorical_features.",
            stacklevel=6,
        )
