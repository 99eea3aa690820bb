"""Ctrl-C during calls that would run for a long time."""

import pickle
import signal
import time

import numpy as np
import pytest
from scipy import sparse
from support.capped import in_capped_process

import hornbeam as hb

# Both are processor time, of two threads, so a busy machine changes nothing.
SECONDS_BEFORE, MOST_SECONDS_AFTER = 0.4, 2.0


def assert_stops(name, call, *arguments, **keywords):
    signal.signal(signal.SIGPROF, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, SECONDS_BEFORE)
    with pytest.raises(KeyboardInterrupt):
        call(*arguments, **keywords)
    late = time.process_time() - start - SECONDS_BEFORE
    assert late < MOST_SECONDS_AFTER, f"{name} ran on for {late:.1f} s"


@in_capped_process
def test_an_interrupted_fit_leaves_the_estimator_as_it_was():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200_000, 4))
    y, order = rng.normal(size=len(X)), np.arange(len(X))
    # These make a tree as deep as it has rows.
    steps, stripes = order[:, None], order % 2
    levels = rng.integers(200, size=(len(X), 100), dtype=np.uint8)
    cases = {
        "a deep tree": (hb.DecisionTreeClassifier(), steps, stripes),
        "best first": (hb.DecisionTreeClassifier(max_leaf_nodes=10**6), steps, stripes),
        "sparse": (hb.DecisionTreeClassifier(), sparse.csc_array(steps), stripes),
        "medians": (hb.DecisionTreeRegressor(criterion="absolute_error"), steps, stripes),
        "pruning": (hb.DecisionTreeRegressor(pruning="cost_complexity", cv=20), X, y),
        "a forest": (hb.RandomForestRegressor(1000), X, y),
        "a deep forest": (hb.BaggedTreesClassifier(2, bootstrap=False), steps, stripes),
        "CHAID": (hb.CHAIDRegressor(categorical_features=list(range(100))), levels, y),
    }
    for name, (estimator, table, target) in cases.items():
        estimator.set_params(n_jobs=2).fit(table[:40], target[:40])
        before = pickle.dumps(estimator)
        assert_stops(name, estimator.fit, table, target)
        assert pickle.dumps(estimator) == before, name


@in_capped_process
def test_scoring_and_explaining_can_be_interrupted():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 4)), rng.normal(size=2000)
    ranges = hb.QuantileForestRegressor(300, n_jobs=2).fit(X, y)
    forest = hb.RandomForestRegressor(300, n_jobs=2).fit(X, y)
    many = np.tile(X.astype(np.float32), (2500, 1))
    before = forest.predict(X)

    assert_stops("predict", forest.predict, many)
    assert_stops("one thread", forest.model_.predict, many, n_jobs=1)
    assert_stops("quantiles", ranges.predict, many, quantiles=[0.1, 0.9])
    assert_stops("SHAP", hb.shap_values, forest, many, n_jobs=2)
    assert_stops("permutation", hb.oob_permutation_importance, forest, X, y, n_repeats=5000)
    assert_stops("stability", hb.stability, hb.DecisionTreeRegressor(n_jobs=2), X, y, 10**4)
    assert np.array_equal(forest.predict(X), before)
