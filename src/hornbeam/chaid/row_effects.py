"""Goodman's row-effects model for ordered classes, fitted to many tables at once.

The logarithm of the share of a class that falls in a group is a straight line in the score of the
class, with an intercept and a slope for each group. Arrays have shape (classes, groups, tables).
"""

import numpy as np

from hornbeam._arithmetic import divide

# A group that lies wholly in an end class has no finite slope, but the likelihood still converges.
_MAX_STEPS = 100
_TOLERANCE = 1e-11
_LONGEST_STEP = 30.0


def fits_exactly(counts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Marks tables that the model reproduces, which Newton's method would be slowest to find.

    They hold two classes, or two groups of which one ends where the other begins.
    """
    exact = np.count_nonzero(counts.sum(axis=1), axis=0) <= 2
    if counts.shape[1] == 2:
        lowest = np.where(counts > 0, scores[:, None, None], np.inf).min(axis=0)
        highest = np.where(counts > 0, scores[:, None, None], -np.inf).max(axis=0)
        exact |= (highest <= lowest[::-1]).any(axis=0)
    return exact


def row_effects_statistic(counts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Twice the log-likelihood that the model gains over independence, by damped Newton steps."""
    newton_step = _step_for_two_groups if counts.shape[1] == 2 else _step_for_many_groups
    scores = scores[:, None, None]
    by_group = counts.sum(axis=0, keepdims=True)
    base_share = by_group / by_group.sum(axis=1)
    log_lift = np.zeros(counts.shape)  # ln(fitted share / share under independence)
    gain = np.zeros(counts.shape[2])
    damping = np.ones_like(gain)
    tables = np.arange(len(gain))
    statistic = np.zeros_like(gain)

    for _ in range(_MAX_STEPS):
        fitted = counts.sum(axis=1, keepdims=True) * base_share * np.exp(log_lift)
        step = newton_step(fitted, counts - fitted, scores)
        promise = (step * (counts - fitted)).sum(axis=(0, 1)) * damping
        longest = np.abs(step).max(axis=(0, 1), initial=_LONGEST_STEP)
        trial = log_lift + step * (damping * _LONGEST_STEP / longest)
        trial -= np.log((base_share * np.exp(trial)).sum(axis=1, keepdims=True))
        trial_gain = (counts * trial).sum(axis=(0, 1))

        going = promise > _TOLERANCE * (1 + gain)
        better = going & (trial_gain > gain)
        log_lift, gain = np.where(better, trial, log_lift), np.where(better, trial_gain, gain)
        damping = np.where(better, np.minimum(2 * damping, 1.0), damping / 4)
        statistic[tables] = 2 * gain
        if not going.any():
            break
        tables, counts, base_share, log_lift, gain, damping = (
            array.compress(going, axis=-1)
            for array in (tables, counts, base_share, log_lift, gain, damping)
        )
    return statistic


def _line_basis(weight: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A constant and a slope over the classes, orthonormal under these weights."""
    total = weight.sum(axis=0)
    centred = scores - divide((weight * scores).sum(axis=0), total)
    constant = divide(np.ones(weight.shape), np.sqrt(total))
    return np.stack([constant, divide(centred, np.sqrt((weight * centred**2).sum(axis=0)))])


def _project(basis: np.ndarray, residual: np.ndarray) -> np.ndarray:
    return (basis * (basis * residual).sum(axis=1, keepdims=True)).sum(axis=0)


def _step_for_two_groups(
    fitted: np.ndarray, residual: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """With two groups the model is a logistic regression on the score, and needs no solver."""
    first, second = fitted[:, :1], fitted[:, 1:]
    line = _project(_line_basis(divide(first * second, first + second), scores), residual[:, :1])
    return np.concatenate([line, -line], axis=1) / 2


def _step_for_many_groups(
    fitted: np.ndarray, residual: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Eliminating the line of each group leaves one equation a class, however many groups."""
    basis = _line_basis(fitted, scores)
    weighted = basis * fitted
    system = -np.einsum("bjgt,bkgt->tjk", weighted, weighted)
    classes = np.arange(len(fitted))
    system[:, classes, classes] += fitted.sum(axis=1).T
    # Lines over the classes are already in the model, so that the system is singular without this.
    system[:, classes, classes] += 1e-12 * fitted.sum(axis=(0, 1))[:, None]
    unexplained = (residual - fitted * _project(basis, residual)).sum(axis=1)
    class_step = np.linalg.solve(system, unexplained.T[..., None]).transpose(1, 2, 0)
    return class_step + _project(basis, residual - fitted * class_step)
