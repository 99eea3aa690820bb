"""Targets and weights."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from hornbeam._limits import MAX_CLASSES
from hornbeam.data.target import encode_target, read_classes, read_numbers, read_weights

CONTAINERS = [
    list,
    np.array,
    lambda y: np.array(y, object),
    lambda y: np.array(y)[:, None],
    pd.Series,
    pd.Categorical,
    lambda y: pd.Series(pd.array(np.array(y))),
    lambda y: pd.Series(y, dtype="category"),
    lambda y: pd.DataFrame({"y": y}),
    pl.Series,
    pa.array,
]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    "y", [["b", "a", "b"], [7, 0, 7], [-1, 2**60 + 1, 2**60], [2.0, 1.0, 2.0], [True, False, True]]
)
def test_classes_are_those_of_numpy_unique(container, y):
    target = read_classes(container(y), 3)
    classes, codes = np.unique(y, return_inverse=True)
    assert repr(target.classes[0].tolist()) == repr(classes.tolist())
    assert_array_equal(target.values, codes[:, None].astype(np.int32), strict=True)


@pytest.mark.parametrize("dtype", ["u1", ">i4", "f4", "U3"])
def test_classes_keep_the_dtype_of_an_array(dtype):
    classes = read_classes(np.array([1, 0]).astype(dtype), 2).classes[0]
    assert classes.dtype == np.dtype(dtype).newbyteorder("=")


@pytest.mark.parametrize("container", CONTAINERS)
def test_numbers_and_weights_from_any_container(container):
    assert_array_equal(read_numbers(container([2.5, 1]), 2).values, [[2.5], [1.0]], strict=True)
    assert_array_equal(read_weights(container([2, 0]), 2), [2.0, 0.0], strict=True)


def test_several_outputs():
    target = read_classes(pd.DataFrame({"a": ["u", "v"], "b": [5, 3]}), 2)
    assert [classes.tolist() for classes in target.classes] == [["u", "v"], [3, 5]]
    assert_array_equal(target.values, [[0, 1], [1, 0]])
    values = read_numbers(np.asfortranarray([[1, 2], [3, 4]]), 2).values
    assert_array_equal(values, [[1, 2], [3, 4]])
    assert values.flags.c_contiguous


def test_new_labels_match_by_value():
    classes = read_classes([1, 2], 2).classes
    assert_array_equal(encode_target([2.0, 9, Decimal(1)], classes, 3).values, [[1], [-1], [0]])


def test_weights_are_a_copy_and_may_be_one_number():
    weights = np.ones(2)
    assert not np.shares_memory(read_weights(weights, 2), weights)
    assert_array_equal(read_weights(3, 2), [3, 3])


def test_a_class_for_each_row_is_suspect_and_then_refused():
    with pytest.warns(UserWarning, match="regressor"):
        read_classes(np.arange(2000), 2000)
    with pytest.raises(ValueError, match="Too many classes"):
        read_classes(np.arange(MAX_CLASSES + 1), MAX_CLASSES + 1)


@pytest.mark.parametrize(
    ("read", "values", "message"),
    [
        (read_classes, None, "requires y to be passed"),
        (read_classes, [0.5, 1], "Unknown label type: continuous"),
        (read_classes, ["a", 1], "Unknown label type: y mixes numbers and text"),
        (read_classes, ["a", None], "y contains NaN.* row 1"),
        (read_classes, pl.Series([None, 1]), "y contains NaN.* row 0"),
        (read_classes, [1, np.inf], "y contains infinity"),
        (read_classes, [1, 2, 3], "X has 2 rows, but y has 3"),
        (read_numbers, [1, np.nan], "y contains NaN"),
        (read_numbers, [1, -np.inf], "y contains infinity"),
        (read_numbers, ["1", "a"], "must hold numbers, but holds '1'"),
        (read_numbers, np.zeros(2, "M8[s]"), "holds dates"),
        (read_numbers, np.array([1j, 1]), "Complex data not supported"),
        (read_numbers, np.zeros((2, 1, 1)), "shape"),
        (read_weights, [1, -1], "negative, but row 1"),
        (read_weights, [0, 0], "zero for every row"),
        (read_weights, [1, np.nan], "sample_weight contains NaN"),
        (read_weights, [1e308, 1e308], "too large"),
        (read_weights, np.ones((2, 2)), "1D"),
        (read_weights, [1], "sample_weight has 1"),
    ],
)
def test_bad_input_names_the_cause(read, values, message):
    with pytest.raises(ValueError, match=message):
        read(values, 2)


def test_the_name_of_a_column_is_not_a_target():
    with pytest.raises(ValueError, match="not its name: got 'Status'"):
        read_classes("Status", 6)
