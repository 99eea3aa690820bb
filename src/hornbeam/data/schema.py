"""What a model knows of its columns."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["numeric", "ordinal", "nominal", "ignored"]
Unit = Literal["number", "boolean", "date", "datetime", "time", "duration"]


@dataclass(frozen=True, slots=True)
class Column:
    """One input column.

    A numeric column that holds dates, times or durations is encoded in microseconds: since
    1970-01-01 UTC for dates, since midnight for times. `levels` are plain Python values, in their
    order if ordinal. An ignored column is one that was left out, such as an id.
    """

    name: str
    kind: Kind = "numeric"
    levels: tuple[Any, ...] = ()
    unit: Unit = "number"
    time_zone: str | None = None

    @property
    def has_levels(self) -> bool:
        return self.kind in ("ordinal", "nominal")


@dataclass(frozen=True)
class Schema:
    """The columns of a model, in training order.

    `named` is false after an array, whose columns are called x0, x1... and match by position.
    `library` is the data frame library of the training table, in which results are returned.
    """

    columns: tuple[Column, ...]
    named: bool = False
    library: str = "pandas"

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]
