"""What a model knows of its columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from hornbeam.data.values import FAMILY, Unit, units_of

Kind = Literal["numeric", "ordinal", "nominal", "ignored"]
MISSING_CODE = -1


@dataclass(frozen=True)
class Column:
    """One input column.

    A numeric column that holds dates, times or durations is encoded in microseconds: since
    1970-01-01 UTC for dates, since midnight for times. `levels` are plain Python values, in their
    order if ordinal. An ignored column is one that was left out: an id, or a column
    of a data frame that held no value.
    """

    name: str
    kind: Kind = "numeric"
    levels: tuple[Any, ...] = ()
    unit: Unit = "number"
    time_zone: str | None = None

    @property
    def has_levels(self) -> bool:
        return self.kind in ("ordinal", "nominal")

    @cached_property
    def codes(self) -> dict[Any, int]:
        """The code of each level, and that of None."""
        return dict(zip((None, *self.levels), range(MISSING_CODE, len(self.levels)), strict=True))

    @cached_property
    def families(self) -> frozenset[str]:
        """What the column held in training: numbers, dates, text and so on."""
        units = units_of(self.levels) if self.has_levels else [self.unit]
        return frozenset(FAMILY[unit] for unit in units)

    @cached_property
    def takes_numbers(self) -> bool:
        """Whether a plain number needs no encoding here."""
        return self.kind == "ignored" or (self.kind == "numeric" and "numbers" in self.families)

    def __reduce__(self) -> tuple[Any, ...]:
        return Column, (self.name, self.kind, self.levels, self.unit, self.time_zone)


@dataclass(frozen=True)
class Schema:
    """The columns of a model, in training order.

    `named` is false after an array, whose columns are called x0, x1... and match by position.
    `library` is the data frame library of the training table, in which results are returned.
    """

    columns: tuple[Column, ...]
    named: bool = False
    library: str = "pandas"

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def takes_numbers(self) -> bool:
        """Whether an array of numbers needs no encoding."""
        return all(column.takes_numbers for column in self._unlike_columns())

    @cached_property
    def has_clock_columns(self) -> bool:
        """Whether any column holds dates, times or durations."""
        return any(column.families - {"numbers", "text"} for column in self._unlike_columns())

    def _unlike_columns(self) -> list[Column]:
        """One of each that differ in more than name, so that a wide array fills few caches."""
        by_content = {(c.kind, c.unit, c.has_levels and c.name): c for c in self.columns}
        return list(by_content.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema, (self.columns, self.named, self.library)
