"""Each feature beside scikit-learn's. Nodes are kept large, so that no two splits tie."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.base import is_classifier

import hornbeam as hb

rng = np.random.default_rng(0)
X, X_NEW = rng.normal(size=(2, 600, 5)).astype(np.float32)
WEIGHTS = rng.uniform(0.5, 2, 600)


def signal(rows):
    return rows[:, 0] + np.sin(2 * rows[:, 1]) - rows[:, 2] * (rows[:, 3] > 0)


NUMBERS = signal(X) + rng.normal(scale=0.5, size=600)
TARGETS = {
    "numbers": NUMBERS,
    "counts": rng.poisson(np.exp(1 + signal(X) / 3)),
    "two numbers": np.column_stack([NUMBERS, X[:, 4] + rng.normal(size=600)]),
    "binary": np.where(NUMBERS > 0.5, "yes", "no"),
    "classes": np.digitize(NUMBERS, [-1, 0.5]),
    "two classes": np.column_stack([NUMBERS > 0, np.digitize(X[:, 4] + NUMBERS, [-1, 1])]),
}
CASES = [
    ("numbers", {}),
    ("numbers", {"criterion": "absolute_error"}),
    ("counts", {"criterion": "poisson"}),
    ("numbers", {"max_depth": None, "max_leaf_nodes": 9}),
    ("numbers", {"min_samples_leaf": 0.1}),
    ("numbers", {"min_samples_split": 0.3}),
    ("numbers", {"min_weight_fraction_leaf": 0.1}),
    ("numbers", {"min_impurity_decrease": 0.05}),
    ("numbers", {"ccp_alpha": 0.05}),
    ("numbers", {"monotonic_cst": [1, 1, -1, 0, 0]}),
    ("two numbers", {}),
    ("binary", {}),
    ("binary", {"monotonic_cst": [1, -1, 0, 0, 0]}),
    ("binary", {"class_weight": {"yes": 4}}),
    ("classes", {"criterion": "entropy"}),
    ("classes", {"criterion": "log_loss", "ccp_alpha": 0.02}),
    ("two classes", {}),
    ("two classes", {"class_weight": [{0: 1, 1: 3}, {0: 2, 1: 1, 2: 5}]}),
]


def task(target):
    return "Regressor" if "numbers" in target or target == "counts" else "Classifier"


def fit_both(name, target, options, rows=X, weights=WEIGHTS):
    name += task(target)
    options = {"max_depth": 3, "min_samples_leaf": 25, "random_state": 0, **options}
    peers = tree if "Decision" in name else ensemble
    return [
        getattr(module, name)(**options).fit(rows, TARGETS[target], weights)
        for module in (hb, peers)
    ]


def scores(estimator, rows):
    if not is_classifier(estimator):
        return estimator.predict(rows)
    proba = estimator.predict_proba(rows)
    return np.hstack(proba) if isinstance(proba, list) else proba


@pytest.mark.parametrize(("target", "options"), CASES, ids=str)
def test_trees_equal_scikit_learns(target, options):
    ours, theirs = fit_both("DecisionTree", target, options)
    assert_allclose(scores(ours, X_NEW), scores(theirs, X_NEW), atol=1e-12)
    assert_array_equal(ours.predict(X_NEW).shape, theirs.predict(X_NEW).shape)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
    assert (ours.max_features_, ours.n_outputs_) == (theirs.max_features_, theirs.n_outputs_)


@pytest.mark.parametrize(("target", "options"), CASES, ids=str)
def test_forests_without_randomness_equal_scikit_learns(target, options):
    fixed = {"n_estimators": 2, "bootstrap": False, "max_features": None}
    ours, theirs = fit_both("RandomForest", target, options | fixed)
    assert_allclose(scores(ours, X_NEW), scores(theirs, X_NEW), atol=1e-6)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-6)
    assert_array_equal(ours.decision_path(X_NEW)[1], theirs.decision_path(X_NEW)[1])


@pytest.mark.parametrize("target", ["classes", "two classes"])
def test_balanced_class_weights_equal_scikit_learns(target):
    ours, theirs = fit_both("DecisionTree", target, {"class_weight": "balanced"}, weights=None)
    assert_allclose(scores(ours, X_NEW), scores(theirs, X_NEW), atol=1e-12)


@pytest.mark.parametrize("target", ["numbers", "two numbers", "classes", "two classes"])
def test_tree_arrays_equal_scikit_learns(target):
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
    ours, theirs = fit_both("DecisionTree", target, {}, gappy)
    exact = ["children_left", "children_right", "feature", "n_node_samples"]
    sizes = ["node_count", "n_leaves", "max_depth", "n_features", "n_outputs", "n_classes"]
    for name in [*exact, *sizes, "max_n_classes"]:
        assert_array_equal(getattr(ours.tree_, name), getattr(theirs.tree_, name), err_msg=name)
    for name in ["threshold", "value", "impurity", "weighted_n_node_samples"]:
        assert_allclose(getattr(ours.tree_, name), getattr(theirs.tree_, name), atol=1e-6)
        with pytest.raises(ValueError, match="read-only"):
            getattr(ours.tree_, name)[0] = 0
    # Where no value was missing, ours follow the weight and scikit-learn's the rows.
    met = ours.tree_.parent[ours.tree_.met_missing]
    assert_array_equal(ours.tree_.missing_go_to_left[met], theirs.tree_.missing_go_to_left[met])
    for normalize in (True, False):
        assert_allclose(
            ours.tree_.compute_feature_importances(normalize),
            theirs.tree_.compute_feature_importances(normalize),
        )
    assert_array_equal(ours.apply(X_NEW), theirs.apply(X_NEW))
    assert_array_equal(ours.decision_path(X_NEW).toarray(), theirs.decision_path(X_NEW).toarray())


def test_a_multiway_tree_refuses_the_binary_arrays():
    fitted = hb.DecisionTreeRegressor(nominal_split="multiway").fit(
        [["a"], ["b"], ["c"]], [1, 2, 3]
    )
    for name in ("children_left", "children_right", "threshold", "missing_go_to_left"):
        with pytest.raises(AttributeError, match="more than two children"):
            getattr(fitted.tree_, name)


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_input(layout):
    dense = np.where(np.abs(X) < 0.8, 0, X)
    ours, theirs = fit_both("DecisionTree", "numbers", {}, layout(dense))
    assert_allclose(ours.predict(layout(dense)), theirs.predict(dense))
    options = {"oob_score": True, "random_state": 0}
    forests = [
        hb.RandomForestRegressor(5, **options).fit(rows, NUMBERS) for rows in (layout(dense), dense)
    ]
    assert_array_equal(forests[0].predict(layout(dense)), forests[1].predict(dense))
    assert_array_equal(forests[0].oob_prediction_, forests[1].oob_prediction_)


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [
        ("RandomForest", "numbers", {"max_features": 2}),
        ("RandomForest", "binary", {"class_weight": "balanced_subsample"}),
        ("ExtraTrees", "numbers", {"max_features": 2}),
        ("ExtraTrees", "binary", {}),
    ],
)
def test_random_ensembles_score_as_scikit_learns(name, target, options):
    options = {"n_estimators": 40, "max_depth": None, "min_samples_leaf": 1, **options}
    truth = signal(X_NEW) if target == "numbers" else np.where(signal(X_NEW) > 0.5, "yes", "no")
    ours, theirs = (one.score(X_NEW, truth) for one in fit_both(name, target, options))
    assert ours == pytest.approx(theirs, abs=0.04)


def test_the_random_splitter_depends_on_the_seed_alone():
    first, again, other = (
        hb.DecisionTreeRegressor(splitter="random", random_state=seed).fit(X, NUMBERS)
        for seed in (0, 0, 1)
    )
    assert_allclose(first.predict(X), NUMBERS)
    assert_array_equal(first.tree_.threshold, again.tree_.threshold)
    assert first.tree_.threshold[0] != other.tree_.threshold[0]


@pytest.mark.parametrize("max_features", ["sqrt", "log2", 0.3, 0.01, 4, None])
def test_max_features_is_resolved_as_in_scikit_learn(max_features):
    wide = np.tile(X, 7)
    ours, theirs = fit_both("DecisionTree", "numbers", {"max_features": max_features}, wide)
    assert ours.max_features_ == theirs.max_features_


@pytest.mark.parametrize("max_samples", [None, 50, 0.25, 1.5])
def test_max_samples_is_resolved_as_in_scikit_learn(max_samples):
    options = {"n_estimators": 1, "max_samples": max_samples}
    ours, theirs = fit_both("RandomForest", "numbers", options, weights=None)
    assert len(ours.estimators_samples_[0]) == len(theirs.estimators_samples_[0])


@pytest.mark.parametrize("name", ["RandomForestRegressor", "ExtraTreesRegressor"])
def test_monotonic_forests_are_monotonic(name):
    forest = getattr(hb, name)(10, monotonic_cst={"x1": 1, "x2": -1}, random_state=0)
    before = forest.fit(X, NUMBERS).predict(X_NEW)
    change = forest.predict(X_NEW + np.float32([0, 0.7, -0.4, 0, 0])) - before
    assert change.min() >= 0
    assert change.mean() > 0


def test_from_dtype_is_the_default(credit):
    plain, declared = (
        hb.DecisionTreeClassifier(max_depth=5, categorical_features=features).fit(*credit)
        for features in (None, "from_dtype")
    )
    assert_array_equal(plain.predict_proba(credit[0]), declared.predict_proba(credit[0]))
    assert list(credit[0].columns[plain.is_categorical_]) == ["Home", "Marital", "Records", "Job"]
    assert plain.fit(X, TARGETS["binary"]).is_categorical_ is None
