"""Each feature of scikit-learn's trees and forests, fitted beside scikit-learn's own; and
quantiles beside the quantile-forest package.

    python -m benchmarks.features [--rows 10000] [--trees 40]
"""

import argparse
from functools import partial

import numpy as np
from quantile_forest import RandomForestQuantileRegressor
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.datasets import make_friedman1
from sklearn.metrics import balanced_accuracy_score

import hornbeam as hb
from benchmarks.timing import best_time, print_table

QUANTILES = [0.05, 0.5, 0.95]


def features(X, y):
    """The name of each feature, and the class, parameters and arguments that use it."""
    rare = y > np.quantile(y, 0.9)
    thin = sparse.random_array((len(X), 2000), density=0.005, format="csr", rng=0)
    topic = thin[:, :200].sum(axis=1) > thin[:, 200:400].sum(axis=1)
    classifier, regressor = "RandomForestClassifier", "RandomForestRegressor"
    return [
        ("extra trees, classes", "ExtraTreesClassifier", {}, (X, rare)),
        ("extra trees, numbers", "ExtraTreesRegressor", {}, (X, y)),
        ("random splitter", "DecisionTreeRegressor", {"splitter": "random"}, (X, y)),
        ("poisson", regressor, {"criterion": "poisson"}, (X, np.abs(y).round())),
        ("absolute error", regressor, {"criterion": "absolute_error"}, (X, y)),
        ("monotonic", regressor, {"monotonic_cst": [0] * 3 + [1] * 2 + [0] * 7}, (X, y)),
        ("several outputs, classes", classifier, {}, (X, np.c_[rare, y > y.mean()])),
        ("several outputs, numbers", regressor, {}, (X, np.c_[y, y * X[:, 5], X[:, 6]])),
        ("sparse forest", classifier, {}, (thin, topic)),
        ("sparse tree", "DecisionTreeClassifier", {}, (thin, topic)),
        ("warm start in four steps", regressor, {"warm_start": True}, (X, y)),
        ("balanced_subsample", classifier, {"class_weight": "balanced_subsample"}, (X, rare)),
        ("callable oob_score", classifier, {"oob_score": balanced_accuracy_score}, (X, rare)),
        ("ccp_alpha", regressor, {"ccp_alpha": 0.01}, (X, y)),
    ]


def fit(kind, parameters, arguments, n_trees):
    if kind.__name__.startswith("DecisionTree"):
        return kind(**parameters, random_state=0).fit(*arguments)
    # The defaults differ in the threads and, for numbers, in the columns tried.
    columns = {"max_features": 4} if kind.__name__.endswith("Regressor") else {}
    forest = kind(**parameters, **columns, n_jobs=-1, random_state=0)
    for quarters in (1, 2, 3, 4) if forest.warm_start else (4,):
        forest.set_params(n_estimators=n_trees * quarters // 4).fit(*arguments)
    return forest


def race(name, calls):
    ours, theirs = map(best_time, calls)
    return [name, ours * 1e3, theirs * 1e3, theirs / ours]


def scikit_learn_rows(X, y, n_trees):
    for name, class_name, parameters, arguments in features(X, y):
        peers = tree if class_name.startswith("DecisionTree") else ensemble
        kinds = getattr(hb, class_name), getattr(peers, class_name)
        yield race(name, [partial(fit, kind, parameters, arguments, n_trees) for kind in kinds])
    kinds = hb.RandomForestRegressor, ensemble.RandomForestRegressor
    forests = [fit(kind, {"max_depth": 2}, (X, y), n_trees) for kind in kinds]
    yield race("estimators_samples_", [partial(getattr, f, "estimators_samples_") for f in forests])


def quantile_rows(X, y, n_trees):
    for leaf in (1, 20):
        # With no cap on the rows that a leaf keeps, the peer uses Meinshausen's weights too.
        fits = [
            partial(fit, kind, {"min_samples_leaf": leaf, **extra}, (X, y), n_trees)
            for kind, extra in [
                (hb.QuantileForestRegressor, {}),
                (RandomForestQuantileRegressor, {"max_samples_leaf": None}),
            ]
        ]
        yield race(f"fit, leaves of {leaf}", fits)
        predictions = [partial(one().predict, X[:2000], quantiles=QUANTILES) for one in fits]
        yield race(f"three quantiles, leaves of {leaf}", predictions)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--trees", type=int, default=40)
    options = parser.parse_args()
    X, y = make_friedman1(options.rows, 12, noise=1, random_state=0)
    data = X.astype(np.float32), y, options.trees
    print_table(["Feature", "Hornbeam ms", "scikit-learn ms", "Ratio"], scikit_learn_rows(*data))
    print_table(["Quantiles", "Hornbeam ms", "quantile-forest ms", "Ratio"], quantile_rows(*data))


if __name__ == "__main__":
    main()
