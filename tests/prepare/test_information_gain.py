from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

import hornbeam as hb


def candidate_splits(column):
    """Every way to divide the rows by a column, as a mask of one side."""
    missing, values = column.isna().to_numpy(), sorted(column.dropna().unique())
    if pd.api.types.is_numeric_dtype(column):
        sides = [(column <= value).to_numpy() for value in values]
        sides += [side | missing for side in sides[:-1] if missing.any()]
    else:
        subsets = (s for size in range(1, len(values) + 1) for s in combinations(values, size))
        sides = [column.isin(subset).to_numpy() for subset in subsets]
    return [side for side in sides if not side.all()]


def entropy(y):
    return stats.entropy(np.bincount(y), base=2)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "number": rng.normal(size=300).round(1),
            "holes": np.where(rng.random(300) < 0.2, np.nan, rng.integers(0, 9, 300)),
            "text": rng.choice(np.array([*"abcd", None]), 300),
            "constant": 1.0,
        }
    )
    y = X["number"] + 2 * X["holes"].isna() + X["text"].isin(["a", "c"]) + rng.normal(size=300)
    return X, y.to_numpy()


@pytest.mark.parametrize("n_classes", [2, 3, None])
def test_gains_equal_brute_force(table, n_classes):
    X, y = table
    y, impurity = (np.digitize(y, [0.5, 2][: n_classes - 1]), entropy) if n_classes else (y, np.var)

    def gain(side):
        return impurity(y) - side.mean() * impurity(y[side]) - (~side).mean() * impurity(y[~side])

    expected = [max(map(gain, candidate_splits(X[name])), default=0) for name in X]
    np.testing.assert_allclose(hb.information_gain(X, y), expected)


def test_the_correction_charges_for_each_candidate_split(table):
    X, y = table[0].drop(columns="constant"), table[1] > 0.5
    charges = np.log2([len(candidate_splits(X[name])) for name in X]) / len(y)
    expected = hb.information_gain(X, y) - charges
    np.testing.assert_allclose(hb.information_gain(X, y, corrected=True), expected)


@pytest.mark.parametrize("continuous", [False, True])
def test_corrected_noise_with_many_levels_loses_to_a_weak_signal(continuous):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(
        {"noise": rng.integers(0, 150, 1000).astype(str), "flag": rng.random(1000) < 0.5}
    )
    y = 0.4 * X["flag"] + rng.normal(size=1000)
    y = y if continuous else y > 0
    assert hb.information_gain(X, y).argmax() == 0
    noise, flag = hb.information_gain(X, y, corrected=True)
    assert noise == 0 < flag


def test_weights_count_as_rows(table):
    X, y = table[0], np.where(table[1] > 1, "high", "low")
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    copies = np.arange(len(y)).repeat(weights)
    np.testing.assert_allclose(
        hb.information_gain(X, y, corrected=True, sample_weight=weights),
        hb.information_gain(X.iloc[copies], y[copies], corrected=True),
    )


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "score", [hb.information_gain, partial(hb.information_gain, corrected=True)]
)
def test_selects_the_petals_of_iris(container, score):
    X, y = load_iris(return_X_y=True)
    assert SelectKBest(score, k=2).fit(container(X), y).get_support(True).tolist() == [2, 3]


def test_the_type_of_the_target_can_be_stated():
    X, y = [[0], [0], [1], [1]], [0, 0, 10, 10]
    assert hb.information_gain(X, y).tolist() == [1]
    assert hb.information_gain(X, y, target_type="continuous").tolist() == [25]
    with pytest.raises(ValueError, match="target_type"):
        hb.information_gain(X, y, target_type="numbers")
    with pytest.raises(ValueError, match="y contains NaN"):
        hb.information_gain(X, [0, 1, np.nan, 1])


def test_select_k_best_takes_raw_columns_through_a_binner(credit):
    X, y = credit
    steps = hb.TreeBinner(encode="mean"), SelectKBest(hb.information_gain, k=3)
    chosen = make_pipeline(*steps).fit(X, y).get_feature_names_out()
    assert set(chosen) == set(X.columns[hb.information_gain(X, y).argsort()[-3:]])
