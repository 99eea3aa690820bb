import sqlite3
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.export_cases import CASES, arbitrary
from support.random_trees import random_tree
from support.sql_engines import postgres_runner, run_duckdb, run_sqlite

import hornbeam as hb
from hornbeam.data.schema import Column, Schema


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def dialect(request):
    return request.param


@pytest.fixture(scope="module")
def run(dialect):
    if dialect == "postgres":
        with postgres_runner() as run_postgres:
            yield run_postgres
    else:
        yield run_duckdb if dialect == "duckdb" else run_sqlite


def model_of(*columns):
    tree = random_tree(np.random.default_rng(0), Schema(columns, named=True), 20)
    return hb.Model.from_trees([tree], "squared_error")


def balanced_tree(depth):
    x = np.arange(2.0**depth)
    return hb.DecisionTreeRegressor().fit(x[:, None], x), pa.table({"x0": x[::61]})


@pytest.mark.parametrize("case", CASES)
def test_the_engine_gives_the_models_own_results(case, dialect, run):
    model, table = CASES[case]()
    result = run(hb.export_sql(model, dialect=dialect, table="data"), table)

    def take(stem):
        return np.array([result.pop(name) for name in list(result) if name.startswith(stem)]).T

    assert_array_equal(take("prediction"), model.predict(table).reshape(len(table), -1))
    if model.classes is not None:
        shares = model.predict_proba(table)
        assert_array_equal(
            take("probability"), np.hstack(shares) if model.n_outputs > 1 else shares
        )
    if not model.is_ensemble:
        assert_array_equal(result.pop("leaf"), model.apply(table))
    assert not result


@pytest.mark.parametrize("n_trees", [1, 3])
def test_kept_columns_pass_through_unchanged(n_trees, dialect, run):
    model, table = arbitrary(n_trees, 30, ["no", "yes"], n_classes=[2])
    table = table.append_column("key", [np.arange(len(table))])
    result = run(hb.export_sql(model, dialect, keep=["key", "größe"]), table)
    assert list(result)[:5] == ["key", "größe", "prediction", "probability_no", "probability_yes"]
    assert result["key"] == table["key"].to_pylist()
    assert result["größe"] == table["größe"].to_pylist()


def test_labels_that_the_engine_cannot_tell_apart_give_numbered_columns(dialect, run):
    model, table = arbitrary(2, 5, ["x" * 70 + "A", "x" * 70 + "a"], n_classes=[2])
    result = run(hb.export_sql(model, dialect), table)
    assert list(result) == ["prediction", "probability_0", "probability_1"]
    assert_array_equal(result["prediction"], model.predict(table))


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_duckdb_reads_timestamps_of_any_unit(unit, zone):
    seconds = 1_636_261_200 + 1200 * np.arange(8)  # across the hour that New York repeats
    table = pa.table({"at": pa.array(seconds, pa.timestamp("s")).cast(pa.timestamp(unit, zone))})
    tree = hb.DecisionTreeRegressor().fit(table, np.arange(8))
    result = run_duckdb(hb.export_sql(tree, dialect="duckdb", table="data"), table)
    assert_array_equal(result["prediction"], np.arange(8))


def test_a_qualified_table():
    model, table = arbitrary(1, 5)
    for name in "main.data", ("main", "data"):
        result = run_sqlite(hb.export_sql(model, "sqlite", name), table)
        assert_array_equal(result["prediction"], model.predict(table))


def test_an_absent_column_is_an_error_in_sqlite_too():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run_sqlite(hb.export_sql(model_of(Column("a")), "sqlite"), pa.table({"b": [1.0]}))


def test_the_bushiest_tree_that_sqlite_can_parse():
    estimator, table = balanced_tree(12)
    shares = (np.arange(estimator.tree_.node_count) % 2 / 3 + 0.3)[:, None, None]
    tree = replace(estimator.tree_, classes=(np.arange(2),), value=np.dstack([shares, 1 - shares]))
    # The last tree of the second group of a sum is where the parser's stack is fullest.
    model = hb.Model.from_trees([tree.collapse([0])] * 501 + [tree], "gini")
    result = run_sqlite(hb.export_sql(model, "sqlite"), table)
    assert_allclose(result["probability_1"], model.predict_proba(table)[:, 1])
    with pytest.raises(ValueError, match="13 nested CASE expressions"):
        hb.export_sql(balanced_tree(13)[0], "sqlite")


def test_what_an_engine_cannot_take_is_refused_with_the_reason():
    with pytest.raises(ValueError, match="duckdb, sqlite, postgres"):
        hb.export_sql(model_of(Column("a")), "oracle")
    with pytest.raises(ValueError, match="cannot tell the columns 'a' and 'A' apart"):
        hb.export_sql(model_of(Column("a"), Column("A")), "duckdb")
    with pytest.raises(ValueError, match="NUL"):
        hb.export_sql(model_of(Column("a", "nominal", ("x", "y\0"))))
    with pytest.raises(ValueError, match="different types"):
        hb.export_sql(model_of(Column("a", "nominal", (1, "1"))))
    with pytest.raises(ValueError, match="limit of 1,664"):
        hb.export_sql(arbitrary(1, 1, n_classes=[1700])[0], "postgres")
