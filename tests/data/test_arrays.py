"""Arrays, lists and sparse matrices."""

import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from support.tables import as_matrix

from hornbeam._limits import MAX_COLUMNS, MAX_ROWS
from hornbeam.data.encode import encode
from hornbeam.data.infer import read_training_table

NAN = np.nan
GRID = np.arange(12).reshape(4, 3) % 5


@pytest.mark.parametrize("dtype", "?bhilqBHILQfd")
@pytest.mark.parametrize("view", [np.asarray, np.asfortranarray, lambda X: X[::-2, ::2]])
def test_real_arrays_are_read_where_they_lie(dtype, view):
    X = view(GRID.astype(dtype))
    X.flags.writeable = False
    schema, table = read_training_table(X)
    assert table.columns is X
    assert encode(schema, X).columns is X
    assert schema.names[:2] == ["x0", "x1"]
    assert not schema.named


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(
    "convert",
    [
        *[lambda X, dtype=dtype: X.astype(dtype) for dtype in (">f8", ">i2", "f2", "g", "O")],
        np.matrix,
        np.ma.array,
        np.ndarray.tolist,
        lambda X: tuple(map(tuple, X)),
        lambda X: [[Decimal(int(value)) for value in row] for row in X],
    ],
)
def test_other_containers_give_the_same_numbers(convert):
    schema, table = read_training_table(convert(GRID))
    assert schema == read_training_table(GRID)[0]
    for encoded in (table, encode(schema, convert(GRID))):
        assert encoded.column(0).dtype.isnative
        assert_array_equal(as_matrix(schema, encoded), GRID)


def test_masked_cells_are_missing():
    schema, table = read_training_table(np.ma.masked_equal(GRID, 1))
    assert_array_equal(as_matrix(schema, table), np.where(GRID == 1, NAN, GRID))


def test_numbers_beside_text_in_a_list_stay_numbers():
    schema, table = read_training_table([[1.5, "b", True], [None, "a", None], [3, None, False]])
    assert [column.kind for column in schema.columns] == ["numeric", "nominal", "numeric"]
    assert_array_equal(as_matrix(schema, table), [[1.5, 1, 1], [NAN, 0, NAN], [3, NAN, 0]])


@pytest.mark.parametrize("dtype", ["U", "S", "O", np.dtypes.StringDType()])
def test_string_arrays_are_nominal(dtype):
    schema, table = read_training_table(np.array([["b"], ["a"], ["b"]], dtype))
    assert schema.columns[0].kind == "nominal"
    assert_array_equal(table.column(0), [1, 0, 1])


@pytest.mark.parametrize(
    "X",
    [
        {"a": [1, 2], "b": ["u", "v"]},
        [{"a": 1, "b": "u"}, {"b": "v", "a": 2}],
        np.array([(1, "u"), (2, "v")], [("a", "i4"), ("b", "U1")]),
    ],
)
def test_dicts_and_records_have_names(X):
    schema, table = read_training_table(X)
    assert schema.names == ["a", "b"]
    assert_array_equal(as_matrix(schema, table), [[1, 0], [2, 1]])


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csr_matrix])
def test_sparse_input_stays_sparse(layout, container):
    X = container(GRID).asformat(layout)
    schema, table = read_training_table(X)
    assert table.columns.format == ("csc" if layout == "csc" else "csr")
    assert_array_equal(as_matrix(schema, encode(schema, X)), GRID)


def test_sparse_duplicates_are_summed_in_a_copy():
    X = sparse.csr_array(([1.0, 2.0, 4.0], [1, 0, 1], [0, 3]), (1, 2))
    assert_array_equal(read_training_table(X)[1].columns.data, [2, 5])
    assert_array_equal(X.indices, [1, 0, 1])


def test_sparse_indices_out_of_range_are_refused():
    with pytest.raises(ValueError, match="indices"):
        read_training_table(sparse.csr_array(([1.0], [7], [0, 1]), (1, 2)))


@pytest.mark.parametrize("features", [[1], [-2], ["x1"], [False, True, False], np.array([1])])
def test_categorical_features_by_position_name_or_mask(features):
    schema, table = read_training_table(GRID, categorical_features=features)
    assert [column.levels for column in schema.columns] == [(), (0, 1, 2, 4), ()]
    assert_array_equal(table.column(1), [1, 3, 2, 0])
    assert np.shares_memory(table.column(0), GRID)
    assert_array_equal(encode(schema, [[0, 4.0, 0], [0, 3, 0], [0, NAN, 0]]).column(1), [3, 4, -1])


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, object])
def test_integers_that_float64_merges_are_reported(dtype):
    X = np.array([[1, 2**60], [2, 2**60 + 1]], dtype)
    with pytest.warns(UserWarning, match="'x1' has distinct values"):
        read_training_table(X)
    schema, _ = read_training_table(X, categorical_features=[1])
    assert schema.columns[1].levels == (2**60, 2**60 + 1)


def test_large_integers_that_stay_apart_are_not_reported():
    assert read_training_table(np.array([[2**60], [2**61]]))[1].n_rows == 2


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.arange(3), {}, "Reshape your data"),
        (np.zeros((2, 2, 2)), {}, "Expected a 2D table"),
        (None, {}, "Expected a 2D table"),
        (np.zeros((0, 3)), {}, r"0 sample\(s\)"),
        (np.zeros((3, 0)), {}, r"0 feature\(s\) \(shape=\(3, 0\)\)"),
        (GRID * 1j, {}, "Complex data not supported"),
        ([[1j, "a"]], {}, "Complex data not supported"),
        ([[1, 2], [3]], {}, "same length"),
        ({"a": [1], "b": [1, 2]}, {}, "different lengths"),
        ({"a": 1}, {}, "predict_one"),
        (np.broadcast_to(0.0, (MAX_ROWS + 1, 1)), {}, "Too many rows"),
        (np.broadcast_to(0.0, (1, MAX_COLUMNS + 1)), {}, "Too many columns"),
        (GRID, {"categorical_features": [3]}, "categorical_features lists 3"),
        (GRID, {"categorical_features": "x1"}, "must be a list"),
        (GRID, {"categorical_features": [True]}, "mask of 1 columns"),
        (GRID, {"ordinal_features": ["x1"]}, "must map columns"),
        (GRID, {"ordinal_features": {"x1": [1, 1.0]}}, "each once"),
        (GRID, {"ordinal_features": {1: [0, 1, 2]}}, "'x1' holds 4"),
        (GRID, {"weights": np.ones(3)}, "sample_weight has 3"),
        (sparse.eye_array(2), {"categorical_features": [0]}, "sparse matrix holds plain numbers"),
    ],
)
def test_bad_input_names_the_cause(X, options, message):
    with pytest.raises(ValueError, match=message):
        read_training_table(X, **options)


def test_the_number_of_columns_must_match():
    with pytest.raises(ValueError, match="X has 2 features, but Hornbeam is expecting 3"):
        encode(read_training_table(GRID)[0], GRID[:, :2])


def test_a_pickled_schema_leaves_its_lookups_behind():
    schema, _ = read_training_table([["a"], ["b"]])
    copy = pickle.loads(pickle.dumps(schema))
    assert copy == schema
    assert "codes" not in vars(copy.columns[0])


def test_arrays_and_lists_need_numpy_alone():
    program = """
import sys
from hornbeam.data.encode import encode
from hornbeam.data.infer import read_training_table
encode(read_training_table([[1, "a"]])[0], [[2, "b"]])
print({"narwhals", "pandas", "scipy", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
