"""Each column's share of the fall in impurity."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from hornbeam import _core
from hornbeam._arithmetic import divide, power_of_two
from hornbeam._threads import thread_count
from hornbeam.model.tree import Tree

if TYPE_CHECKING:
    from hornbeam.model.model import Model

_MOST_GAINS_AT_ONCE = 2**22  # trees times columns
_LEAST_PRECISE_GAIN = 2.0**-900


def impurity_importances(model: Model) -> np.ndarray:
    """The shares within each tree, averaged over the trees that split."""
    trees, n_columns = model.full_trees, model.n_features_in_
    if trees is not None and any(np.isnan(tree.impurity[0]) for tree in trees):
        trees = None
    shares, step = np.zeros(n_columns), 1 + _MOST_GAINS_AT_ONCE // n_columns
    for first in range(0, model.n_trees, step):
        end = min(first + step, model.n_trees)
        # The squares of a target near either end of float64's range leave that range.
        with np.errstate(over="ignore", invalid="ignore"):
            if trees is None:
                threads = thread_count(None)
                gains = _core.column_gains(model._forest, first, end, model.criterion, threads)
            else:
                gains = np.array([_column_gains(tree) for tree in trees[first:end]], np.float64)
            totals = gains.sum(axis=1)
        if model.criterion == "squared_error":
            for index in np.flatnonzero(~np.isfinite(totals) | (totals < _LEAST_PRECISE_GAIN)):
                gains[index] = _gains_from_means(model.trees[first + int(index)])
        shares += _normalized(gains).sum(axis=0)
    return _normalized(shares)


def _column_gains(tree: Tree) -> np.ndarray:
    splits = ~tree.is_leaf
    return np.bincount(tree.feature[splits], (tree.weight * tree.gain)[splits], tree.n_features)


def _gains_from_means(tree: Tree) -> np.ndarray:
    """The falls in squared error, in a unit of the tree's own."""
    parents = tree.parent[1:]
    means = tree.value / power_of_two(abs(tree.value).max())
    falls = tree.weight[1:] / tree.weight[0] * ((means[1:] - means[parents]) ** 2).sum(axis=(1, 2))
    return np.bincount(tree.feature[parents], falls, tree.n_features)


def _normalized(gains: np.ndarray) -> np.ndarray:
    return divide(gains, gains.sum(axis=-1, keepdims=True))
