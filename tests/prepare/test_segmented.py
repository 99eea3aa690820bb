import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam as hb


def planted(n_rows, seed):
    """The slope of x changes sign with the regime."""
    rng = np.random.default_rng(seed)
    regime, x, noise = rng.normal(size=(3, n_rows))
    y = np.where(regime > 0, 2 + x, -2 - x) + 0.2 * noise
    return pd.DataFrame({"regime": regime, "x": x}), y


def stump():
    return hb.DecisionTreeRegressor(max_depth=1)


@parametrize_with_checks([hb.SegmentedClassifier(), hb.SegmentedRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_beats_one_linear_model_on_a_planted_interaction():
    (X, y), (X_new, y_new) = planted(2000, 0), planted(2000, 1)
    regressor = hb.SegmentedRegressor(stump(), LinearRegression()).fit(X, y)
    assert regressor.score(X_new, y_new) > 0.97 > 0.7 > LinearRegression().fit(X, y).score(X, y)

    y, y_new = (np.where(X["regime"] > 0, y > 1.5, y > -1.5) for X, y in [(X, y), (X_new, y_new)])
    search = GridSearchCV(hb.SegmentedClassifier(hb.DecisionTreeClassifier()), {}, cv=2)
    search.set_params(param_grid={"tree__max_depth": [1, 2]}).fit(X, y)
    assert search.score(X_new, y_new) > LogisticRegression().fit(X, y).score(X_new, y_new) + 0.15


def test_each_segment_gets_its_own_rows_and_weights():
    X, y = planted(300, 0)
    weights = np.random.default_rng(0).integers(0, 3, 300)
    pipeline = make_pipeline(StandardScaler(), make_pipeline(LinearRegression()))
    model = hb.SegmentedRegressor(stump(), pipeline).fit(X, y, weights)
    assert sorted(model.estimators_) == [1, 2]
    for leaf in model.estimators_:
        rows = model.apply(X) == leaf
        alone = LinearRegression().fit(X[rows], y[rows], weights[rows])
        np.testing.assert_allclose(model.predict(X)[rows], alone.predict(X[rows]))


def test_small_segments_fall_back_on_their_leaf():
    X, y = planted(300, 0)
    model = hb.SegmentedRegressor(stump(), min_samples_segment=300).fit(X, y)
    assert model.estimators_ == {}
    np.testing.assert_array_equal(model.predict(X), stump().fit(X, y).predict(X))


def test_probabilities_line_up_when_segments_lack_classes():
    X = np.arange(300.0)[:, None] / 100
    y = np.concatenate([["b"] * 150, np.tile(["a", "c"], 75)])
    tree = hb.DecisionTreeClassifier(max_depth=1)
    model = hb.SegmentedClassifier(tree, LogisticRegression()).fit(X, y)
    proba = model.predict_proba(X)
    assert list(model.estimators_) == [2]
    np.testing.assert_array_equal(proba[:150], np.tile([0, 1, 0], (150, 1)))
    alone = LogisticRegression().fit(X[150:], y[150:])
    np.testing.assert_allclose(proba[150:, [0, 2]], alone.predict_proba(X[150:]))
    np.testing.assert_array_equal(model.predict(X), model.classes_[proba.argmax(axis=1)])
    assert not hasattr(model.set_params(estimator=RidgeClassifier()), "predict_proba")


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
@pytest.mark.parametrize("inner", [None, LinearRegression()])
def test_columns_match_by_name(library, inner):
    X, y = planted(300, 0)
    model = hb.SegmentedRegressor(stump(), inner).fit(library(X.to_dict("list")), y)
    shuffled = library(X.assign(extra="text")[["extra", "x", "regime"]].to_dict("list"))
    assert model.feature_names_in_.tolist() == ["regime", "x"]
    expected = hb.SegmentedRegressor(stump()).fit(X.to_numpy(), y).predict(X.to_numpy())
    np.testing.assert_allclose(model.predict(shuffled), expected)


def test_a_pipeline_takes_the_raw_table(credit):
    X, y = credit
    prepare = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    segments = hb.CHAIDClassifier(max_depth=1)
    model = hb.SegmentedClassifier(segments, make_pipeline(prepare, LogisticRegression()))
    assert model.fit(X, y).score(X, y) > model.tree_.score(X, y) + 0.03


def test_parts_of_the_wrong_kind_are_refused(hours):
    with pytest.raises(ValueError, match="tree of SegmentedClassifier must be a classifier"):
        hb.SegmentedClassifier(stump()).fit(*hours)
    with pytest.raises(ValueError, match="'tree' parameter"):
        hb.SegmentedRegressor(hb.RandomForestRegressor()).fit(*hours)


def test_ordered_classes_reach_a_chaid_tree_as_such():
    X = np.arange(600)[:, None] % 2
    codes = np.random.default_rng(0).binomial(3, 0.3 + 0.4 * X[:, 0])
    y = pd.Series(pd.Categorical.from_codes(codes, ["none", "low", "mid", "high"], ordered=True))
    model = hb.SegmentedClassifier(hb.CHAIDClassifier()).fit(X, y)
    assert model.tree_.tree_.root.df == 1
    assert set(model.predict(X)) <= set(y)


def test_progress_shows_and_rules_point_to_the_tree(capsys):
    X = np.arange(100.0)[:, None]
    model = hb.SegmentedRegressor(verbose=True).fit(X, X[:, 0])
    assert "4/4" in capsys.readouterr().err
    with pytest.raises(TypeError, match="Pass its tree_"):
        hb.rules(model)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas, pa.table])
def test_the_default_estimator_takes_raw_tables(library):
    X, y = planted(600, 0)
    X["shop"] = np.tile(["north", "south", None], 200)
    y += (X["shop"] == "south").to_numpy(bool)
    X.loc[::50, "x"] = np.nan
    tree = hb.DecisionTreeRegressor(max_depth=1)
    assert hb.SegmentedRegressor(tree).fit(library(X), y).score(library(X), y) > 0.98
    classifier = hb.SegmentedClassifier().fit(library(X), y > 2)
    assert classifier.score(library(X), y > 2) > 0.93
    assert np.isfinite(classifier.predict_proba(library(X.assign(shop="new", x=np.inf)))).all()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_default_estimator_does_not_depend_on_the_scale_of_a_column(scale):
    X, y = planted(300, 0)
    expected = hb.SegmentedRegressor().fit(X, y).predict(X)
    predicted = hb.SegmentedRegressor().fit(X * scale, y).predict(X * scale)
    np.testing.assert_allclose(predicted, expected)


def test_a_dict_of_columns_reaches_the_estimator_by_rows():
    columns = {"x": np.arange(100.0), "side": ["left", "right"] * 50}
    y = columns["x"] + np.tile([0, 500], 50)
    model = hb.SegmentedRegressor(estimator=hb.DecisionTreeRegressor()).fit(columns, y)
    assert model.estimators_
    assert np.array_equal(model.predict(columns), y)
