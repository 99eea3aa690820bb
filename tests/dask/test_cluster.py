"""Fitting and scoring on a real cluster of worker processes."""

import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from support.tables import mixed_table

import hornbeam as hb

X, y = mixed_table(600)
LABELS = np.array(["low", "middle", "top"])[np.digitize(y, [5, 7])]
NUMBERS = np.random.default_rng(0).normal(size=(600, 4))


@pytest.fixture(scope="module", autouse=True)
def client():
    where = {"host": "127.0.0.1", "dashboard_address": None}
    private = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **where, **private) as cluster,
        Client(cluster) as client,
    ):
        yield client


def same_trees(first, second):
    return list(map(bytes, first.model_.packed)) == list(map(bytes, second.model_.packed))


def frame(table, n_partitions=6):
    return dd.from_pandas(table.reset_index(drop=True), npartitions=n_partitions)


@pytest.mark.parametrize(
    ("forest", "target", "given"),
    [
        (hb.RandomForestClassifier(9, sampling="balanced", oob_score=True), LABELS, {}),
        (hb.BaggedTreesRegressor(3, ccp_alpha=0.01), y, {"groups": np.arange(600) // 4}),
        (hb.ExtraTreesRegressor(1), y, {"sample_weight": np.arange(600) % 3}),
    ],
)
def test_a_table_in_memory_gives_the_local_forest(forest, target, given):
    local = clone(forest.set_params(random_state=0)).fit(X, target, **given)
    spread = hb.dask.fit(forest, X, target, **given)
    assert spread is forest
    assert same_trees(spread, local)
    assert_array_equal(spread.feature_importances_, local.feature_importances_)
    assert getattr(spread, "oob_score_", None) == getattr(local, "oob_score_", None)


def test_quantiles_and_warm_starts_on_the_cluster():
    forest = hb.QuantileForestRegressor(2, warm_start=True, random_state=0).fit(X, y)
    hb.dask.fit(forest.set_params(n_estimators=5), X, y)
    assert_array_equal(
        forest.predict(X, [0.1, 0.9]), clone(forest).fit(X, y).predict(X, [0.1, 0.9])
    )


def test_a_collection_that_fits_in_one_sample_gives_the_local_forest():
    forest = hb.RandomForestClassifier(5, random_state=0)
    local = clone(forest).fit(X, LABELS)
    hb.dask.fit(forest, frame(X), frame(pd.Series(LABELS), n_partitions=4))
    assert forest.model_.schema == local.model_.schema
    assert same_trees(forest, local)


@pytest.mark.parametrize("block", [np.asarray, sparse.csr_array])
def test_arrays_line_up_however_they_are_chunked(block):
    forest, weights = hb.RandomForestRegressor(4, random_state=0), 1 + np.arange(600) % 3
    local = clone(forest).fit(block(NUMBERS), y, weights)
    chunked = da.from_array(NUMBERS, ((100, 0, 250, 250), 3)).map_blocks(block)
    assert same_trees(hb.dask.fit(forest, chunked, da.from_array(y, 70), weights), local)


def test_sorted_rows_do_no_harm():
    order = np.lexsort([X["day"], LABELS])
    forest = hb.RandomForestClassifier(48, random_state=0)
    hb.dask.fit(forest, frame(X.iloc[order]), LABELS[order], max_rows=200)
    for tree in forest.estimators_:
        assert tree.tree_.weight[0] == 200
        assert tree.tree_.value[0].min() > 0.1
    X_new, y_new = mixed_table(3000, seed=1)
    truth = forest.classes_[np.digitize(y_new, [5, 7])]
    unsorted = hb.dask.fit(clone(forest), frame(X), LABELS, max_rows=200)
    assert forest.score(X_new, truth) > unsorted.score(X_new, truth) - 0.05


def test_levels_and_classes_of_single_partitions_are_shared():
    part = np.arange(600) // 100
    table = frame(pd.DataFrame({"site": part, "empty_at_first": np.where(part > 2, "x", None)}))
    table["site"] = table["site"].astype("category")
    forest = hb.dask.fit(hb.BaggedTreesClassifier(6, random_state=0), table, part, max_rows=120)
    assert [column.levels for column in forest.model_.schema.columns] == [tuple(range(6)), ("x",)]
    assert_array_equal(hb.dask.predict(forest, table).compute(), part)


def test_balanced_sampling_keeps_the_rare_rows():
    rare = np.arange(600) >= 590
    forest = hb.RandomForestClassifier(4, sampling="balanced", random_state=0)
    hb.dask.fit(forest, da.from_array(NUMBERS, 100), rare, max_rows=40)
    assert [tree.tree_.weight[0] for tree in forest.estimators_] == [20] * 4


def test_rows_without_weight_are_not_sampled():
    weights = (np.arange(600) >= 500).astype(float)
    forest = hb.RandomForestRegressor(3, random_state=0)
    hb.dask.fit(forest, da.from_array(NUMBERS, 100), weights * 5, weights, max_rows=50)
    assert_array_equal(forest.predict(NUMBERS), 5)


def test_only_workers_load_the_partitions():
    client_pid = os.getpid()

    def load(block):
        assert os.getpid() != client_pid
        return block

    table = da.from_array(NUMBERS, (100, 4)).map_blocks(load, meta=NUMBERS[:0])
    forest = hb.dask.fit(hb.BaggedTreesRegressor(4), table, table[:, 0], max_rows=300)
    assert forest.score(NUMBERS, NUMBERS[:, 0]) > 0.8
    assert not hasattr(forest, "estimators_samples_")


def test_frames_are_scored_lazily_with_their_index():
    forest = hb.RandomForestClassifier(5).fit(X, LABELS)
    table = frame(X).query("flag")
    labels, proba = hb.dask.predict(forest, table), hb.dask.predict_proba(forest.model_, table)
    assert isinstance(labels, dd.Series)
    assert_array_equal(labels.compute(), forest.predict(X[X["flag"]]))
    assert list(proba.columns) == list(forest.classes_)
    assert_array_equal(proba.compute().index, X.index[X["flag"]])
    assert_allclose(proba.compute(), forest.predict_proba(X[X["flag"]]))
    with pytest.raises(ValueError, match="'day'"):
        hb.dask.predict(forest, table.drop(columns="day"))


def test_arrays_are_scored_with_any_number_of_outputs():
    table = da.from_array(NUMBERS, ((200, 0, 400), 2))
    regressor = hb.DecisionTreeRegressor().fit(NUMBERS, y)
    assert_array_equal(hb.dask.predict(regressor, table).compute(), regressor.predict(NUMBERS))
    both = hb.DecisionTreeClassifier().fit(NUMBERS, np.c_[y > 5, np.digitize(y, [5, 7])])
    assert_array_equal(hb.dask.predict(both, table).compute(), both.predict(NUMBERS))
    lazy = hb.dask.predict_proba(both, table)
    assert [one.shape for one in lazy] == [(600, 2), (600, 3)]
    assert_array_equal(lazy[1].compute(), both.predict_proba(NUMBERS)[1])


@pytest.mark.parametrize("table", [frame(pd.DataFrame(NUMBERS), 12), da.from_array(NUMBERS, 50)])
def test_each_worker_gets_the_model_once(client, tmp_path, table):
    class Counted:
        def __reduce__(self):
            def arrive(folder):
                with open(folder / str(os.getpid()), "a") as log:
                    log.write("x")
                return Counted()

            return arrive, (tmp_path,)

    class CountedModel(hb.Model):
        def __reduce__(self):
            return rebuild, (model, Counted())

    def rebuild(plain, _):
        return CountedModel(plain.schema, None, plain.criterion, plain.packed)

    model = hb.RandomForestRegressor(3).fit(NUMBERS, y).model_
    assert_array_equal(hb.dask.predict(rebuild(model, 0), table).compute(), model.predict(NUMBERS))
    logs = [tmp_path / str(pid) for pid in client.run(os.getpid).values()]
    assert {log.read_text() for log in logs if log.exists()} == {"x"}


@pytest.mark.parametrize(
    ("estimator", "arguments", "error", "message"),
    [
        (hb.DecisionTreeRegressor(), (NUMBERS, y), TypeError, "forest"),
        (hb.RandomForestRegressor(), (NUMBERS, da.from_array(y)), TypeError, "y must be too"),
        (hb.RandomForestRegressor(), (frame(X), y[1:]), ValueError, "600 rows, but y has 599"),
        (hb.RandomForestRegressor(oob_score=True), (frame(X), y), ValueError, "oob_score"),
        (hb.QuantileForestRegressor(), (frame(X), y), ValueError, "in memory"),
    ],
)
def test_what_cannot_be_fitted_is_refused(estimator, arguments, error, message):
    with pytest.raises(error, match=message):
        hb.dask.fit(estimator, *arguments)


@pytest.mark.parametrize("partitioned", [False, True])
def test_a_worker_killed_in_mid_fit_changes_nothing(client, tmp_path, partitioned):
    class DieOnce(WorkerPlugin):
        """Ends the first worker to have grown some trees, before it can hand them over."""

        name = "die-once"

        def transition(self, key, start, finish, **_):
            if (start, finish) == ("executing", "memory") and "grow_trees" in str(key):
                try:
                    (tmp_path / "died").touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    def fit():
        forest = hb.RandomForestRegressor(12, random_state=0)
        return hb.dask.fit(forest, frame(X) if partitioned else X, y, max_rows=250)

    expected = fit()
    client.register_plugin(DieOnce())
    survived = fit()
    client.unregister_worker_plugin("die-once")
    assert (tmp_path / "died").exists()
    assert same_trees(survived, expected)
