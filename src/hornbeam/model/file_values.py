"""Levels and labels as a model file holds them: the name of a type, and text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np

StoredValue = tuple[str, str]

_MICROSECOND = timedelta(microseconds=1)
# For each type, the ways to its text and back.
_CODECS: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    str: (str, str),
    bytes: (bytes.hex, bytes.fromhex),
    bool: (str, {"False": False, "True": True}.__getitem__),
    int: (str, int),
    float: (repr, float),
    date: (date.isoformat, date.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (lambda span: str(span // _MICROSECOND), lambda text: int(text) * _MICROSECOND),
}
_PARSERS = {kind.__name__: parse for kind, (_, parse) in _CODECS.items()}
_LABEL_DTYPE = r"\|O|[<>|](?:[biuf]\d\d?|[US]\d{1,7}|[Mm]8\[\w+\])"


def store_values(values: Iterable[Any]) -> list[StoredValue]:
    stored = []
    for value in values:
        kind = type(value)
        if kind not in _CODECS:
            raise TypeError(f"A model file cannot hold {value!r}, of type {kind.__name__}.")
        stored.append((kind.__name__, _CODECS[kind][0](value)))
    return stored


def restore_values(stored: Iterable[StoredValue]) -> list[Any]:
    return [_PARSERS[kind](text) for kind, text in stored]


def store_labels(labels: np.ndarray) -> tuple[str, list[StoredValue]]:
    # Long doubles have no Python type, and NumPy's dates may be finer than Python's.
    plain = {"f": np.float64, "M": np.int64, "m": np.int64}.get(labels.dtype.kind, labels.dtype)
    return labels.dtype.str, store_values(labels.astype(plain).tolist())


def restore_labels(dtype: str, stored: Iterable[StoredValue]) -> np.ndarray:
    if not re.fullmatch(_LABEL_DTYPE, dtype):
        raise ValueError(f"{dtype!r} is not a type of labels")
    with np.errstate(all="raise"):
        return np.array(restore_values(stored), dtype)
