"""A head start for a column with too many categories to test every pair of them.

Merging would begin by joining the categories that are most alike, so those are bundled untested.
"""

import numpy as np

# Up to this many categories, merging is exact. Its time and memory grow with their square.
MOST_CATEGORIES = 2048
_HALVINGS = 10


def bundle_neighbours(n_categories: int, floating: bool) -> np.ndarray:
    """The bundle of each ordered category. A floating one, which comes last, stays on its own."""
    # Counting without it leaves the floating category just past the last bundle of the others.
    return np.arange(n_categories) * 2**_HALVINGS // (n_categories - floating)


def bundle_alike(means: np.ndarray) -> np.ndarray:
    """The bundle of each nominal category, given its mean or its share of each class.

    Equal categories are never parted. The rest are halved again and again along the class in which
    they differ most.
    """
    distinct, positions = np.unique(means, axis=1, return_inverse=True)
    parts = [np.arange(distinct.shape[1])]
    for _ in range(_HALVINGS):
        parts = [half for part in parts for half in _halves(part, distinct[:, part]) if half.size]
    bundles = np.empty(distinct.shape[1], dtype=np.intp)
    for number, part in enumerate(parts):
        bundles[part] = number
    return bundles[positions.ravel()]


def _halves(part: np.ndarray, means: np.ndarray) -> list[np.ndarray]:
    return np.array_split(part[means[means.var(axis=1).argmax()].argsort(kind="stable")], 2)
