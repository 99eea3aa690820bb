"""Data frames and records: kinds of column, levels and names."""

from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from support.tables import SIZES, as_matrix, mixed_table

from hornbeam.data.encode import encode, encode_record
from hornbeam.data.frames import make_frame
from hornbeam.data.infer import read_training_table

NAN = np.nan


def to_polars(frame):
    return pl.from_pandas(frame).with_columns(pl.col("size").cast(pl.Enum(SIZES)))


LIBRARIES = {
    "pandas": lambda frame: frame,
    "nullable": pd.DataFrame.convert_dtypes,
    "arrow-backed": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "objects": lambda frame: frame.astype(object).assign(size=frame["size"]),
    "polars": to_polars,
    "pyarrow": pa.table,
    "chunked": lambda frame: pa.concat_tables([pa.table(frame)[:9], pa.table(frame)[9:]]),
    "batch": pa.record_batch,
    "narwhals": nw.from_native,
}


@pytest.fixture(scope="module")
def mixed():
    """A frame, its schema, and its encoding as pandas itself works it out."""
    X, _ = mixed_table(400)
    expected = X.assign(
        colour=X["colour"].rank(method="dense") - 1,
        size=X["size"].cat.codes,
        day=(X["day"] - pd.Timestamp(0)) / pd.Timedelta(microseconds=1),
    )
    return X, read_training_table(X)[0], expected.to_numpy(float)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("with_dates", [True, False])
def test_every_library_encodes_alike_at_every_length(mixed, library, with_dates):
    X, reference, expected = mixed
    if not with_dates:
        X, expected = X.drop(columns="day"), expected[:, :-1]
        reference = read_training_table(X)[0]
    frame = LIBRARIES[library](X)
    schema, table = read_training_table(frame)
    assert schema.columns == reference.columns
    assert_array_equal(as_matrix(schema, table), expected)
    for rows in [slice(None), slice(0, 0), slice(5, 100), *(slice(i, i + 1) for i in range(30))]:
        assert_array_equal(as_matrix(schema, encode(reference, frame[rows])), expected[rows])


def test_records_and_arrays_encode_as_the_frame_does(mixed):
    X, schema, expected = mixed
    assert_array_equal(as_matrix(schema, encode(schema, X.to_numpy())), expected)
    for i, record in enumerate(to_polars(X)[:40].to_dicts()):
        for row in (record, X.iloc[i]):
            assert_array_equal(as_matrix(schema, encode_record(schema, row))[0], expected[i])


@pytest.mark.parametrize(
    "make", [lambda x: pd.DataFrame(x, copy=False), pl.DataFrame, pa.table], ids=str
)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u1"])
def test_numeric_columns_are_not_copied(make, dtype):
    values = np.arange(10, dtype=dtype)
    assert np.shares_memory(read_training_table(make({"a": values}))[1].column(0), values)


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": pd.array([2, None, 1], "Int64")}),
        pd.DataFrame({"a": pd.array([2, None, 1], "Float32")}),
        pd.DataFrame({"a": pd.arrays.SparseArray([2, NAN, 1])}),
        pd.DataFrame({"a": [2, pd.NA, 1.0]}),
        pd.DataFrame({"a": [Decimal(2), Decimal("NaN"), np.int8(1)]}),
        pl.DataFrame({"a": [2, None, 1]}),
        pl.DataFrame({"a": [2, None, 1]}, {"a": pl.Int128}),
        pl.DataFrame({"a": [Decimal("2.00"), None, Decimal(1)]}),
        pa.table({"a": [2, None, 1]}),
        pa.table({"a": [Decimal("2.00"), None, Decimal(1)]}),
    ],
)
def test_nullable_numbers_as_numbers_and_as_levels(X):
    assert_array_equal(read_training_table(X)[1].column(0), [2, NAN, 1])
    schema, table = read_training_table(X, categorical_features=["a"])
    assert repr(schema.columns[0].levels) == "(1, 2)"
    assert_array_equal(table.column(0), [1, -1, 0])
    assert_array_equal(encode(schema, X).column(0), [1, -1, 0])


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": pd.Categorical(["cat", "ant", None], ["unused", "cat", "ant"])}),
        pd.DataFrame({"a": pd.array(["cat", "ant", None], "string[python]")}),
        pl.DataFrame({"a": ["cat", "ant", None]}, {"a": pl.Categorical}),
        pa.table({"a": pa.array(["cat", "ant", None]).dictionary_encode()}),
        pa.table({"a": pa.array(["cat", "ant", None], pa.string_view())}),
    ],
)
def test_nominal_levels_are_those_that_occur_sorted(X):
    schema, table = read_training_table(X)
    assert schema.columns[0].levels == ("ant", "cat")
    assert_array_equal(table.column(0), [1, 0, -1])


def test_levels_match_by_value_not_by_code():
    schema, _ = read_training_table(pd.DataFrame({"a": pd.Categorical(["ant", "bee", "cat"])}))
    new = pd.DataFrame({"a": pd.Categorical(["cat", "dog"], [9, "dog", "cat"])})
    assert_array_equal(encode(schema, new).column(0), [2, 3])
    assert_array_equal(encode(schema, new[:1]).column(0), [2])


def test_intervals_of_pandas_cut_are_ordinal_levels():
    X = pd.DataFrame({"a": pd.cut([15, 3], [0, 5, 10, 20])})
    schema, _ = read_training_table(X)
    assert schema.columns[0].levels == ("(0, 5]", "(5, 10]", "(10, 20]")
    assert_array_equal(encode(schema, X).column(0), [2, 0])


def test_mixed_objects_are_levels():
    schema, table = read_training_table(pd.DataFrame({"a": ["x", 1, 1.0, NAN, 2.5, "1"]}))
    assert schema.columns[0].levels == (1, 2.5, "1", "x")
    assert_array_equal(table.column(0), [3, 0, 0, -1, 1, 2])


def test_ordinal_features_keep_the_given_order():
    X = pl.DataFrame({"size": ["L", "S", None]})
    schema, table = read_training_table(X, ordinal_features={"size": SIZES})
    assert (schema.columns[0].kind, schema.columns[0].levels) == ("ordinal", tuple(SIZES))
    assert_array_equal(table.column(0), [2, 0, -1])


def test_rows_of_zero_weight_have_no_say_in_the_schema():
    X = pd.DataFrame(
        {
            "level": ["b", "c", "a"],
            "empty": [NAN, NAN, 1.0],
            "number": [1, 2, "n/a"],
            "day": pd.to_datetime(["2020-01-01 00:00", "2020-01-02 00:00", "2020-01-03 09:30"]),
        }
    )
    schema, table = read_training_table(X, weights=np.array([1.0, 2, 0]))
    assert schema == read_training_table(X[:2])[0]
    assert_array_equal(table.column(0), [0, 1, 2])


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_an_id_is_left_out_unless_asked_for(make):
    X = make({"id": [f"user{i}" for i in range(300)], "x": range(300)})
    with pytest.warns(UserWarning, match="'id' is left out"):
        schema, _ = read_training_table(X)
    assert schema.columns[0].kind == "ignored"
    assert_array_equal(encode(schema, make({"x": [7]})).column(1), [7])
    assert_array_equal(encode_record(schema, {"x": 7}).column(1), [7])
    assert len(read_training_table(X, categorical_features=["id"])[0].columns[0].levels) == 300
    assert read_training_table(X[:20])[0].columns[0].kind == "nominal"


@pytest.mark.parametrize("n_rows", [1, 3, 300])
@pytest.mark.parametrize(
    "dtype", [pl.Null, pl.String, pl.Categorical, pl.Float64, pl.Int8, pl.Boolean, pl.Date]
)
@pytest.mark.parametrize("convert", [pl.DataFrame, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow])
def test_an_all_missing_column_is_fine_whatever_its_dtype(mixed, n_rows, dtype, convert):
    _, schema, _ = mixed
    X = convert(
        pl.DataFrame({name: pl.Series([None] * n_rows, dtype=dtype) for name in schema.names})
    )
    assert np.isnan(as_matrix(schema, encode(schema, X))).all()
    assert {column.kind for column in read_training_table(X)[0].columns} == {"ignored"}


def test_columns_match_by_name_and_extra_ones_are_not_read(mixed):
    X, schema, expected = mixed
    shuffled = X[X.columns[::-1]].assign(extra=[[1j]] * len(X))
    assert_array_equal(as_matrix(schema, encode(schema, shuffled)), expected)


@pytest.mark.parametrize("labels", [[0, 1], [2020, 7], ["x0", "x1"], [("a", 1), ("a", 2)]])
def test_names_need_not_be_text(labels):
    X = pd.DataFrame([[1, 2]], columns=labels)
    schema, _ = read_training_table(X)
    assert_array_equal(as_matrix(schema, encode(schema, X.iloc[:, ::-1])), [[1, 2]])
    record = {labels[1]: 2, labels[0]: 1}
    assert_array_equal(as_matrix(schema, encode_record(schema, record)), [[1, 2]])


def test_after_an_array_a_frame_matches_by_position():
    schema, _ = read_training_table(np.eye(2))
    assert_array_equal(as_matrix(schema, encode(schema, pl.DataFrame({"b": 1, "a": 2}))), [[1, 2]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X.drop(columns="colour"), "missing: 'colour'"),
        (lambda X: X.assign(number="lots"), "'number' held numbers .* text: 'lots'"),
        (lambda X: X.assign(colour=3), "'colour' held text .* numbers: 3"),
        (lambda X: X.assign(day=2020), "'day' held dates .* numbers: 2020"),
        (lambda X: X.assign(number=X["day"]), "'number' held numbers .* dates: .*20"),
    ],
)
def test_a_changed_column_is_named(mixed, change, message):
    X, schema, _ = mixed
    changed = change(X)
    for table in (changed, changed[:1], to_polars(changed), to_polars(changed[:1])):
        with pytest.raises(ValueError, match=message):
            encode(schema, table)
    with pytest.raises(ValueError, match=message):
        encode_record(schema, changed.iloc[0].to_dict())


def test_duplicate_names_are_refused_where_they_matter():
    twice = pd.DataFrame([[1, 2, 3]], columns=["a", "b", "b"])
    with pytest.raises(ValueError, match="duplicate columns named 'b'"):
        read_training_table(twice)
    with pytest.raises(ValueError, match="duplicate columns named 'b'"):
        encode(read_training_table({"b": [1]})[0], twice)
    assert_array_equal(encode(read_training_table({"a": [1]})[0], twice).column(0), [1])


def test_nested_cells_are_levels_known_by_their_text():
    X = pl.DataFrame({"a": [[2], [1, 2], [2]]})
    schema, _ = read_training_table(X)
    assert schema.columns[0].levels == ("[1, 2]", "[2]")
    assert_array_equal(encode(schema, X).column(0), [1, 0, 1])


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="collected"):
        read_training_table(pl.LazyFrame({"a": [1]}))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_results_come_in_the_library_of_the_training_table(make):
    X = make({"a": [1]})
    columns = {"n": np.arange(2), "label": np.array(["u", None]), "mixed": [1, 2.5]}
    result = make_frame(read_training_table(X)[0], columns)
    assert type(result) is type(X)
    assert nw.from_native(result).row(0) == (0, "u", 1.0)
