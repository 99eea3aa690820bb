import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import make_friedman1

import hornbeam as hb


@pytest.fixture(scope="module")
def planted():
    """Age matters in the north alone, and income in the south alone."""
    rng = np.random.default_rng(0)
    X = {name: rng.integers(0, 2, 2000) for name in ("noise", "age", "income")}
    north = rng.random(2000) < 0.5
    X["region"] = np.where(north, "north", "south").tolist()
    return X, np.where(north, 10 + 3 * X["age"], 2 * X["income"]) + rng.normal(size=2000)


@pytest.mark.parametrize("kind", [hb.CHAIDRegressor, hb.DecisionTreeRegressor])
def test_a_planted_interaction_comes_first(planted, kind, tmp_path):
    X, y = pd.DataFrame(planted[0]), planted[1]
    model = kind(max_depth=3).fit(X, y)
    found = hb.interactions(model)
    assert found.iloc[0].drop("strength").to_dict() == {
        "node": 0,
        "within": "always",
        "feature": "region",
        "segment_a": "region = north",
        "feature_a": "age",
        "segment_b": "region = south",
        "feature_b": "income",
    }
    south = X.assign(y=y)[X["region"] == "south"]
    explained = south.groupby("income")["y"].transform("mean").var(ddof=0) * len(south)
    assert found["strength"][0] == pytest.approx(explained / (y.var() * len(y)))
    assert found["strength"].is_monotonic_decreasing

    hb.save(model, tmp_path / "tree.hb")
    pd.testing.assert_frame_equal(hb.interactions(hb.load(tmp_path / "tree.hb")), found)


def test_an_interaction_lower_down_says_where_it_lies(planted):
    X = pl.DataFrame(planted[0])
    found = hb.interactions(hb.CHAIDRegressor().fit(X, np.where(X["noise"], planted[1], -100)))
    assert found.select("node", "within", "feature").rows() == [(2, "noise > 0", "region")]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_additive_effects_and_a_lone_leaf_show_none(planted, frame):
    X = frame(planted[0])
    for y in (np.asarray(5 * X["age"] + X["income"]), np.zeros(len(X))):
        found = hb.interactions(hb.CHAIDRegressor().fit(X, y))
        assert isinstance(found, frame)
        assert found.shape == (0, 8)


def test_a_forest_is_refused_but_its_trees_are_not(planted):
    forest = hb.BaggedTreesRegressor(n_estimators=2, max_depth=2, random_state=0)
    forest.fit(pd.DataFrame(planted[0]), planted[1])
    with pytest.raises((TypeError, ValueError), match="estimators_"):
        hb.interactions(forest)
    assert hb.interactions(forest.estimators_[0])["feature"].tolist() == ["region"]


def test_a_tree_of_a_regression_forest_is_ranked_as_a_lone_tree_is():
    X, y = make_friedman1(400, 5, random_state=0)
    forest = hb.BaggedTreesRegressor(1, max_depth=4, bootstrap=False, random_state=0).fit(X, y)
    lone = hb.interactions(hb.DecisionTreeRegressor(max_depth=4).fit(X, y))
    found = hb.interactions(forest.estimators_[0])
    pd.testing.assert_frame_equal(found.drop(columns="strength"), lone.drop(columns="strength"))
