"""Results as data frames."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from hornbeam.data.schema import Schema


def make_frame(schema: Schema, columns: Mapping[str, Any]) -> Any:
    """A data frame of the library that the model was fitted with.

    polars and Arrow hold one type a column, so there a column of mixed Python values becomes text.
    """
    import narwhals as nw

    if find_spec(schema.library) is None:
        raise ImportError(f"This result is a data frame: install {schema.library} to get it.")
    if schema.library != "pandas":
        columns = {name: _of_one_type(values) for name, values in columns.items()}
    return nw.from_dict(columns, backend=schema.library).to_native()  # type: ignore[arg-type]


def _of_one_type(values: Any) -> Any:
    if getattr(values, "dtype", object) != object:  # noqa: E721
        return values
    values = [value.item() if hasattr(value, "item") else value for value in values]
    types = set(map(type, values)) - {type(None)}
    if len(types) < 2:
        return values
    convert = float if types == {int, float} else str
    return [None if value is None else convert(value) for value in values]
