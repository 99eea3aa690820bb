"""The estimators as scikit-learn's checks and meta-estimators use them."""

import inspect
import pickle
import pickletools

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, tree
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import shuffle
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam as hb

TREES = [hb.DecisionTreeClassifier, hb.DecisionTreeRegressor]
FORESTS = [
    hb.BaggedTreesClassifier,
    hb.BaggedTreesRegressor,
    hb.ExtraTreesClassifier,
    hb.ExtraTreesRegressor,
    hb.RandomForestClassifier,
    hb.RandomForestRegressor,
    hb.QuantileForestRegressor,
]
ESTIMATORS = [kind() for kind in TREES] + [kind(5) for kind in FORESTS]
CLASSIFIERS = [
    hb.DecisionTreeClassifier(max_depth=4),
    hb.RandomForestClassifier(20, random_state=0),
]

X, y = make_classification(300, 8, n_informative=3, n_redundant=0, shuffle=False, random_state=1)
X, y = shuffle(X, y, random_state=0)


def expected_failures(estimator):
    if not getattr(estimator, "bootstrap", False):
        return {}
    reason = "As in scikit-learn, weights are chances in a bootstrap, not copies."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", TREES + FORESTS[2:6])
def test_parameters_have_scikit_learns_names_and_defaults(kind):
    theirs = getattr(tree if kind in TREES else ensemble, kind.__name__)().get_params()
    if kind in (hb.RandomForestRegressor, hb.ExtraTreesRegressor):
        theirs["max_features"] = "third"
    theirs.pop("categorical_features", None)
    assert theirs.items() <= kind().get_params().items()


@pytest.mark.parametrize("kind", TREES + FORESTS)
def test_every_parameter_is_documented_and_constrained(kind):
    for name, parameter in inspect.signature(kind).parameters.items():
        (line,) = (line for line in kind.__doc__.splitlines() if line.startswith(f"{name} : "))
        assert line.endswith(f"default={parameter.default!r}")
        assert name in kind._parameter_constraints


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_nothing_fitted_shows_before_a_fit(estimator):
    for name in ("model_", "classes_", "n_features_in_", "feature_importances_", "estimators_"):
        assert not hasattr(estimator, name)
    with pytest.raises(NotFittedError, match=type(estimator).__name__):
        estimator.apply(X)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_a_pickle_holds_the_model_and_plain_values_only(estimator):
    fitted = clone(estimator).fit(X, y, np.arange(300.0))
    before = pickle.dumps(fitted)
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    assert len(getattr(fitted, "estimators_", "?")) > 0
    assert len(pickle.dumps(fitted)) == len(before)
    assert_array_equal(pickle.loads(before).predict(X), fitted.predict(X))

    state = {name: value for name, value in fitted.__getstate__().items() if name != "model_"}
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(state))]
    assert not any(isinstance(word, str) and "hornbeam" in word for word in words)


def test_a_users_subclass_can_add_parameters():
    class Stumps(hb.RandomForestClassifier):
        def __init__(self, size=3):
            super().__init__(size, max_depth=1)
            self.size = size

    forest = clone(Stumps(4)).fit(X, y)
    assert [one.get_depth() for one in forest.estimators_] == [1] * 4


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), hb.DecisionTreeClassifier())
    bands = (np.abs(X[:, 0]) > 1).astype(int)
    search = GridSearchCV(pipeline, {"decisiontreeclassifier__max_depth": [1, 2]}).fit(X, bands)
    assert search.best_params_ == {"decisiontreeclassifier__max_depth": 2}


def test_grid_search_over_a_raw_table(credit):
    search = GridSearchCV(hb.DecisionTreeClassifier(), {"max_depth": [4, None]}, cv=2)
    assert search.fit(*credit).best_params_ == {"max_depth": 4}
    assert list(search.feature_names_in_) == list(credit[0].columns)


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: CalibratedClassifierCV(inner, cv=2),
        lambda inner: TunedThresholdClassifierCV(inner, cv=0.3, thresholds=10, random_state=0),
        lambda inner: ensemble.AdaBoostClassifier(inner, n_estimators=3, random_state=0),
        lambda inner: ensemble.StackingClassifier([("inner", inner)], cv=2),
        lambda inner: ensemble.BaggingClassifier(inner, 3, random_state=0),
    ],
    ids=["calibrated", "tuned", "boosted", "stacked", "bagged"],
)
def test_inside_meta_classifiers(estimator, wrap):
    assert wrap(estimator).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.75


def test_boosted_stumps_equal_scikit_learns():
    ours, theirs = (
        ensemble.AdaBoostClassifier(kind(max_depth=1), n_estimators=10).fit(X, y)
        for kind in (hb.DecisionTreeClassifier, tree.DecisionTreeClassifier)
    )
    assert_allclose(ours.estimator_weights_, theirs.estimator_weights_)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)


@pytest.mark.parametrize(
    "estimator", [*CLASSIFIERS, hb.ExtraTreesRegressor(10, random_state=0)], ids=repr
)
def test_selection_and_inspection_find_the_columns_that_matter(estimator):
    target = (X[:, 2] + X[:, 5] > 0).astype(int)
    assert list(RFE(estimator, n_features_to_select=2).fit(X, target).get_support(True)) == [2, 5]
    assert list(SelectFromModel(estimator, threshold=0.2).fit(X, target).get_support(True)) == [
        2,
        5,
    ]
    fitted = clone(estimator).fit(X, target)
    drops = permutation_importance(fitted, X, target, n_repeats=1, random_state=0)
    assert set(np.argsort(drops.importances_mean)[-2:]) == {2, 5}

    dependence = partial_dependence(fitted, X, [2], grid_resolution=3)
    for value, mean in zip(dependence.grid_values[0], dependence.average[0], strict=True):
        rows = np.where(np.arange(8) == 2, value, X)
        scores = fitted.predict_proba(rows)[:, 1] if is_classifier(fitted) else fitted.predict(rows)
        assert mean == pytest.approx(scores.mean())


def test_metadata_is_routed_to_fit():
    weights, groups = np.arange(300) % 3, np.arange(300) // 10
    forest = hb.RandomForestClassifier(5, random_state=0)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = clone(forest).set_fit_request(sample_weight=True, groups=True)
        result = cross_validate(
            routed.set_score_request(sample_weight=False),
            X,
            y,
            cv=GroupKFold(2),
            params={"sample_weight": weights, "groups": groups},
            return_estimator=True,
            return_indices=True,
        )
    rows = result["indices"]["train"][0]
    forest.fit(X[rows], y[rows], weights[rows], groups=groups[rows])
    assert_array_equal(result["estimator"][0].predict_proba(X), forest.predict_proba(X))


def test_groups_for_a_splitter_need_no_request():
    forest, groups = hb.RandomForestClassifier(5, random_state=0), np.arange(300) // 10
    plain = cross_validate(forest, X, y, cv=GroupKFold(2), groups=groups)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_validate(forest, X, y, cv=GroupKFold(2), params={"groups": groups})
    assert_array_equal(routed["test_score"], plain["test_score"])
