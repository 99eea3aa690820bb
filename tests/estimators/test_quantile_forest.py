import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.tables import mixed_table

import hornbeam as hb
from hornbeam.estimators import quantile

X, y = mixed_table(80)
X_NEW, _ = mixed_table(12, seed=1)
TENTHS = [0, 1, 2, 5, 9, 10]


def by_definition(forest, target, weights):
    """Meinshausen's equations 4 to 6, in exact arithmetic."""
    order = [row for row in np.argsort(target) if weights[row]]
    training = forest.apply(X)[order]
    for leaves in forest.apply(X_NEW):
        shares = (training == leaves) * weights[order, None]
        totals = shares.sum(axis=0).tolist()
        reached = np.cumsum([sum(map(Fraction, row, totals)) for row in shares.tolist()])
        needed = [Fraction(tenths * len(leaves), 10) for tenths in TENTHS]
        yield [target[order][np.argmax((reached >= need) & (reached > 0))] for need in needed]


@pytest.mark.parametrize("weights", [None, np.arange(80) % 4])
@pytest.mark.parametrize("min_samples_leaf", [1, 5, 80])
@pytest.mark.parametrize("target", [y, y.round()], ids=["distinct", "tied"])
def test_quantiles_follow_the_definition(target, min_samples_leaf, weights):
    forest = hb.QuantileForestRegressor(5, min_samples_leaf=min_samples_leaf, random_state=0)
    forest.fit(X, target, weights)
    expected = list(by_definition(forest, target, np.ones(80, int) if weights is None else weights))
    assert_array_equal(forest.predict(X_NEW, quantiles=np.divide(TENTHS, 10)), expected)


def test_intervals_cover_and_follow_the_noise():
    rng = np.random.default_rng(0)
    rows = rng.random((4000, 2))
    target = 3 * rows[:, 0] + rng.normal(size=4000) * np.where(rows[:, 1] > 0.5, 3, 1)
    forest = hb.QuantileForestRegressor(50, min_samples_leaf=20, random_state=0)
    low, high = forest.fit(rows[:2000], target[:2000]).predict(rows[2000:], [0.05, 0.95]).T
    assert np.mean((low <= target[2000:]) & (target[2000:] <= high)) == pytest.approx(0.9, abs=0.03)
    for half, scale in [(rows[2000:, 1] > 0.5, 3), (rows[2000:, 1] <= 0.5, 1)]:
        assert np.median((high - low)[half]) == pytest.approx(2 * 1.645 * scale, rel=0.25)


def test_without_quantiles_it_is_a_random_forest():
    ours, plain = hb.QuantileForestRegressor(5), hb.RandomForestRegressor(5)
    assert_array_equal(*(f.set_params(random_state=0).fit(X, y).predict(X) for f in (ours, plain)))


def test_shapes():
    forest = hb.QuantileForestRegressor(5, random_state=0).fit(X, y)
    assert forest.predict(X_NEW, 0.5).shape == (12,)
    assert forest.predict(X_NEW, [0.5]).shape == (12, 1)
    assert forest.predict(X_NEW[:0], [0.1, 0.9]).shape == (0, 2)
    both = forest.fit(X, np.c_[y, -y]).predict(X_NEW, [0, 0.5, 1])
    assert both.shape == (12, 2, 3)
    assert_array_equal(both[:, 0, 0], -both[:, 1, 2])


def test_pickles_warm_starts_and_batches_give_the_same_quantiles(monkeypatch):
    forest = hb.QuantileForestRegressor(6, random_state=0).fit(X, y)
    expected = forest.predict(X, [0.2, 0.7])
    assert_array_equal(pickle.loads(pickle.dumps(forest)).predict(X, [0.2, 0.7]), expected)
    monkeypatch.setattr(quantile, "_LEAVES_A_BATCH", 50)
    forest.set_params(n_estimators=2).fit(X, y).predict(X, 0.5)
    forest.set_params(n_estimators=6, warm_start=True).fit(X, y)
    assert_array_equal(forest.predict(X, [0.2, 0.7]), expected)


def test_saving_says_that_a_model_file_has_no_quantiles(tmp_path):
    forest = hb.QuantileForestRegressor(3).fit(X, y)
    with pytest.warns(UserWarning, match="quantiles"):
        hb.save(forest, tmp_path / "forest.hb")
    hb.save(forest.model_, tmp_path / "forest.hb")
    assert_array_equal(hb.load(tmp_path / "forest.hb").predict(X), forest.predict(X))


@pytest.mark.parametrize("quantiles", [50, [-0.1], [np.nan], "median", [[0.5]]])
def test_bad_quantiles_are_refused(quantiles):
    with pytest.raises(ValueError, match="from 0 to 1"):
        hb.QuantileForestRegressor(2).fit(X, y).predict(X, quantiles)
