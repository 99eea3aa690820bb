"""Weights, bad arguments, and the state that a fit leaves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.tables import mixed_table

import hornbeam as hb

X, y = mixed_table(120)
LABELS = np.digitize(y, [4, 7])


def test_the_worked_example(hours):
    stump = hb.DecisionTreeRegressor(max_depth=1).fit(*hours)
    root = stump.tree_.root
    assert (root.threshold, root.gap) == (45, (40, 50))
    assert [leaf.value for leaf in root.children] == [1.5, 6.5]
    assert root.impurity * root.weight == pytest.approx(52)
    assert sum(leaf.impurity * leaf.weight for leaf in root.children) == pytest.approx(2)
    assert stump.predict([[55], [78]]).tolist() == [6.5, 6.5]


def test_a_lone_tree_needs_no_seed():
    copies = np.tile(X[["number"]], 3)
    trees = [hb.DecisionTreeClassifier(random_state=s).fit(copies, LABELS) for s in (None, 1, 2)]
    for tree in trees:
        assert tree.feature_importances_.tolist() == [1, 0, 0]
        assert_array_equal(tree.tree_.threshold, trees[0].tree_.threshold)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3, 1: 1, 2: 0.5}])
def test_an_integer_weight_is_that_many_copies(class_weight):
    weights = np.arange(120) % 4
    copies = np.repeat(np.arange(120), weights)
    tree = hb.DecisionTreeClassifier(max_depth=3, class_weight=class_weight)
    expected = tree.fit(X.iloc[copies], LABELS[copies]).predict_proba(X)
    assert_allclose(tree.fit(X, LABELS, weights).predict_proba(X), expected)


def test_shares_of_rows_leave_out_those_without_weight():
    tree = hb.DecisionTreeRegressor(min_samples_leaf=0.1)
    expected = tree.fit(X[:60], y[:60]).predict(X)
    assert_allclose(tree.fit(X, y, np.arange(120) < 60).predict(X), expected)


def test_log_probabilities_of_zero_do_not_warn():
    tree = hb.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    assert tree.predict_log_proba([[0]]).tolist() == [[0, -np.inf]]


def test_an_interrupted_fit_leaves_the_estimator_as_it_was():
    def interrupt(truth, predicted):
        raise KeyboardInterrupt

    forest = hb.RandomForestClassifier(5).fit(X, LABELS).set_params(oob_score=interrupt)
    before = dict(vars(forest))
    with pytest.raises(KeyboardInterrupt):
        forest.fit(np.eye(9), np.arange(9) % 2)
    assert vars(forest).keys() == before.keys()
    assert all(vars(forest)[name] is value for name, value in before.items())


def test_a_new_fit_leaves_nothing_of_the_last():
    forest = hb.RandomForestRegressor(9, oob_score=True).fit(X, y)
    assert (len(forest.estimators_), len(forest.feature_importances_)) == (9, 6)
    forest.set_params(n_estimators=2, oob_score=False).fit(np.eye(3), [1, 2, 3])
    assert (len(forest.estimators_), len(forest.feature_importances_)) == (2, 3)
    assert not hasattr(forest, "oob_score_")
    assert not hasattr(forest, "feature_names_in_")


@pytest.mark.parametrize(
    ("estimator", "arguments", "message"),
    [
        (hb.DecisionTreeRegressor(max_depth=0), {}, "max_depth"),
        (hb.DecisionTreeRegressor(criterion="gini"), {}, "criterion"),
        (hb.DecisionTreeRegressor(n_jobs=0), {}, "n_jobs"),
        (hb.DecisionTreeRegressor(criterion="poisson"), {"y": -y}, "negative"),
        (hb.DecisionTreeRegressor(criterion="poisson"), {"y": 0 * y}, "not positive"),
        (hb.DecisionTreeRegressor(monotonic_cst=[1]), {}, "X has 6 features"),
        (hb.DecisionTreeRegressor(monotonic_cst={"number": 2}), {}, "-1, 0 or 1"),
        (hb.DecisionTreeRegressor(monotonic_cst={"nobody": 1}), {}, "nobody"),
        (hb.DecisionTreeRegressor(monotonic_cst={"colour": 1}), {}, "'colour' is nominal"),
        (hb.DecisionTreeRegressor(monotonic_cst={"day": 1}), {"y": np.c_[y, y]}, "multiple"),
        (hb.DecisionTreeClassifier(monotonic_cst={"day": 1}), {}, "multiclass"),
        (hb.DecisionTreeClassifier(), {"y": y}, "continuous"),
        (hb.DecisionTreeClassifier(class_weight={"0": 2}), {}, "not in class_weight"),
        (hb.DecisionTreeClassifier(class_weight={0: -1}), {}, "not negative"),
        (hb.DecisionTreeClassifier(class_weight={0: 0, 1: 0, 2: 0}), {}, "weight of zero"),
        (hb.DecisionTreeClassifier(class_weight=[{}, {}]), {}, "one dict for each"),
        (hb.ExtraTreesClassifier(oob_score=True), {}, "oob_score .* bootstrap=True"),
        (hb.ExtraTreesClassifier(max_samples=9), {}, "max_samples .* bootstrap=True"),
        (hb.ExtraTreesClassifier(sampling="balanced"), {}, "balanced.* bootstrap=True"),
        (hb.ExtraTreesClassifier(), {"groups": LABELS}, "groups .* bootstrap=True"),
        (hb.RandomForestClassifier(max_samples=2**40), {}, "Too many"),
        (hb.RandomForestClassifier(sampling="balanced"), {"y": np.c_[y > 4, y > 5]}, "one output"),
        (hb.RandomForestClassifier(), {"groups": [1, 2]}, "groups has shape"),
        (hb.RandomForestClassifier(), {"groups": X["gappy"]}, "none missing"),
        (hb.RandomForestClassifier(), {"groups": X["colour"]}, "none missing"),
    ],
)
def test_bad_arguments_are_named(estimator, arguments, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, **{"y": LABELS, **arguments})
    assert not hasattr(estimator, "model_")
