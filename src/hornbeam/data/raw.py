"""The two forms in which a column of any library is read: numbers, or a dictionary of labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hornbeam import _core
from hornbeam.data.values import Unit, to_level, to_microseconds

Declared = Literal["ordinal", "nominal"] | None

# Up to this length, looking each value up costs less than finding the distinct ones first.
SHORT = 256
NATIVE_DTYPES = frozenset(map(np.dtype, "?bhilqBHILQfd"))
_UNIT_OF_KIND: dict[str, Unit] = {
    "b": "boolean",
    "i": "number",
    "u": "number",
    "f": "number",
    "M": "datetime",
    "m": "duration",
}


@dataclass(slots=True)
class Numbers:
    """Numbers, dates or durations in their own dtype; `mask` marks missing ones beyond NaN."""

    values: np.ndarray
    unit: Unit
    mask: np.ndarray | None = None
    time_zone: str | None = None

    def encoded(self) -> np.ndarray:
        """An array that a `Table` can hold, which is `values` itself if possible."""
        is_temporal = self.values.dtype.kind in "Mm"
        numbers = to_microseconds(self.values) if is_temporal else to_native(self.values)
        return numbers if self.mask is None else np.where(self.mask, np.nan, numbers)

    def missing(self) -> np.ndarray:
        unequal = self.values != self.values
        return unequal if self.mask is None else unequal | self.mask

    def factorized(self) -> Labels:
        present = ~self.missing()
        codes = np.full(len(present), -1, np.int32)
        distinct, codes[present] = np.unique(self.values[present], return_inverse=True)
        if self.unit == "time":
            moments = (np.datetime64(0, "us") + distinct).astype("M8[us]")
            return Labels([moment.time() for moment in moments.tolist()], codes)
        return Labels(list(distinct) if distinct.dtype.kind in "Mm" else distinct.tolist(), codes)


@dataclass(slots=True)
class Labels:
    """Python values, and for each row a position among them, or -1 if it is missing.

    Without `codes` there is one value a row. The values may repeat, and may be missing themselves.
    `declared` is the kind of column that a categorical dtype asks for.
    """

    values: list[Any]
    codes: np.ndarray | None = None
    declared: Declared = None

    @property
    def rows(self) -> np.ndarray:
        """The position of each row's value."""
        return np.arange(len(self.values)) if self.codes is None else self.codes

    def spread(self, by_value: np.ndarray, missing: Any) -> np.ndarray:
        """An entry for each row, given one for each value."""
        if self.codes is None:
            return by_value
        return np.append(by_value, by_value.dtype.type(missing)).take(self.codes)

    def factorized(self) -> Labels:
        return self if self.codes is not None else _factorize(np.fromiter(self.values, object))


Raw = Numbers | Labels


def _factorize(objects: np.ndarray) -> Labels:
    try:
        return Labels(*_core.factorize_objects(objects))
    except TypeError:  # lists, dicts and the like
        return Labels(list(map(to_level, objects))).factorized()


def to_native(array: np.ndarray) -> np.ndarray:
    """A real array in a dtype that the core reads, copied only if it has another."""
    if array.dtype in NATIVE_DTYPES:
        return array
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    swapped = array.dtype.newbyteorder("=")
    if swapped in NATIVE_DTYPES:
        return array.astype(swapped)
    return array.astype(np.float32 if array.itemsize < 4 else np.float64)


def read_array(array: np.ndarray) -> Raw:
    """A column from a 1-D NumPy array, which may be masked."""
    if type(array) is np.ndarray and array.dtype == object and str in map(type, array[:SHORT]):
        return _factorize(array)
    unit = _UNIT_OF_KIND.get(array.dtype.kind)
    if unit is None:
        return read_objects(array.tolist())
    if type(array) is np.ndarray:
        return Numbers(array, unit)
    return Numbers(np.asarray(array), unit, np.ma.getmaskarray(array))


def read_objects(values: list[Any]) -> Raw:
    """A column from Python values. Plain numbers become an array with no work for each value."""
    types = set(map(type, values))
    if all(kind in (int, float, bool) or issubclass(kind, np.floating) for kind in types):
        array = np.array(values)
        if array.dtype != object:
            return read_array(array)
    if types == {float, type(None)}:
        return Numbers(np.array(values, np.float64), "number")
    return Labels(values)
