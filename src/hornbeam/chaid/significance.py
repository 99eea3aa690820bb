"""Tests of whether groups differ in the target.

Each runs on a stack of tables of shape (cell, groups, tables), and passes over the groups and the
classes that are empty in a table. A pair test is the same test on two groups.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from hornbeam._arithmetic import divide
from hornbeam.chaid.row_effects import fits_exactly, row_effects_statistic
from hornbeam.chaid.tails import log_chi2_tail, log_f_tail


class Outcome(NamedTuple):
    """One entry a table. `df2` is the F test's second degrees of freedom, and NaN in the others."""

    statistic: np.ndarray
    df: np.ndarray
    df2: np.ndarray
    log_p: np.ndarray


def pearson_test(counts: np.ndarray) -> Outcome:
    expected, df = _independence(counts)
    return _chi_square(divide((counts - expected) ** 2, expected).sum(axis=(0, 1)), df)


def likelihood_ratio_test(counts: np.ndarray) -> Outcome:
    expected, df = _independence(counts)
    return _chi_square(2 * rel_entr(counts, expected).sum(axis=(0, 1)), df)


def row_effects_test(counts: np.ndarray, scores: np.ndarray) -> Outcome:
    """The test for ordered classes: does the mean of their `scores` shift between groups?"""
    has_choice = np.count_nonzero(counts.sum(axis=1), axis=0) > 1
    df = (np.count_nonzero(counts.sum(axis=0), axis=0) - 1) * has_choice
    statistic = np.zeros(len(df))
    exact = fits_exactly(counts, scores)
    if exact.any():
        statistic[exact] = likelihood_ratio_test(counts.compress(exact, axis=2)).statistic
    rest = (df > 0) & ~exact
    statistic[rest] = row_effects_statistic(counts.compress(rest, axis=2), scores)
    return _chi_square(statistic, df)


def f_test(moments: np.ndarray) -> Outcome:
    """One-way analysis of variance. A cell is a weight, a mean and the squares about that mean."""
    weight, mean, squares = moments
    total = weight.sum(axis=0)
    # Measured from one of the means, equal means leave exactly nothing between the groups.
    shift = mean - np.where(weight > 0, mean, -np.inf).max(axis=0)
    between = (weight * (shift - (weight * shift).sum(axis=0) / total) ** 2).sum(axis=0)
    within = squares.sum(axis=0)
    df = np.count_nonzero(weight, axis=0) - 1.0
    df2 = np.maximum(total - df - 1, 0.0)
    statistic = divide(between * df2, within * df)
    # As in SPSS, constant groups that differ are certain to differ, even with one row each.
    statistic[(within == 0) & (between > 0)] = np.inf
    return Outcome(statistic, df, df2, log_f_tail(statistic, df, df2))


def _independence(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The expected counts if groups and classes are unrelated, and the degrees of freedom."""
    by_class, by_group = counts.sum(axis=1), counts.sum(axis=0)
    df = (np.count_nonzero(by_class, axis=0) - 1) * (np.count_nonzero(by_group, axis=0) - 1)
    return by_class[:, None] * by_group / by_group.sum(axis=0), df


def _chi_square(statistic: np.ndarray, df: np.ndarray) -> Outcome:
    statistic = np.maximum(statistic, 0.0)
    return Outcome(statistic, df, np.full(len(df), np.nan), log_chi2_tail(statistic, df))
