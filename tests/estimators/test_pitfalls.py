"""Small inputs that tree libraries are known to get wrong, for trees and forests alike."""

import multiprocessing
import pickle
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import r2_score

import hornbeam as hb

NAN = np.nan


@pytest.fixture(params=["tree", "forest"])
def regressor(request):
    """A forest without a bootstrap must give what one tree gives."""
    if request.param == "tree":
        return hb.DecisionTreeRegressor
    return partial(hb.BaggedTreesRegressor, 2, bootstrap=False, random_state=0)


def column(values):
    return np.asarray(values)[:, None]


def first_tree(estimator):
    return estimator.model_.trees[0]


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (1_700_000_000 + np.array([0, 10, 20, 30]), [0, 0, 1, 1]),
        (np.array([1, 2, 3, 4]) * 1e-9, [0, 0, 1, 1]),
        ([1, 2, 3, 4], np.array([1, 1, 5, 5]) * 1e-9),
        ([1, 2, 3, 4, 5, 6], 1e9 + np.array([0, 0, 0, 1, 1, 1])),
        ([1 + 2.0**-52, 1 + 2.0**-51], [0, 1]),
        ([7, 7, 7, NAN, NAN, NAN], [0, 0, 0, 1, 1, 1]),
        ([1, 2, 8, 9, NAN, NAN], [10, 10, 30, 30, 10, 10]),
        ([-np.inf, 0, np.inf], [0, 0, 1]),
    ],
    ids=["large", "tiny", "tiny y", "far y", "neighbours", "one value", "missing left", "infinite"],
)
def test_one_split_separates(regressor, x, y):
    fitted = regressor().fit(column(x), y)
    assert first_tree(fitted).n_leaves == 2
    assert_array_equal(fitted.predict(column(x)), y)


def test_between_neighbouring_floats_the_threshold_is_the_lower(regressor):
    fitted = regressor().fit(column([1 + 2.0**-52, 1 + 2.0**-51]), [0, 1])
    assert first_tree(fitted).threshold[0] == 1 + 2.0**-52


def test_a_value_on_the_threshold_goes_left(regressor):
    fitted = regressor().fit(column([0.1, 0.2]), [0, 1])
    threshold = first_tree(fitted).threshold[0]
    assert fitted.predict(column([threshold, np.nextafter(threshold, 1)])).tolist() == [0, 1]


@pytest.mark.parametrize("dtype", ["float64", "Int64"])
def test_missing_values_go_left(regressor, dtype):
    X = pd.DataFrame({"x": pd.array([1, 2, 8, 9, None, None], dtype)})
    fitted = regressor().fit(X, [10, 10, 30, 30, 10, 10])
    assert first_tree(fitted).threshold[0] == 5
    assert fitted.predict(X[4:5]).tolist() == [10]
    path = fitted.decision_path(X[4:5])
    assert (path[0] if isinstance(path, tuple) else path).toarray()[0, :3].tolist() == [1, 1, 0]


def test_zero_weights_are_never_drawn():
    x = column(range(6))
    forest = hb.RandomForestRegressor(random_state=0).fit(x, [5, 5, 9, 9, 9, 9], [1, 1, 0, 0, 0, 0])
    assert forest.predict(x).tolist() == [5] * 6


def test_rows_never_out_of_bag_are_left_out_of_the_score():
    y = np.arange(100, 108)
    forest = hb.RandomForestRegressor(1, oob_score=True, random_state=0).fit(column(range(8)), y)
    drawn = np.isin(np.arange(8), forest.estimators_samples_[0])
    assert_array_equal(np.isnan(forest.oob_prediction_), drawn)
    assert forest.oob_score_ == r2_score(y[~drawn], forest.oob_prediction_[~drawn])


def test_levels_match_by_value(regressor):
    fitted = regressor().fit(pd.DataFrame({"x": pd.Categorical(["ant", "bee", "cat"])}), [1, 2, 3])
    assert fitted.predict(pd.DataFrame({"x": pd.Categorical(["cat"])})).tolist() == [3]


def test_columns_match_by_name(regressor):
    X = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    assert regressor().fit(X, [0, 1, 2, 3]).predict(X[["b", "a"]]).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "disguise",
    [
        lambda array: np.broadcast_to(array, array.shape),
        lambda array: np.repeat(array, 2, axis=0)[::2],
        lambda array: array[::-1].copy()[::-1],
        np.asfortranarray,
        lambda array: array.astype(">f8"),
    ],
    ids=["read-only", "strided", "reversed", "Fortran", "big-endian"],
)
def test_odd_buffers_give_the_same_model(regressor, disguise):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(50, 3)), rng.normal(size=50), rng.random(50)
    odd = regressor(max_depth=4).fit(disguise(X), disguise(y), disguise(weights))
    assert_array_equal(
        odd.predict(disguise(X)), regressor(max_depth=4).fit(X, y, weights).predict(X)
    )


@pytest.mark.parametrize("name", ["min_samples_split", "min_samples_leaf"])
@pytest.mark.parametrize("minimum", [2**31 - 1, 2**70])
def test_a_minimum_above_the_row_count_gives_one_leaf(regressor, name, minimum):
    assert first_tree(regressor(**{name: minimum}).fit(column(range(5)), range(5))).n_leaves == 1


def test_few_distinct_values(regressor):
    x = np.arange(50_000) % 3
    assert regressor().fit(column(x), x).predict(column([0, 1, 2])).tolist() == [0, 1, 2]


def test_a_very_deep_tree(regressor):
    x = np.arange(1100)
    fitted = pickle.loads(pickle.dumps(regressor().fit(column(x), x % 2)))
    assert first_tree(fitted).max_depth == 1099
    assert_array_equal(fitted.predict(column(x)), x % 2)
    assert first_tree(regressor(ccp_alpha=0.01).fit(column(x), x % 2)).n_leaves == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_fits_and_predicts_the_same():
    X = np.random.default_rng(0).normal(size=(3000, 4))

    def run():
        return hb.RandomForestRegressor(8, n_jobs=2, random_state=0).fit(X, X[:, 0]).predict(X)

    expected = run()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(run(), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
