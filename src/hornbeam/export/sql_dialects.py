"""What differs between SQL engines: exact literals, reading a column, and limits."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal

from hornbeam.export.engine_inputs import Form

# SQLite limits the depth of an expression to 1,000, and a function's arguments to 127.
_MAX_TERMS = 500
_MAX_ARGUMENTS = 100


class Dialect(ABC):
    name: str
    max_columns: float = math.inf
    max_nesting: float = math.inf  # of CASE within CASE
    max_query_bytes: float = math.inf
    greatest = "GREATEST"
    # Keeps the planner from copying a subquery's expressions into each place that uses them.
    fence = ""

    def identifier(self, name: str) -> str:
        if not name:
            raise ValueError("SQL has no empty names: rename the column or table.")
        return _quoted(name, '"')

    def identity(self, name: str) -> bytes:
        """Names with the same identity are one name to the engine."""
        return name.encode().lower()

    def text(self, value: str) -> str:
        return _quoted(value, "'")

    def total(self, terms: list[str]) -> str:
        """The sum from left to right, as the scorer forms it, so that classes tie alike."""
        return _in_groups(terms, _MAX_TERMS, lambda group: f"({' + '.join(group)})")

    def largest(self, terms: list[str]) -> str:
        name = self.greatest
        return _in_groups(terms, _MAX_ARGUMENTS, lambda group: f"{name}({', '.join(group)})")

    @abstractmethod
    def number(self, value: float) -> str:
        """An expression that is exactly this float64."""

    @abstractmethod
    def read(self, column: str, form: Form) -> str:
        """The column in its `form`, NULL where it is missing."""


class DuckDB(Dialect):
    name = "duckdb"

    def total(self, terms: list[str]) -> str:
        # A chain of additions would take time quadratic in its length to plan.
        return f"list_sum([{', '.join(terms)}])"

    def number(self, value: float) -> str:
        if not math.isfinite(value):
            return f"'{value}'::DOUBLE"
        # Without an exponent the literal would be a DECIMAL.
        return repr(value) if "e" in repr(value) else f"{value!r}e0"

    def read(self, column: str, form: Form) -> str:
        match form:
            case "text":
                return f"{column}::VARCHAR"
            case "integer":
                return column
            case "number" | "boolean":
                return f"NULLIF({column}::DOUBLE, 'NaN')"
            case "date" | "datetime":
                # epoch_us refuses TIMESTAMPTZ_NS, and a cast would depend on the session's zone.
                column = f"date_trunc('microseconds', {column})"
        return f"epoch_us({column})::DOUBLE"


class Postgres(Dialect):
    name = "postgres"
    max_columns = 1664
    max_query_bytes = 2**30 - 2
    fence = "OFFSET 0"

    def identity(self, name: str) -> bytes:
        return name.encode()[:63]

    def text(self, value: str) -> str:
        # An escape string reads the same whatever `standard_conforming_strings` is.
        if "\\" in value:
            return "E" + super().text(value.replace("\\", "\\\\"))
        return super().text(value)

    def number(self, value: float) -> str:
        return f"{value!r}::float8" if math.isfinite(value) else f"'{value}'::float8"

    def read(self, column: str, form: Form) -> str:
        match form:
            case "text":
                return f"{column}::text"
            case "integer":
                return column
            case "boolean":
                return f"{column}::integer"
            case "number":
                return f"NULLIF({column}::float8, 'NaN')"
        return f"(EXTRACT(EPOCH FROM {column}) * 1000000)::float8"


class SQLite(Dialect):
    name = "sqlite"
    max_columns = 2000
    max_nesting = 12  # before version 3.46 the parser's stack holds 100 entries
    max_query_bytes = 10**9
    greatest = "MAX"
    fence = "LIMIT -1 OFFSET 0"

    def number(self, value: float) -> str:
        # SQLite may read a decimal as a neighbouring float, but its arithmetic rounds correctly.
        if math.isinf(value):
            return "9e999" if value > 0 else "-9e999"
        decimal = Decimal(repr(value))
        places = -int(decimal.as_tuple().exponent)
        if 0 <= places <= 15 and abs(digits := int(decimal.scaleb(places))) < 2**53:
            return repr(value) if decimal == value else f"({digits} / 1e{places})"
        fraction, exponent = math.frexp(value)
        whole_steps, rest = divmod(abs(exponent - 53), 62)
        factors = [int(fraction * 2**53), 2**rest] + [2**62] * whole_steps
        operator = " * " if exponent > 53 else " / "
        return f"(1.0 * {operator.join(map(str, factors))})"

    def read(self, column: str, form: Form) -> str:
        match form:
            case "text":
                return f"CAST({column} AS TEXT)"
            case "integer":
                return column
            case "date" | "datetime":
                return self._microseconds(column)
            case "time":
                return self._microseconds(f"'1970-01-01 ' || {column}")
        # A table imported from CSV has empty text for missing values, which would be cast to 0.
        return f"CAST(NULLIF({column}, '') AS REAL)"

    @staticmethod
    def _microseconds(iso_text: str) -> str:
        # SQLite's date functions round to milliseconds, so the fraction is read apart from them.
        rest = f"substr({iso_text}, 20)"
        seconds = f"strftime('%s', substr({iso_text}, 1, 19) || ltrim({rest}, '.0123456789'))"
        return f"{seconds} * 1e6 + round(CAST('0' || {rest} AS REAL) * 1e6)"


DIALECTS = {dialect.name: dialect for dialect in (DuckDB(), SQLite(), Postgres())}


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"{text!r} cannot be written in SQL: it holds a NUL character.")
    return quote + text.replace(quote, quote * 2) + quote


def _in_groups(terms: list[str], size: int, combine: Callable[[list[str]], str]) -> str:
    """Combine the terms into one, at most `size` at a time."""
    while len(terms) > 1:
        groups = [terms[start : start + size] for start in range(0, len(terms), size)]
        terms = [combine(group) if len(group) > 1 else group[0] for group in groups]
    return terms[0]
