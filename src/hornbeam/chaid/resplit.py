"""Dividing a freshly merged group again, where its categories turn out to differ."""

import math
from collections import defaultdict

import numpy as np

from hornbeam.chaid.groups import Groups
from hornbeam.chaid.tails import first_largest

# Up to this many nominal categories, all 2 ** (n - 1) - 1 divisions are tried.
_MAX_CATEGORIES_IN_FULL = 12


class Resplitter:
    """Never leads a table to the same partition twice, so that merging cannot cycle."""

    def __init__(self, groups: Groups, alpha: float) -> None:
        self._groups = groups
        self._log_alpha = math.log(alpha)
        self._visited: defaultdict[int, set[bytes]] = defaultdict(set)

    def reconsider(self, table: int, group: int) -> None:
        groups, response = self._groups, self._groups.response
        labels = groups.labels[table].copy()
        members = np.flatnonzero(labels == group)
        if len(members) < 3:
            return
        cells = groups.categories[:, table, members]
        leaving = _divisions(response.means(cells), groups.ordered)
        halves = response.pool(cells[:, None, None], np.stack([~leaving, leaving]))
        log_p = response.test(halves).log_p
        best = first_largest(-log_p)
        leavers = members[leaving[best]]
        labels[leavers] = leavers[0]
        if log_p[best] <= self._log_alpha and labels.tobytes() not in self._visited[table]:
            self._visited[table].add(labels.tobytes())
            groups.assign(np.array([table]), labels[None])


def _divisions(means: np.ndarray, ordered: bool) -> np.ndarray:
    """One row a division, marking the categories that part from the first."""
    size = means.shape[1]
    positions = np.arange(size)
    if ordered:
        return positions > positions[:-1, None]
    if size <= _MAX_CATEGORIES_IN_FULL:
        return (np.arange(2, 2**size, 2)[:, None] >> positions) & 1 == 1
    # Cuts in the order of the mean, or of the share of each class. Two classes have one order.
    ranks = means[: 1 if len(means) == 2 else None].argsort(kind="stable").argsort()
    above = (ranks[:, None] > positions[:-1, None]).reshape(-1, size)
    return above != above[:, :1]
