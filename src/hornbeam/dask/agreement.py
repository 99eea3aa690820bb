"""One schema for all the samples of a partitioned table."""

from dataclasses import replace
from typing import Any

import dask
from dask.delayed import Delayed

from hornbeam.data.infer import read_training_table
from hornbeam.data.schema import Schema
from hornbeam.data.values import level_order


def agree_on_schema(tables: list[Delayed], categorical: Any, ordinal: Any) -> Delayed:
    """The first sample decides the kind of each column; all samples add their nominal levels."""
    first = dask.delayed(_infer)(tables[0], categorical, ordinal)
    nominal = dask.delayed(_nominal_positions)(first)
    others = [dask.delayed(_infer)(table, nominal, ordinal) for table in tables[1:]]
    return dask.delayed(_pool_levels)(first, others)


def _infer(X: Any, categorical: Any, ordinal: Any) -> Schema:
    return read_training_table(X, categorical_features=categorical, ordinal_features=ordinal)[0]


def _nominal_positions(schema: Schema) -> list[int]:
    return [index for index, column in enumerate(schema.columns) if column.kind == "nominal"]


def _pool_levels(first: Schema, others: list[Schema]) -> Schema:
    columns = list(first.columns)
    for index in _nominal_positions(first):
        levels = {level for one in (first, *others) for level in one.columns[index].levels}
        columns[index] = replace(columns[index], levels=tuple(sorted(levels, key=level_order)))
    return replace(first, columns=tuple(columns))
