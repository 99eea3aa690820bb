"""Draws again the rows that the trees of an ensemble were grown on."""

import numpy as np

from hornbeam import _core
from hornbeam.data.target import Target
from hornbeam.growth.options import Sampling


def draw_counts(
    sampling: Sampling, target: Target, weights: np.ndarray | None, tree: int
) -> np.ndarray:
    """How often each row is in the sample of this tree."""
    return _core.draw_counts(sampling, target, weights, tree).astype(np.intp)


def in_bag_bits(
    sampling: Sampling, target: Target, weights: np.ndarray | None, trees: range, n_threads: int
) -> np.ndarray:
    """For each tree, one little-endian bit a row: whether it is in the sample."""
    return _core.in_bag_bits(sampling, target, weights, list(trees), n_threads)
