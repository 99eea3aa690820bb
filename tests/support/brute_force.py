"""The best split of a node, found by trying them all with the textbook formulas."""

from itertools import combinations

import numpy as np
from scipy.special import xlogy


def loss(criterion, y, w):
    """Weight times impurity, averaged over the outputs."""
    return np.mean([_loss(criterion, column, w) for column in y.T])


def _loss(criterion, y, w):
    if criterion in ("gini", "entropy"):
        shares = np.bincount(y, w) / w.sum()
        if criterion == "gini":
            return w.sum() * (1 - shares @ shares)
        return -w.sum() * xlogy(shares, shares).sum() / np.log(2)
    if criterion == "absolute_error":
        return (np.abs(y[:, None] - y) @ w).min()
    mean = np.average(y, weights=w)
    if criterion == "poisson":
        return w @ xlogy(y, y / mean) if mean > 0 else 0.0
    return w @ (y - mean) ** 2


def left_sides(x, is_nominal):
    """Every way to part the rows in two by one column, as masks."""
    missing = np.isnan(x)
    values = np.unique(x[~missing])
    if is_nominal:
        groups = [x == value for value in values] + [missing] * bool(missing.any())
        for size in range(1, len(groups) // 2 + 1):
            for chosen in combinations(groups, size):
                yield np.any(chosen, axis=0)
        return
    for value in values:
        yield x <= value
        if missing.any():
            yield (x <= value) | missing


def gain(criterion, y, w, left):
    sides = loss(criterion, y[left], w[left]) + loss(criterion, y[~left], w[~left])
    return loss(criterion, y, w) - sides


def best_gain(criterion, X, nominal, y, w, min_rows=1, min_weight=0.0):
    """None if no split is allowed."""

    def is_allowed(side):
        predicts_zero = criterion == "poisson" and (y[side].sum(0) == 0)[y.sum(0) > 0].any()
        return side.sum() >= min_rows and w[side].sum() >= min_weight and not predicts_zero

    return max(
        (
            gain(criterion, y, w, left)
            for x, is_nominal in zip(X.T, nominal, strict=True)
            for left in left_sides(x, is_nominal)
            if is_allowed(left) and is_allowed(~left)
        ),
        default=None,
    )
