"""The bytes of a file as a model. The core parses them; this gives the fields their meaning."""

from __future__ import annotations

from typing import Any, get_args

import numpy as np

from hornbeam import _core
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.data.values import Unit
from hornbeam.model.file_trees import restore_tree
from hornbeam.model.file_values import StoredValue, restore_labels, restore_values
from hornbeam.model.model import Model

_DAMAGED = "The model file is damaged"


def read_model(data: np.ndarray, library: str) -> Model:
    """The model in a read-only array of bytes, which it goes on using."""
    try:
        fields = _core.parse_model_file(data)
    except UnicodeDecodeError as error:
        raise ValueError(f"{_DAMAGED}: it holds text that is not UTF-8.") from error
    try:
        return _model(fields, library)
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise ValueError(f"{_DAMAGED}. {error}") from error


def _model(fields: dict[str, Any], library: str) -> Model:
    columns = tuple(_column(*column) for column in fields["columns"])
    schema = Schema(columns, fields["has_names"], library)
    classes = tuple(restore_labels(*labels) for labels in fields["classes"]) or None
    trees = [
        restore_tree(arrays, schema, classes, fields["n_outputs"])
        for arrays in fields["full_trees"]
    ]
    model = Model(
        schema,
        classes,
        fields["criterion"],
        fields["trees"],
        trees or None,
        is_ensemble=fields["is_ensemble"],
    )
    if model.n_outputs != fields["n_outputs"]:
        raise ValueError("Its trees have the wrong number of outputs.")
    model.validate()
    return model


def _column(name: str, kind: int, unit: Any, time_zone: str, stored: list[StoredValue]) -> Column:
    levels = tuple(restore_values(stored))
    if unit not in get_args(Unit) or len(set(levels)) < len(levels):
        raise ValueError(f"Column {name!r} is not valid.")
    return Column(name, get_args(Kind)[kind], levels, unit, time_zone or None)
