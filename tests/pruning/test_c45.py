"""Gain ratio, multiway splits and pessimistic pruning, against C4.5's rules in plain Python."""

from collections import Counter
from itertools import pairwise
from math import log2

import numpy as np
import pandas as pd
import pytest
from support.subtrees import assert_same_tree, noisy_table

import hornbeam as hb
from hornbeam.pruning.pessimistic import estimated_errors


def test_error_estimates_equal_c45s():
    weight, errors = np.array([[1.0, 6, 9, 16, 14, 100, 16, 2], [0, 0, 0, 1, 5, 10, 0.5, 1.5]])
    halfway = (16 * (1 - 0.25 ** (1 / 16)) + 2.5069) / 2
    expected = [0.75, 1.2378, 1.2848, 2.5069, 6.7950, 12.8147, halfway, 1.5 + 0.67 * 0.5]
    np.testing.assert_allclose(estimated_errors(weight, errors, 0.25), expected, atol=1e-4)


@pytest.mark.parametrize("confidence", [0.01, 0.25, 0.6])
@pytest.mark.parametrize("nominal_split", ["binary", "multiway"])
def test_pessimistic_pruning_follows_the_recursive_rule(confidence, nominal_split):
    X, y = noisy_table(400, 0, 3)
    weights = np.random.default_rng(0).integers(1, 3, 400)
    model = hb.DecisionTreeClassifier(nominal_split=nominal_split, confidence=confidence)
    tree = model.fit(X, y, weights).tree_
    errors = np.round(tree.weight * (1 - tree.value.max(axis=(1, 2))))
    as_leaf, cut = estimated_errors(tree.weight, errors, confidence), []

    def estimate(node):
        below = sum(map(estimate, tree.children(node)))
        if tree.is_leaf[node] or as_leaf[node] <= below + 0.1:
            cut.append(node)
            return as_leaf[node]
        return below

    total = estimate(0)
    model.set_params(pruning="pessimistic").fit(X, y, weights)
    assert_same_tree(model.tree_, tree.collapse(cut))
    path = model.pruning_path_
    chosen = path["n_leaves"] == model.get_n_leaves()
    assert path["validation_error"][chosen] == pytest.approx([total / weights.sum()])


def test_the_weather_tree_is_quinlans():
    days = (
        "sunny 85 85 calm no,sunny 80 90 windy no,overcast 83 78 calm yes,rain 70 96 calm yes,"
        "rain 68 80 calm yes,rain 65 70 windy no,overcast 64 65 windy yes,sunny 72 95 calm no,"
        "sunny 69 70 calm yes,rain 75 80 calm yes,sunny 75 70 windy yes,overcast 72 90 windy yes,"
        "overcast 81 75 calm yes,rain 71 80 windy no"
    )
    names = ["outlook", "temperature", "humidity", "wind", "play"]
    X = pd.DataFrame(map(str.split, days.split(",")), columns=names)
    X, y = X.astype({"temperature": int, "humidity": int}), X["play"]
    model = hb.DecisionTreeClassifier(
        criterion="gain_ratio", nominal_split="multiway", pruning="pessimistic", min_samples_leaf=2
    )
    root = model.fit(X.drop(columns="play"), y).tree_.root
    assert root.feature == "outlook"
    assert [child.feature for child in root.children] == [None, "wind", "humidity"]
    assert model.get_n_leaves() == 5


def entropy(labels, weights):
    totals = Counter()
    for label, weight in zip(labels, weights.tolist(), strict=True):
        totals[label] += weight
    shares = [total / totals.total() for total in totals.values()]
    return -sum(share * log2(share) for share in shares)


def gain_and_split_info(branch, y, weights):
    split_info = entropy(branch, weights)
    joint = entropy(zip(branch, y, strict=True), weights)
    return entropy(y, weights) + split_info - joint, split_info


def numeric_test(x, y, weights, n_classes):
    """The corrected gain, split information and branches of the best cut; None without one."""
    total = weights.sum()
    floor = min(0.1 * total / n_classes, 25)
    sides = [x > low for low, _ in pairwise(np.unique(x))]
    sides = [right for right in sides if min(weights[right].sum(), weights[~right].sum()) >= floor]
    if not sides:
        return None
    best = max(sides, key=lambda right: round(gain_and_split_info(right, y, weights)[0], 12))
    gain, split_info = gain_and_split_info(best, y, weights)
    gain -= np.log2(len(sides)) / total
    return (gain, split_info, best) if gain > 0 else None


def c45_split(X, y, weights, n_classes):
    """The column that C4.5 splits on, and the branch of each row; None for a leaf."""
    tests = {}
    for name in X:
        x = X[name].to_numpy()
        if x.dtype != object:
            tests[name] = numeric_test(x, y, weights, n_classes)
        elif len(set(x)) > 1:
            tests[name] = (*gain_and_split_info(x, y, weights), x)
    tests = {name: test for name, test in tests.items() if test}
    if len(set(y)) == 1 or not tests:
        return None
    average = np.mean([gain for gain, _, _ in tests.values()])
    good = [name for name in tests if tests[name][0] >= average - 1e-12]
    name = max(good, key=lambda name: round(tests[name][0] / tests[name][1], 12))
    return name, tests[name][2]


@pytest.mark.parametrize("seed", range(6))
def test_every_gain_ratio_split_is_c45s(seed):
    rng = np.random.default_rng(seed)
    X, y = noisy_table(160, seed, 2 + seed % 2)
    X = X.round(1).assign(hint=np.where(rng.random(160) < 0.08 * (y == 0), "yes", "no"))
    weights = rng.integers(1, 4, 160) if seed > 2 else np.ones(160)
    model = hb.DecisionTreeClassifier(criterion="gain_ratio", nominal_split="multiway")
    paths = model.fit(X, y, weights).decision_path(X).toarray() > 0
    for node in model.tree_.nodes:
        rows = paths[:, node.id]
        expected = c45_split(X[rows], y[rows], weights[rows], model.n_classes_)
        assert node.feature == (expected and expected[0])
        if expected:
            branch = paths[rows][:, [child.id for child in node.children]].argmax(axis=1)
            np.testing.assert_array_equal(pd.factorize(branch)[0], pd.factorize(expected[1])[0])


def test_multiway_gives_missing_values_a_branch_and_pools_small_levels():
    levels = ["a"] * 6 + ["b"] * 4 + ["c"] * 3 + ["rare"] + [None] * 3
    y = [1.0] * 6 + [2] * 4 + [3] * 3 + [8] + [5] * 3
    model = hb.DecisionTreeRegressor(nominal_split="multiway", min_samples_leaf=2)
    model.fit(pd.DataFrame({"level": levels}), y)
    assert (model.get_depth(), model.get_n_leaves()) == (1, 4)
    new = pd.DataFrame({"level": ["a", "b", "c", "rare", None, "unseen"]})
    np.testing.assert_allclose(model.predict(new), [2, 2, 3, 2, 5, 2])


@pytest.mark.parametrize("feature", ["b", "level", 1])
def test_root_feature_forces_only_the_first_split(feature):
    X, y = noisy_table(300, 0)
    name = X.columns[feature] if isinstance(feature, int) else feature
    forced = hb.DecisionTreeRegressor(max_depth=3, root_feature=feature).fit(X, y)
    side = hb.DecisionTreeRegressor(max_depth=1).fit(X[[name]], y).apply(X)
    assert forced.tree_.root.feature == name
    for rows in (side == 1, side == 2):
        free = hb.DecisionTreeRegressor(max_depth=2).fit(X[rows], y[rows])
        np.testing.assert_allclose(forced.predict(X[rows]), free.predict(X[rows]))
