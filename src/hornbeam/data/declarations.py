"""The parameters that declare columns to be nominal or ordinal."""

from collections.abc import Iterable, Mapping, Sized
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam._limits import MAX_LEVELS, check_limit
from hornbeam.data.schema import Schema
from hornbeam.data.values import to_level


def nominal_positions(categorical_features: Any, names: list[str]) -> set[int]:
    """Read names, positions or a boolean mask. Categorical dtypes count in any case."""
    if categorical_features is None:
        return set()
    if isinstance(categorical_features, str) and categorical_features == "from_dtype":
        return set()
    if isinstance(categorical_features, str) or not isinstance(categorical_features, Iterable):
        raise ValueError(
            'categorical_features must be a list of names or positions, a mask or "from_dtype", '
            f"not {categorical_features!r}."
        )
    keys = list(categorical_features)
    if not keys or not all(isinstance(key, bool | np.bool_) for key in keys):
        return set(column_positions(keys, names, "categorical_features"))
    if len(keys) != len(names):
        raise ValueError(
            f"categorical_features is a mask of {len(keys)} columns, but X has {len(names)}."
        )
    return set(np.flatnonzero(keys).tolist())


def ordinal_levels(
    ordinal_features: Mapping[Any, Iterable[Any]] | None, names: list[str]
) -> dict[int, tuple[Any, ...]]:
    """The levels of each ordinal column in their order, by the position of the column."""
    if ordinal_features is None:
        return {}
    if not isinstance(ordinal_features, Mapping):
        raise ValueError(
            'ordinal_features must map columns to their levels, as in {"size": ["S", "M", "L"]}.'
        )
    found = {}
    positions = column_positions(ordinal_features, names, "ordinal_features")
    for position, given in zip(positions, ordinal_features.values(), strict=True):
        is_ordered = isinstance(given, Iterable) and not isinstance(given, str | set | frozenset)
        if isinstance(given, Sized):
            check_limit(len(given), MAX_LEVELS, f"levels in column {names[position]!r}")
        levels = tuple(map(to_level, given)) if is_ordered else ()
        if not levels or None in levels or len(set(levels)) < len(levels):
            raise ValueError(
                f"ordinal_features must list the levels of {names[position]!r} in order, each "
                f"once and none missing; got {given!r:.80}."
            )
        found[position] = levels
    return found


def root_position(feature: str | int | None, schema: Schema) -> int | None:
    """The column that the first split is forced to use."""
    if feature is None:
        return None
    names = schema.names
    if feature not in (names if isinstance(feature, str) else range(len(names))):
        raise ValueError(f"root_feature={feature!r} is not among the {len(names)} columns of X.")
    position = names.index(feature) if isinstance(feature, str) else int(feature)
    if schema.columns[position].kind == "ignored":
        raise ValueError(
            f"root_feature is {names[position]!r}, which was left out for having no value, or a "
            "new one in nearly every row. In that case list it in categorical_features."
        )
    return position


def column_positions(keys: Iterable[Any], names: list[str], parameter: str) -> list[int]:
    position_of = {name: position for position, name in enumerate(names)}
    found = []
    for key in keys:
        if isinstance(key, Integral) and -len(names) <= int(key) < len(names):
            found.append(int(key) % len(names))
        elif str(key) in position_of:
            found.append(position_of[str(key)])
        else:
            raise ValueError(
                f"{parameter} lists {key!r}, which is neither the name nor the position of one of "
                f"the {len(names)} columns of X."
            )
    return found
