"""Single values: what they are, the numbers and levels that stand for them, and the way back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from numbers import Complex, Number, Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from hornbeam.data.schema import Column

Unit = Literal["number", "boolean", "date", "datetime", "time", "duration"]

# Values can be compared with those of their own family only.
FAMILY = {
    "number": "numbers",
    "boolean": "numbers",
    "date": "dates",
    "datetime": "dates",
    "time": "times",
    "duration": "durations",
    None: "text",
}
MICROSECONDS_A_DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, Number | np.generic) and bool(value != value)


def unit_of(value: Any) -> Unit | None:
    """The unit of a value that is not missing; None if it can only be a level."""
    if isinstance(value, bool | np.bool_):
        return "boolean"
    if isinstance(value, timedelta | np.timedelta64):
        return "duration"
    if isinstance(value, Number):
        if isinstance(value, Complex) and not isinstance(value, Real):
            raise ValueError(f"Complex data not supported: found {value!r}.")
        return "number"
    if isinstance(value, datetime | np.datetime64) or type(value).__name__ == "Period":
        return "datetime"
    if isinstance(value, date):
        return "date"
    return "time" if isinstance(value, time) else None


def to_number(value: Any) -> float:
    """The number that stands for a value that has a unit."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return float(to_microseconds(np.array([value]))[0])
    if type(value).__name__ == "Period":
        value = value.to_timestamp()
    if hasattr(value, "asm8"):  # pandas' Timestamp and Timedelta, which hold nanoseconds
        return to_number(value.asm8)
    if isinstance(value, datetime):
        value = value - _EPOCH.replace(tzinfo=UTC if value.tzinfo else None)
    elif isinstance(value, date):
        value = value - _EPOCH.date()
    elif isinstance(value, time):
        value = datetime.combine(_EPOCH, value, tzinfo=None) - _EPOCH
    return float(value // _MICROSECOND if isinstance(value, timedelta) else value)


def to_microseconds(array: np.ndarray) -> np.ndarray:
    """Dates or durations as float64, the same for the same instant in any unit."""
    whole = array.astype(f"{array.dtype.kind}8[us]", copy=False)
    numbers = whole.view(np.int64).astype(np.float64)
    if np.datetime_data(array.dtype)[0] == "ns":
        numbers += (array - whole).view(np.int64) / 1000
    numbers[np.isnat(array)] = np.nan
    return numbers


def to_level(value: Any) -> Any:
    """The plain Python value that stands for all values equal to this one; None if missing.

    Objects of other types, such as the intervals of `pandas.cut`, are known by their text.
    """
    if isinstance(value, str):
        return str.__str__(value)  # of a subclass too, such as an enum
    if is_missing(value):
        return None
    unit = unit_of(value)
    if unit is None:
        return bytes(value) if isinstance(value, bytes) else str(value)
    if unit == "boolean":
        return bool(value)
    if unit == "number":
        return int(value) if math.isfinite(value) and value == int(value) else float(value)
    return _from_microseconds(to_number(value), "date" if unit == "datetime" else unit)


def units_of(values: Sequence[Any]) -> set[Unit | None]:
    one_of_each_type = dict(zip(map(type, values), values, strict=True)).values()
    return set(map(unit_of, one_of_each_type))


def level_order(level: Any) -> tuple[str, Any]:
    """A sort key for levels of mixed types."""
    unit = unit_of(level)
    if unit is None:
        return type(level).__name__, level
    return FAMILY[unit], level if unit == "number" else to_number(level)


def zone_name(zone: tzinfo | str | None) -> str | None:
    """The IANA name of a time zone. One that has none, such as a bare offset, is shown as UTC."""
    if zone is None:
        return None
    name = zone if isinstance(zone, str) else getattr(zone, "key", getattr(zone, "zone", None))
    return name if name and name[0].isalpha() else "UTC"


def decode(column: Column, number: float) -> Any:
    """An encoded number as a value of the column's own type.

    The result is rounded down to one that the type can hold, so that ``x <= result`` says what
    ``x <= number`` does. A moment in the middle of a day is a datetime even in a column of dates.
    What no such value can stand for, such as infinity, stays a float.
    """
    if column.unit == "number" or not math.isfinite(number):
        return float(number)
    if column.unit == "boolean":
        return bool(number >= 1)
    value = _from_microseconds(number, column.unit)
    if column.time_zone is None or not isinstance(value, datetime):
        return value
    from zoneinfo import ZoneInfo

    zone = UTC if column.time_zone == "UTC" else ZoneInfo(column.time_zone)
    return value.replace(tzinfo=UTC).astimezone(zone)


def _from_microseconds(number: float, unit: Unit) -> Any:
    try:
        elapsed = timedelta(microseconds=math.floor(number))
        if unit == "duration":
            return elapsed
        moment = _EPOCH + elapsed
    except OverflowError:
        return float(number)
    if unit == "time":
        return moment.time()
    return moment.date() if unit == "date" and moment.time() == time() else moment
