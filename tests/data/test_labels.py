"""Columns of labels as distinct values and codes, against a plain dict."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbeam.data.raw import Labels, read_array
from hornbeam.data.sources import read_series

# Strings that agree in their first bytes, on both sides of 8, 12 and 16 bytes long.
TEXTS = st.none() | st.builds(
    str.__add__,
    st.sampled_from(["", "\0", *("x" * n for n in (7, 11, 15, 40))]),
    st.text("ab\0é😀", max_size=2),
)


def in_chunks(dtype):
    def make(values):
        # The slices start inside their buffers, and inside a byte of the null bitmap.
        whole = pa.array(["padding", None, "more", *values], dtype)[3:]
        return pa.chunked_array([whole[:5], whole[:0], whole[5:]], dtype)

    return make


COLUMNS = {
    "strings": in_chunks(pa.string()),
    "large strings": in_chunks(pa.large_string()),
    "views": in_chunks(pa.string_view()),
    "polars": lambda values: pl.Series(["padding", *values], dtype=pl.String)[1:],
    "polars categories": lambda values: pl.Series(values, dtype=pl.Categorical),
    "pandas": lambda values: pd.Series(values, dtype="string[pyarrow]"),
}


def assert_holds(labels, values):
    assert labels.values == [value for value in dict.fromkeys(values) if value is not None]
    assert [None if code < 0 else labels.values[code] for code in labels.codes] == values


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(values=st.lists(TEXTS, max_size=60))
def test_text_is_coded_in_the_order_of_its_first_rows(make, values):
    assert_holds(read_series(make(values)), values)


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_a_column_may_hold_many_distinct_strings(make):
    numbers = np.random.default_rng(0).integers(40_000, size=60_000)
    values = [f"{number:0{number % 24}}" for number in numbers]
    assert_holds(read_series(make(values)), values)


def test_equal_objects_are_one_value_and_every_nan_is_missing():
    numbers = np.random.default_rng(0).integers(9_000, size=20_000).tolist()
    values = [f"level {number}" if number % 7 else None for number in numbers]
    objects = np.array([[value or float("nan"), 0] for value in values], object)
    assert_holds(read_array(objects[::-1, 0]), values[::-1])


def test_objects_without_a_hash_are_known_by_their_text():
    assert_holds(Labels(["a", [1], {}, [1]]).factorized(), ["a", "[1]", "{}", "[1]"])
