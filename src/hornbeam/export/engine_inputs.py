"""How the columns of a model look to an engine that has only numbers and text."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hornbeam.data.schema import Column
from hornbeam.data.values import Unit, to_number, unit_of
from hornbeam.model.tree import Tree

Form = Unit | Literal["text", "integer"]

_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True, slots=True)
class EngineInput:
    """A column as an engine reads it.

    All forms but "text" and "integer" are read as float64, with times in microseconds. `keys` are
    the levels in that form.
    """

    form: Form
    keys: Sequence[Any] = ()


def engine_input(column: Column) -> EngineInput:
    levels = column.levels
    if not column.has_levels:
        return EngineInput(column.unit)
    if set(map(type, levels)) == {int} and max(map(abs, levels)) > _LARGEST_EXACT_INTEGER:
        return EngineInput("integer", levels)
    if len(column.families) == 1 and (unit := unit_of(levels[0])):
        return EngineInput(unit, [to_number(level) for level in levels])
    keys = [level.decode() if isinstance(level, bytes) else str(level) for level in levels]
    if len(set(keys)) < len(keys):
        raise ValueError(
            f"Column {column.name!r} cannot be exported: it has levels of different types that "
            "are the same as text, such as 1 and '1'."
        )
    return EngineInput("text", keys)


def used_features(trees: Iterable[Tree]) -> list[int]:
    """The ascending positions of the columns that any of the trees tests."""
    return np.unique(np.concatenate([tree.feature[~tree.is_leaf] for tree in trees])).tolist()


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, with as many underscores after it as keep it apart from the user's own names."""
    while name in taken:
        name += "_"
    return name
