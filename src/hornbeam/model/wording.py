"""Conditions as plain text, in the user's own names, levels and dates."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import decode
from hornbeam.model.conditions import Condition, Cut, Interval, LevelSet

# Line breaks and other controls, lone surrogates, and the marks that reorder neighbouring text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LOOKS_LIKE_SYNTAX = re.compile(r"""^$|^[\s"']|\s$|[,{}]|\b(and|or|then)\b|^(missing|unseen)$""")
_LONGEST_ORDINAL_LIST = 3
_LONGEST_LIST_PREFERRED = 8  # to saying which levels are left out


def one_line(value: Any) -> str:
    """A name, level or label as text, with line breaks and the like spelt out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def plain_label(labels: np.ndarray, code: int | np.integer) -> Any:
    """A class as a Python value, unless that would turn a time in nanoseconds into an integer."""
    label = labels.item(code)
    return labels[code] if labels.dtype.kind in "mM" and isinstance(label, int) else label


def plain_labels(labels: np.ndarray) -> list[Any]:
    return [plain_label(labels, code) for code in range(len(labels))]


def exact_text(value: Any) -> str:
    """The shortest text that gives back a value: 45, 0.15, 2024-03-01."""
    return repr(value + 0.0).removesuffix(".0") if type(value) is float else one_line(value)


def exact_cut(column: Column, cut: Cut) -> str:
    return exact_text(decode(column, cut.value))


def cut_as_gap(column: Column, cut: Cut) -> str:
    if cut.gap is None:
        return exact_cut(column, cut)
    low, high = (exact_text(decode(column, end)) for end in cut.gap)
    return f"(between {low} and {high})"


@dataclass(frozen=True)
class Wording:
    """Writes conditions on the columns of `schema`.

    `write_cut` gives the text of a threshold. Lists of more than `max_levels` are shortened.
    `typeset` gives mathematical signs in place of ASCII ones.
    """

    schema: Schema
    write_cut: Callable[[Column, Cut], str] = exact_cut
    max_levels: int | None = None
    typeset: bool = False

    def condition(self, condition: Condition) -> str:
        """For example ``25 < age <= 40 or missing``."""
        return " or ".join(self._alternatives(condition))

    def path(self, conditions: Iterable[Condition]) -> str:
        """Conditions that must all hold."""
        each = [self._alternatives(condition) for condition in conditions]
        bracket = "({})" if len(each) > 1 else "{}"
        texts = (bracket.format(" or ".join(ways)) if ways[1:] else ways[0] for ways in each)
        return " and ".join(texts) or "always"

    @cached_property
    def _alternatives(self) -> Callable[[Condition], list[str]]:
        # Neighbouring leaves share most of their conditions.
        return lru_cache(maxsize=1024)(self._write_alternatives)

    def _write_alternatives(self, condition: Condition) -> list[str]:
        column = self.schema.columns[condition.feature]
        name = one_line(column.name)
        others = ["missing"] if condition.missing else []
        if isinstance(condition, Interval):
            test = self._interval(name, column, condition)
        else:
            test, covers_unseen = self._levels(name, column, condition)
            if condition.unseen and not covers_unseen:
                others.insert(0, "unseen")
        if test is None:
            return [f"{name} is {others[0]}", *others[1:]] if others else [f"{name} in {{}}"]
        return [test, *others]

    def _interval(self, name: str, column: Column, interval: Interval) -> str | None:
        if not interval.present:
            return None
        if not (interval.low or interval.high):
            return f"{name} is not missing"
        if column.unit == "boolean":
            return f"{name} = {interval.high is None}"
        low, high = (cut and self.write_cut(column, cut) for cut in (interval.low, interval.high))
        if low and high:
            return f"{low} < {name} {self._at_most} {high}"
        return f"{name} > {low}" if low else f"{name} {self._at_most} {high}"

    def _levels(self, name: str, column: Column, taken: LevelSet) -> tuple[str | None, bool]:
        """The test of the levels, and whether it is also true of unseen ones."""
        count = taken.bits.bit_count()
        if count == 0:
            return None, False
        if count == taken.n_levels and (taken.unseen or count > _LONGEST_LIST_PREFERRED):
            return f"{name} is {'not missing' if taken.unseen else 'any known level'}", True
        if column.kind == "ordinal" and count > _LONGEST_ORDINAL_LIST:
            return self._run_of_levels(name, column, taken.codes), False
        if taken.unseen and count > max(taken.n_levels - count, _LONGEST_LIST_PREFERRED):
            return self._membership(name, "!=", "not in", column, taken.other_codes), True
        return self._membership(name, "=", "in", column, taken.codes), False

    def _membership(self, name: str, one: str, many: str, column: Column, codes: list[int]) -> str:
        texts = [_level(column, code) for code in codes[: self.max_levels]]
        if len(codes) == 1:
            return f"{name} {one} {texts[0]}"
        if len(codes) > len(texts):
            texts[-1] = f"+{len(codes) - len(texts) + 1} more"
        return f"{name} {many} {{{', '.join(texts)}}}"

    def _run_of_levels(self, name: str, column: Column, codes: list[int]) -> str:
        first, last = _level(column, codes[0]), _level(column, codes[-1])
        if codes[0] == 0:
            return f"{name} {self._at_most} {last}"
        if codes[-1] == len(column.levels) - 1:
            return f"{name} {'≥' if self.typeset else '>='} {first}"
        return f"{first} {self._at_most} {name} {self._at_most} {last}"

    @property
    def _at_most(self) -> str:
        return "≤" if self.typeset else "<="


def _level(column: Column, code: int) -> str:
    text = exact_text(column.levels[code])
    if not _LOOKS_LIKE_SYNTAX.search(text):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'
