"""Inputs on which rounding, or a rule followed blindly, gives a poor tree."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam as hb


def test_cuts_that_gain_nothing_do_not_make_a_chain():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(6000, 3)), rng.exponential(size=6000) * (rng.random(6000) < 0.1)
    tree = hb.DecisionTreeRegressor(criterion="absolute_error").fit(X, y)
    assert tree.get_depth() < 300
    assert_allclose(tree.predict(X), y)


def test_rounding_does_not_decide_a_monotonic_split():
    X, y = [[5, 4], [4, 5], [1, 1], [4, 1], [3, 2], [2, 4], [3, 4]], [0, 1, 1, 0, 1, 0, 0]
    weights, tree = (
        np.array([2, 2, 2, 1, 1, 2, 2]),
        hb.DecisionTreeClassifier(monotonic_cst=[1, -1]),
    )
    expected = tree.fit(X, y, weights).predict_proba(X)
    assert_allclose(tree.fit(X, y, weights * 0.37).predict_proba(X), expected)


@pytest.mark.parametrize("n_leaves", [2, 3, 4, 5])
def test_a_multiway_split_that_is_too_wide_becomes_binary(n_leaves):
    levels = np.arange(100) % 5
    tree = hb.DecisionTreeClassifier(
        nominal_split="multiway", max_leaf_nodes=n_leaves, categorical_features=[0]
    )
    assert tree.fit(levels[:, None], levels).get_n_leaves() == n_leaves


def test_a_forced_root_need_not_pass_the_gain_ratio_guard():
    X = np.random.default_rng(0).normal(size=(300, 3))
    tree = hb.DecisionTreeClassifier(criterion="gain_ratio", root_feature=2).fit(X, X[:, 0] > 0)
    assert tree.tree_.root.feature == "x2"


@pytest.mark.parametrize("seed", range(5))
def test_weights_are_copies_when_columns_are_drawn(seed):
    X, y = np.array([[0, 0, 0], [1, 1, 1]]), np.array([0, 1])
    tree = hb.DecisionTreeClassifier(max_features=2, random_state=seed)
    weighted = tree.fit(X, y, [2, 1]).tree_.feature
    assert_array_equal(tree.fit(X[[0, 0, 1]], y[[0, 0, 1]]).tree_.feature, weighted)


def test_a_random_cut_beside_infinity_ignores_absent_rows():
    X, y = np.append(np.arange(9.0), np.inf)[:, None], np.arange(10) % 2
    kept = np.array([1, 1, 0, 0, 0, 0, 0, 0, 1, 1], bool)
    tree = hb.DecisionTreeClassifier(splitter="random", random_state=2)
    weighted = tree.fit(X, y, kept * 1.0).tree_.threshold
    assert_array_equal(tree.fit(X[kept], y[kept]).tree_.threshold, weighted)


def test_a_light_outlier_does_not_spoil_a_mean():
    tree = hb.DecisionTreeRegressor().fit(np.zeros((3, 1)), [1e17, 1, 2], [1e-30, 1, 1])
    assert tree.predict([[0]])[0] == pytest.approx(1.5)
