"""Columns of pandas, polars and Arrow, with numbers borrowed and text factorised.

With `listed`, which suits a few rows to be scored, categories come as one Python value a row.
"""

from typing import Any

import numpy as np

from hornbeam._core import factorize_text
from hornbeam.data.raw import Declared, Labels, Numbers, Raw, read_array, read_objects
from hornbeam.data.values import zone_name


def read_pandas(array: Any, listed: bool = False) -> Raw:
    """Read the NumPy array or the extension array behind a pandas column."""
    if isinstance(array, np.ndarray):
        return Labels(array.tolist()) if listed and array.dtype == object else read_array(array)
    import pandas as pd

    dtype = array.dtype
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return read_arrow(array.__arrow_array__(), listed)
    if isinstance(dtype, pd.CategoricalDtype):
        if listed and len(dtype.categories) > len(array):
            return Labels(np.asarray(array, object).tolist())
        declared: Declared = "ordinal" if dtype.ordered else "nominal"
        return Labels(dtype.categories.tolist(), array.codes, declared)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Numbers(array.to_numpy(dtype.base), "datetime", time_zone=zone_name(dtype.tz))
    if isinstance(dtype, pd.PeriodDtype):
        return read_pandas(array.to_timestamp())
    if isinstance(array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        values = array.to_numpy(dtype.numpy_dtype, na_value=dtype.type(0))
        return _masked(values, mask if (mask := array.isna()).any() else None)
    return read_pandas(np.asarray(array))


def read_polars(series: Any, listed: bool = False) -> Raw:
    import polars as pl

    dtype = series.dtype
    kind = type(dtype)
    if kind is pl.String:
        return Labels(*factorize_text(series))
    if listed and kind in (pl.Categorical, pl.Enum):
        return Labels(series.to_list())
    if kind is pl.Categorical:
        return Labels(*factorize_text(series.cast(pl.String)), "nominal")
    if kind is pl.Enum:
        codes = series.to_physical().cast(int).fill_null(-1).to_numpy()
        return Labels(dtype.categories.to_list(), codes, "ordinal")
    if dtype.is_float():
        return Numbers(series.to_numpy(), "number")
    if kind is pl.Decimal or kind.__name__.endswith("Int128"):
        return read_polars(series.cast(pl.String).cast(pl.Float64))  # text is rounded correctly
    if dtype.is_integer() or kind is pl.Boolean:
        if not series.has_nulls():
            return _masked(series.to_numpy(), None)
        return _masked(series.fill_null(strategy="zero").to_numpy(), series.is_null().to_numpy())
    if kind is pl.Time:
        return Numbers(series.to_physical().cast(pl.Duration("ns")).to_numpy(), "time")
    if kind is pl.Datetime:
        return Numbers(series.to_numpy(), "datetime", time_zone=zone_name(dtype.time_zone))
    return read_array(series.to_numpy()) if dtype.is_temporal() else read_objects(series.to_list())


def read_arrow(column: Any, listed: bool = False) -> Raw:
    """Read a chunked array."""
    import pyarrow as pa

    dtype, types = column.type, pa.types
    if dtype in (pa.large_string(), pa.string(), pa.string_view()):
        return Labels(*factorize_text(column))
    if types.is_dictionary(dtype):
        if listed:
            return Labels(column.to_pylist())
        coded = column.combine_chunks()
        codes = coded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        declared: Declared = "ordinal" if dtype.ordered else "nominal"
        return Labels(coded.dictionary.to_pylist(), codes, declared)
    if types.is_floating(dtype):
        return Numbers(column.to_numpy(), "number")
    if types.is_decimal(dtype):
        return read_arrow(column.cast(pa.string()).cast(pa.float64()))
    if types.is_integer(dtype) or types.is_boolean(dtype):
        if not column.null_count:
            return _masked(column.to_numpy(), None)
        filled = column.fill_null(pa.scalar(0).cast(dtype))
        return _masked(filled.to_numpy(), column.is_null().to_numpy())
    if types.is_time(dtype):
        nanoseconds = column.cast(pa.time64("ns")).cast(pa.int64())
        return Numbers(nanoseconds.cast(pa.duration("ns")).to_numpy(), "time")
    if types.is_timestamp(dtype):
        return Numbers(column.to_numpy(), "datetime", time_zone=zone_name(dtype.tz))
    if types.is_date(dtype) or types.is_duration(dtype):
        return read_array(column.to_numpy())
    return read_objects(column.to_pylist())


def _masked(values: np.ndarray, mask: np.ndarray | None) -> Numbers:
    return Numbers(values, "boolean" if values.dtype.kind == "b" else "number", mask)
