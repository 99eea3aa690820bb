import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, tree
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

import hornbeam as hb

ESTIMATORS = [
    tree.DecisionTreeClassifier(class_weight="balanced"),
    tree.DecisionTreeRegressor(ccp_alpha=0.001),
    tree.ExtraTreeRegressor(),
    ensemble.RandomForestClassifier(5, criterion="entropy", min_samples_leaf=2),
    ensemble.RandomForestRegressor(5),
    ensemble.RandomForestRegressor(1, criterion="poisson"),
    ensemble.RandomForestRegressor(2, criterion="absolute_error"),
    ensemble.ExtraTreesClassifier(5),
    ensemble.ExtraTreesRegressor(5),
]


def training_data(n_outputs=1):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4)) * [1, 1e6, 1e-3, 1]
    y = np.digitize(X[:, [0, 3]] + rng.normal(size=(200, 2)), [-1, 0, 1]) + 1
    y[:, 1] = y[:, 1] > 2
    X[:, :2][rng.random((200, 2)) < 0.2] = np.nan
    return X, y[:, 0] if n_outputs == 1 else y


def rows_on_edges(estimator, X):
    """For each split, a row that reaches it, moved onto every edge near its threshold."""
    member = getattr(estimator, "estimators_", [estimator])[0]
    first_rows = member.decision_path(X).toarray().argmax(axis=0)
    rows = [X]
    for row, feature, at in zip(
        first_rows, member.tree_.feature, member.tree_.threshold, strict=True
    ):
        if feature >= 0 and np.isfinite(at):
            singles = np.float32(at) + np.spacing(np.float32(at)) * np.arange(-2, 2.5, 0.5)
            edges = np.append(singles, at)
            values = [*edges, *np.nextafter(edges, np.inf), *np.nextafter(edges, -np.inf), np.nan]
            rows.append(np.tile(X[row], (len(values), 1)))
            rows[-1][:, feature] = values
    return np.concatenate(rows)


@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_every_row_reaches_the_same_leaves(estimator, n_outputs):
    X, y = training_data(n_outputs)
    estimator = clone(estimator).set_params(random_state=0).fit(X, y)
    model = pickle.loads(pickle.dumps(hb.from_sklearn(estimator)))
    rows = rows_on_edges(estimator, X)
    assert_array_equal(model.apply(rows), estimator.apply(rows))
    assert_array_equal(model.predict(rows), estimator.predict(rows), strict=True)
    if is_classifier(estimator):
        np.testing.assert_equal(model.predict_proba(rows), estimator.predict_proba(rows))
    assert_allclose(model.feature_importances(), estimator.feature_importances_, atol=1e-9)


def test_a_best_first_tree_is_renumbered():
    X, y = training_data()
    estimator = tree.DecisionTreeRegressor(max_leaf_nodes=20).fit(X, y)
    model, rows = hb.from_sklearn(estimator), rows_on_edges(estimator, X)
    assert len(set(zip(model.apply(rows), estimator.apply(rows), strict=True))) == 20
    assert_array_equal(model.predict(rows), estimator.predict(rows))


def test_names_and_labels_carry_over():
    X, y = training_data()
    frame = pd.DataFrame(X, columns=list("abcd"))
    estimator = ensemble.RandomForestClassifier(3).fit(frame, pd.Series(y).map("class {}".format))
    model = pickle.loads(pickle.dumps(hb.from_sklearn(estimator)))
    assert_array_equal(model.predict(frame[list("dcba")]), estimator.predict(frame))


def test_a_tree_of_one_leaf():
    model = hb.from_sklearn(tree.DecisionTreeRegressor().fit([[1], [2]], [5, 5]))
    assert model.predict([[3.0]]).tolist() == [5]


def test_what_cannot_be_converted_is_refused_by_name():
    class Doubled(tree.DecisionTreeRegressor):
        def predict(self, X):
            return 2 * super().predict(X)

    for estimator in ensemble.GradientBoostingRegressor(), ensemble.IsolationForest(), Doubled():
        with pytest.raises(TypeError, match=type(estimator).__name__):
            hb.from_sklearn(estimator)
    with pytest.raises(NotFittedError):
        hb.from_sklearn(tree.DecisionTreeRegressor())


@pytest.mark.skipif(
    "categorical_features" not in tree.DecisionTreeRegressor().get_params(),
    reason="scikit-learn has categorical splits from version 1.10",
)
def test_categorical_splits_are_refused():
    estimator = tree.DecisionTreeRegressor(categorical_features=[0]).fit(np.eye(2), [1, 2])
    with pytest.raises(ValueError, match="categorical_features"):
        hb.from_sklearn(estimator)
