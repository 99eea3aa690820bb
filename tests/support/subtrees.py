"""Brute force over the subtrees of small trees."""

from itertools import product

import numpy as np
import pandas as pd


def noisy_table(n_rows, seed, n_classes=0):
    """Two numeric columns, a nominal one, and a noisy target: a number or so many classes."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n_rows))
    level = rng.integers(4, size=n_rows)
    X = pd.DataFrame({"a": a, "b": b, "level": np.take(list("pqrs"), level)})
    y = a + (b > 0) + level % 3 + rng.normal(size=n_rows)
    if n_classes:
        return X, np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)
    return X, y


def all_subtrees(tree, node=0):
    """The leaves of every subtree that starts at `node`."""
    below = product(*(all_subtrees(tree, child) for child in tree.children(node)))
    return [(node,)] + [sum(parts, ()) for parts in below if parts]


def smallest_best(tree, costs, penalty=0.0):
    """The leaves of the smallest subtree of least total cost + penalty * leaves."""
    total = {leaves: (costs[list(leaves)] + penalty).sum() for leaves in all_subtrees(tree)}
    limit = min(total.values()) + 1e-12 * costs.max()
    return min((leaves for leaves in total if total[leaves] <= limit), key=len)


def row_losses(model, X, y):
    predicted = model.predict(X)
    return (predicted != y) * 1.0 if hasattr(model, "classes_") else (predicted - y) ** 2


def node_costs(model, X, y, weights):
    """What each node would lose on these rows as a leaf, a unit of weight."""
    value = model.tree_.value[:, 0]
    if hasattr(model, "classes_"):
        losses = np.asarray(y)[:, None] != model.classes_[value.argmax(axis=1)]
    else:
        losses = (np.asarray(y)[:, None] - value[:, 0]) ** 2
    return weights @ (losses * model.decision_path(X).toarray()) / weights.sum()


def assert_same_tree(tree, other):
    np.testing.assert_array_equal(tree.parent, other.parent)
    np.testing.assert_array_equal(tree.feature, other.feature)
    np.testing.assert_array_equal(tree.upper, other.upper)
    np.testing.assert_allclose(tree.value, other.value, rtol=1e-9, atol=1e-12)
