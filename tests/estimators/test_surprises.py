"""Fits whose result would surprise: each says so, or comes out right."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hornbeam as hb


@pytest.mark.parametrize("scale", [2.0**-560, 2.0**530])
@pytest.mark.parametrize("kind", [hb.DecisionTreeRegressor, hb.RandomForestRegressor])
def test_importances_do_not_depend_on_the_scale_of_the_target(kind, scale):
    X = np.random.default_rng(0).normal(size=(100, 3))
    y, estimator = X @ [3, 2, 1], kind(max_depth=4, random_state=0)
    expected = estimator.fit(X, y).feature_importances_
    assert_allclose(estimator.fit(X, y * scale).feature_importances_, expected)


@pytest.mark.parametrize("kind", [hb.DecisionTreeClassifier, hb.CHAIDClassifier])
def test_a_root_feature_that_cannot_split_is_reported(kind):
    X = pd.DataFrame({"same": 1, "useful": np.arange(200)})
    with pytest.warns(UserWarning, match="one leaf: root_feature='same'"):
        assert kind(root_feature="same").fit(X, X["useful"] > 99).get_n_leaves() == 1


@pytest.mark.parametrize("cell", [str, float])
def test_a_stray_word_among_numbers_is_reported(cell):
    X = pd.DataFrame({"rain": [*map(cell, range(40)), "T"] * 5})
    y = np.arange(len(X))
    with pytest.warns(UserWarning, match="'rain' holds numbers but also 'T'"):
        hb.DecisionTreeRegressor().fit(X, y)
    assert hb.DecisionTreeRegressor(categorical_features=["rain"]).fit(X, y).get_n_leaves() == 41


def test_a_target_whose_squares_vanish_is_not_pruned_to_nothing():
    x = np.arange(40.0)
    with pytest.raises(ValueError, match="scale y up"):
        hb.DecisionTreeRegressor(pruning="cost_complexity", cv=2).fit(x[:, None], x * 1e-170)
