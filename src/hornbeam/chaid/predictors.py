"""Columns as categories: levels as they are, and numbers in SPSS's bins."""

from dataclasses import dataclass

import numpy as np

from hornbeam.data.schema import Column


@dataclass(frozen=True, slots=True)
class Predictor:
    """The category of each row. The last category is that of missing values.

    Where categories have an order, `tops` holds the largest encoded value of each but that last.
    """

    codes: np.ndarray
    n_categories: int
    tops: np.ndarray | None

    @property
    def ordered(self) -> bool:
        return self.tops is not None


def make_predictor(
    column: Column, values: np.ndarray, weights: np.ndarray | None, n_bins: int
) -> Predictor:
    """Bins are drawn here once, from all the training rows, and never again inside a node."""
    tops: np.ndarray | None
    if column.has_levels:
        n_known = len(column.levels)
        tops = np.arange(n_known, dtype=np.float64) if column.kind == "ordinal" else None
        codes = np.where(values >= 0, values, np.intp(n_known))
    else:
        values = values.astype(np.float64)
        known = ~np.isnan(values)
        tops = bin_tops(values[known], None if weights is None else weights[known], n_bins)
        n_known = len(tops)
        codes = np.searchsorted(tops, values)  # NaN sorts past the last top.
    return Predictor(codes.astype(np.min_scalar_type(n_known)), n_known + 1, tops)


def bin_tops(values: np.ndarray, weights: np.ndarray | None, n_bins: int) -> np.ndarray:
    """The largest value of each bin, where values are binned by their mid-rank."""
    if weights is None:
        distinct, counts = np.unique(values, return_counts=True)
    else:
        distinct, positions = np.unique(values, return_inverse=True)
        counts = np.bincount(positions, weights)
    # Doubled, a mid-rank is whole, and one that lies on the edge of a bin is not rounded across it.
    twice_rank = 2.0 * counts.cumsum() - counts + 1
    bins = n_bins * twice_rank // (2 * (counts.sum() + 1))
    return distinct[np.diff(bins, append=np.inf) > 0]
