"""Goodman's row-effects model for ordered classes, fitted to many tables at once.

The logarithm of the share of a class that falls in a group is a straight line in the score of the
class, with an intercept and a slope for each group. Arrays have shape (classes, groups, tables).
"""

from typing import NamedTuple

import numpy as np

from hornbeam._arithmetic import divide

# A group that lies wholly in an end class has no finite slope, but the likelihood still converges.
_MAX_STEPS = 100
_TOLERANCE = 1e-11
_LONGEST_STEP = 30.0
_LARGEST_EXPONENT = 300.0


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
    """Twice the log-likelihood that the model gains over independence."""
    by_class, by_group = counts.sum(axis=1), counts.sum(axis=0)
    share = by_group / by_group.sum(axis=0)
    if counts.shape[1] > 2:
        return 2 * _greatest_gain(_ManyGroups(counts, share), scores)
    # Counting the lighter group keeps its share well away from 1, where digits would be lost.
    lighter = np.where(share[0] <= share[1], counts[:, 0], counts[:, 1])
    return 2 * _greatest_gain(_TwoGroups(lighter, by_class, share.min(axis=0)), scores)


class _TwoGroups(NamedTuple):
    """A logistic regression on the score. Pair tests are nearly all the work, so this is lean.

    A fit is the rise in the log odds of one group, in each class, over those of its whole `share`.
    """

    counts: np.ndarray
    by_class: np.ndarray
    share: np.ndarray

    def newton_step(self, fit: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The step, and twice the gain that it promises."""
        odds = np.exp(np.minimum(fit, _LARGEST_EXPONENT)) * (self.share / (1 - self.share))
        other_share = 1 / (1 + odds)
        fitted = self.by_class * odds * other_share
        weight, residual = fitted * other_share, self.counts - fitted
        total = weight.sum(axis=0)
        centred = scores[:, None] - divide(np.einsum("c,ct->t", scores, weight), total)
        excess, tilt = residual.sum(axis=0), np.einsum("ct,ct->t", residual, centred)
        intercept = divide(excess, total)
        slope = divide(tilt, np.einsum("ct,ct,ct->t", weight, centred, centred))
        return intercept + slope * centred, intercept * excess + slope * tilt

    def judge(self, fit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fit in its standard form, and the log-likelihood that it gains."""
        rise = np.minimum(fit, _LARGEST_EXPONENT)
        gains = self.counts * rise - self.by_class * np.log1p(self.share * np.expm1(rise))
        return fit, gains.sum(axis=0)


class _ManyGroups(NamedTuple):
    """A fit is the logarithm of each fitted share over the `share` of its group."""

    counts: np.ndarray
    share: np.ndarray

    def newton_step(self, fit: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Eliminating the line of each group leaves one equation a class, however many groups."""
        fitted = self.counts.sum(axis=1, keepdims=True) * self.share * np.exp(fit)
        residual = self.counts - fitted
        basis = _line_basis(fitted, scores[:, None, None])
        weighted = basis * fitted
        system = -np.einsum("bjgt,bkgt->tjk", weighted, weighted)
        classes = np.arange(len(fitted))
        system[:, classes, classes] += fitted.sum(axis=1).T
        # Lines over the classes are already in the model, so the system is singular without this.
        system[:, classes, classes] += 1e-12 * fitted.sum(axis=(0, 1))[:, None]
        unexplained = (residual - fitted * _project(basis, residual)).sum(axis=1)
        class_step = np.linalg.solve(system, unexplained.T[..., None]).transpose(1, 2, 0)
        step = class_step + _project(basis, residual - fitted * class_step)
        return step, (step * residual).sum(axis=(0, 1))

    def judge(self, fit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fit = fit - np.log((self.share * np.exp(fit)).sum(axis=1, keepdims=True))
        return fit, (self.counts * fit).sum(axis=(0, 1))


def _greatest_gain(tables: _TwoGroups | _ManyGroups, scores: np.ndarray) -> np.ndarray:
    """Take damped Newton steps from independence, and drop each table as it converges."""
    fit = np.zeros(tables.counts.shape)
    gain, greatest = np.zeros((2, tables.counts.shape[-1]))
    damping, positions = np.ones_like(gain), np.arange(len(gain))
    for _ in range(_MAX_STEPS):
        step, promise = tables.newton_step(fit, scores)
        going = promise * damping > _TOLERANCE * (1 + gain)
        if not going.any():
            break
        if not going.all():
            positions, fit, step, gain, damping, *rest = (
                array.compress(going, axis=-1)
                for array in (positions, fit, step, gain, damping, *tables)
            )
            tables = type(tables)(*rest)
        longest = np.abs(step).reshape(-1, len(gain)).max(axis=0, initial=_LONGEST_STEP)
        trial, trial_gain = tables.judge(fit + step * (damping * _LONGEST_STEP / longest))
        better = trial_gain > gain
        fit, gain = np.where(better, trial, fit), np.where(better, trial_gain, gain)
        damping = np.where(better, np.minimum(2 * damping, 1.0), damping / 4)
        greatest[positions] = gain
    return greatest


def _line_basis(weight: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A constant and a slope over the classes, orthonormal under these weights."""
    total = weight.sum(axis=0)
    centred = scores - divide((weight * scores).sum(axis=0), total)
    constant = divide(np.ones(weight.shape), np.sqrt(total))
    return np.stack([constant, divide(centred, np.sqrt((weight * centred**2).sum(axis=0)))])


def _project(basis: np.ndarray, residual: np.ndarray) -> np.ndarray:
    return (basis * (basis * residual).sum(axis=1, keepdims=True)).sum(axis=0)
