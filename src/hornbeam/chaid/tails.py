"""Logarithms of p-values, which stay finite and distinct where the p-values underflow."""

import numpy as np
from scipy import special

_UNDERFLOW = 1e-250
# So far out in the tail, both continued fractions reach full precision within this many terms.
_N_TERMS = 10
# Log p-values that are equal on paper differ by rounding, and a tie must go to the first.
_TIE = 1e-11


def log_chi2_tail(statistic: np.ndarray, df: np.ndarray) -> np.ndarray:
    """ln P(X > statistic), for chi-square X. It is 0 where there are no degrees of freedom."""
    log_p = np.zeros(statistic.shape)
    # The case of nearly every pair test with two classes, for which the normal tail is quicker.
    normal = (df == 1) & (statistic > 0)
    log_p[normal] = np.log(2) + special.log_ndtr(-np.sqrt(statistic[normal]))
    rest = df > 1
    if rest.any():
        log_p[rest] = _log_gamma_tail(df[rest] / 2, statistic[rest] / 2)
    return log_p


def log_f_tail(statistic: np.ndarray, df: np.ndarray, df2: np.ndarray) -> np.ndarray:
    """ln P(X > statistic), for X with an F distribution."""
    log_p = np.where(np.isinf(statistic), -np.inf, 0.0)
    open_ = (statistic > 0) & np.isfinite(statistic)
    statistic, df, df2 = statistic[open_], df[open_], df2[open_]
    p = special.fdtrc(df, df2, statistic)
    found = np.log(np.maximum(p, _UNDERFLOW))
    if (far := p < _UNDERFLOW).any():
        found[far] = _log_far_beta_tail(df2[far] / 2, df[far] / 2, (statistic * (df / df2))[far])
    log_p[open_] = found
    return log_p


def reaches(values: np.ndarray | float, target: np.ndarray | float) -> np.ndarray:
    """Whether values are at least the target, but for rounding."""
    return np.greater_equal(values, target * (1 - _TIE * np.sign(target)))


def first_largest(values: np.ndarray) -> np.ndarray:
    """The position of the largest value along the last axis; of those that tie, the first."""
    return reaches(values, values.max(axis=-1, keepdims=True)).argmax(axis=-1)


def _log_gamma_tail(a: np.ndarray, x: np.ndarray) -> np.ndarray:
    p = special.gammaincc(a, x)
    log_p = np.log(np.maximum(p, _UNDERFLOW))
    if (far := p < _UNDERFLOW).any():
        a, x = a[far], x[far]
        fraction = x + (2 * _N_TERMS + 1) - a
        for k in range(_N_TERMS, 0, -1):
            fraction = x + (2 * k - 1) - a - k * (k - a) / fraction
        log_p[far] = a * np.log(x) - x - special.gammaln(a) - np.log(fraction)
    return log_p


def _log_far_beta_tail(a: np.ndarray, b: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The logarithm of the regularised incomplete beta function at 1 / (1 + odds)."""
    u = 1 / (1 + odds)
    fraction = np.ones_like(u)
    for k in range(_N_TERMS, 0, -1):
        fraction = 1 + k * (b - k) * u / ((a + 2 * k - 1) * (a + 2 * k) * fraction)
        fraction = 1 - (a + k - 1) * (a + b + k - 1) * u / (
            (a + 2 * k - 2) * (a + 2 * k - 1) * fraction
        )
    prefactor = -a * np.log1p(odds) - b * np.log1p(1 / odds) - special.betaln(a, b)
    return prefactor - np.log(a * fraction)
