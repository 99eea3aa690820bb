"""Shapes and settings far from the usual workloads: ``python -m benchmarks.wide [WORD...]``.

Forests are fitted and scored beside scikit-learn and intelex. Words pick the cases that they name.
"""

import sys
from functools import partial

import numpy as np
import sklearn.ensemble
import sklearnex.ensemble
from sklearn.datasets import make_classification

import hornbeam as hb
from benchmarks import peers
from benchmarks.timing import best_time, print_table


def table(n_rows=40_000, n_columns=20, n_classes=2):
    options = {"n_informative": 10, "n_classes": n_classes, "flip_y": 0.05, "random_state": 0}
    X, y = make_classification(n_rows, n_columns, **options)
    return X.astype(np.float32), y


def cases():
    """The name of each case, a function that gives the arguments of `fit`, and parameters."""
    rng = np.random.default_rng(0)
    X, y = table()
    order = np.argsort(X[:, 0])
    codes = rng.integers(10_000, size=len(y))
    with_codes = np.c_[X, codes].astype(np.float32), y ^ (rng.random(10_000) < 0.3)[codes]
    return [
        ("plain: 40,000 x 20", lambda: (X, y), {}),
        ("float64", lambda: (X + rng.random(X.shape) / 1e6, y), {}),
        ("int64, by column", lambda: (np.asfortranarray((X * 100).astype(np.int64)), y), {}),
        ("weights", lambda: (X, y, rng.uniform(0.5, 2, len(y))), {}),
        (
            "weights, no bootstrap",
            lambda: (X, y, rng.uniform(0.5, 2, len(y))),
            {"bootstrap": False},
        ),
        ("10% missing", lambda: (np.where(rng.random(X.shape) < 0.1, np.nan, X), y), {}),
        ("sorted rows", lambda: (X[order], y[order]), {}),
        ("three values a column", lambda: (np.digitize(X, [-1, 1]).astype(np.float32), y), {}),
        ("mostly constant columns", lambda: (np.c_[X, np.ones((len(y), 80), np.float32)], y), {}),
        ("entropy", lambda: (X, y), {"criterion": "entropy"}),
        ("entropy, 10 classes", partial(table, n_classes=10), {"criterion": "entropy"}),
        ("10 classes", partial(table, n_classes=10), {}),
        ("100 classes", partial(table, n_classes=100), {}),
        ("depth 4", lambda: (X, y), {"max_depth": 4}),
        ("leaves of 20", lambda: (X, y), {"min_samples_leaf": 20}),
        ("100 leaves", lambda: (X, y), {"max_leaf_nodes": 100}),
        ("out-of-bag score", lambda: (X, y), {"oob_score": True}),
        ("10,000 levels", lambda: with_codes, {"categorical_features": [20]}),
        ("10,000 columns", partial(table, 4000, 10_000), {}),
        ("200 rows", partial(table, 200), {}),
        ("400,000 rows", partial(table, 400_000), {}),
        ("5 million rows, 2 trees", partial(table, 5_000_000), {"n_estimators": 2}),
    ]


def seconds(library, arguments, options):
    """Of a fit, and of scoring up to 20,000 rows."""
    settings = {"n_estimators": peers.N_TREES, "n_jobs": peers.N_THREADS, "random_state": 0}
    forest = library.RandomForestClassifier(**settings | options)
    rows = arguments[0][:20_000]
    calls = partial(forest.fit, *arguments), partial(forest.predict, rows)
    return [best_time(call, budget=0.5) for call in calls]


def race(name, make, options):
    arguments = make()
    on_codes = {key: value for key, value in options.items() if key != "categorical_features"}
    fit, predict = seconds(hb, arguments, options)
    others = [seconds(peer, arguments, on_codes) for peer in (sklearn.ensemble, sklearnex.ensemble)]
    peer_fit, peer_predict = np.min(others, axis=0)
    return [name, fit, peer_fit / fit, predict * 1e3, peer_predict / predict]


if __name__ == "__main__":
    words = sys.argv[1:] or [""]
    chosen = [case for case in cases() if any(word in case[0] for word in words)]
    header = ["Case", "Fit, s", "Against the faster peer", "Scoring, ms", "Against the faster peer"]
    print_table(header, (race(*case) for case in chosen))
