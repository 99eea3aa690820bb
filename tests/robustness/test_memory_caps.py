"""Limits, large shapes, exhausted memory and leaks."""

import ctypes
import gc
import pickle
import sys
from contextlib import suppress

import numpy as np
import pytest
from scipy import sparse
from support.capped import in_capped_process, spare_memory
from support.tables import mixed_table

import hornbeam as hb
from hornbeam._limits import MAX_CLASSES, MAX_COLUMNS, MAX_LEVELS, MAX_ROWS


def noise(n_rows, n_columns):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n_rows, n_columns)), rng.normal(size=n_rows)


@in_capped_process
def test_limits_are_refused_before_memory_is_spent():
    tall = np.broadcast_to(0.0, (MAX_ROWS + 1, 1))
    labels = np.arange(MAX_CLASSES + 1)
    cases = [
        ("rows", tall, tall[:, 0], None),
        ("rows", tall, tall[:, 0], np.broadcast_to(1.0, len(tall))),
        ("columns", np.broadcast_to(0.0, (2, MAX_COLUMNS + 1)), [0, 1], None),
        ("columns", sparse.csr_array((2, MAX_COLUMNS + 1)), [0, 1], None),
        ("classes", labels[:, None], labels, None),
    ]
    for kind in (hb.DecisionTreeClassifier, hb.RandomForestClassifier, hb.CHAIDClassifier):
        for what, X, y, weights in cases:
            with spare_memory(50), pytest.raises(ValueError, match=f"Too many {what}"):
                kind().fit(X, y, weights)

    ordered = hb.DecisionTreeClassifier(ordinal_features={0: range(MAX_LEVELS + 1)})
    with spare_memory(50), pytest.raises(ValueError, match="Too many levels"):
        ordered.fit([[0], [1]], [0, 1])


@in_capped_process
def test_the_most_classes_take_modest_memory():
    y = np.repeat(np.arange(MAX_CLASSES), 2)
    X = np.column_stack([y >> bit & 1 for bit in range(16)]).astype(np.uint8)
    forest = hb.RandomForestClassifier(2, bootstrap=False, n_jobs=2, random_state=0)
    with spare_memory(300):
        assert np.array_equal(forest.fit(X, y).predict(X[::500]), y[::500])
        assert forest.predict_proba(X[:10]).shape == (10, MAX_CLASSES)
        assert hb.DecisionTreeClassifier(max_depth=4, n_jobs=2).fit(X, y).get_n_leaves() == 16


@in_capped_process
def test_a_million_columns_take_modest_memory():
    n_rows, n_columns = 2000, 10**6
    y = np.arange(n_rows) % 2
    columns = np.where(y, n_columns - 1, np.arange(n_rows))
    X = sparse.csr_array((np.ones(n_rows), (np.arange(n_rows), columns)), (n_rows, n_columns))
    tree = hb.DecisionTreeClassifier(n_jobs=2)
    forest = hb.RandomForestClassifier(200, max_depth=3, n_jobs=2, random_state=0)
    with spare_memory(800):
        assert np.array_equal(tree.fit(X, y).predict(X), y)
        assert forest.fit(X, y).predict_proba(X).shape == (n_rows, 2)
        assert forest.feature_importances_.sum() == pytest.approx(1)


@in_capped_process
def test_a_forest_too_large_for_memory_is_a_memory_error():
    X, y = noise(20_000, 1)
    forest = hb.ExtraTreesRegressor(3, n_jobs=2, random_state=0).fit(X, y)
    before = forest.predict(X)
    with spare_memory(60), pytest.raises(MemoryError):
        forest.set_params(n_estimators=100_000).fit(X, y)
    assert np.array_equal(forest.predict(X), before)
    assert np.array_equal(forest.set_params(n_estimators=3).fit(X, y).predict(X), before)


@in_capped_process
def test_any_amount_of_memory_gives_the_result_or_a_memory_error():
    """The amounts run from no room for one thread, through room for some, to room for all."""
    X, y = noise(3000, 3)

    def fit_and_explain(n_jobs):
        tree = hb.DecisionTreeRegressor(n_jobs=n_jobs).fit(X, y)
        forest = hb.RandomForestRegressor(8, n_jobs=n_jobs, random_state=0).fit(X, y)
        shares = hb.shap_values(forest, X[:20], n_jobs=n_jobs).values
        return np.concatenate([tree.predict(X), forest.predict(X), shares.ravel()])

    expected = fit_and_explain(1)
    amounts, results = [*range(0, 150, 3), 1500], []
    for megabytes in amounts:
        with suppress(MemoryError), spare_memory(megabytes):
            results.append(fit_and_explain(8))
    assert 0 < len(results) < len(amounts)
    assert all(np.array_equal(result, expected) for result in results)


class MallocCounts(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def allocated_bytes():
    """What malloc has handed out and not got back."""
    read = ctypes.pythonapi.mallinfo2
    read.restype = MallocCounts
    counts = read().counts
    mapped, in_heap = counts[4], counts[7]
    return mapped + in_heap


@in_capped_process
def test_repeated_calls_leak_nothing():
    X, y = mixed_table(100, seed=0)
    matrix, _ = noise(100, 4)

    def use_everything():
        for estimator, table, target in [
            (hb.DecisionTreeClassifier(ccp_alpha=0.001), X, y > np.median(y)),
            (
                hb.RandomForestRegressor(30, max_depth=4, oob_score=True, n_jobs=2, random_state=0),
                matrix,
                y,
            ),
            (hb.QuantileForestRegressor(4, random_state=0), sparse.csr_array(matrix), y),
        ]:
            estimator.fit(table, target).apply(table)
            pickle.loads(pickle.dumps(estimator)).predict(table)
            hb.shap_values(estimator, table)
            with pytest.raises(ValueError, match="feature"):
                estimator.predict(matrix[:, :1])

    def use_after(n_rounds):
        for _ in range(n_rounds):
            use_everything()
        gc.collect()
        sys._clear_type_cache()
        return np.array([allocated_bytes(), sys.getallocatedblocks(), sys.getrefcount(matrix)])

    # A cache grows now and then, and a leak in every round.
    growth = np.diff([use_after(10) for _ in range(9)], axis=0)
    assert np.all(growth.min(axis=0) <= [5000, 9, 0]), growth
