"""The held-out error of each size of tree, and the rules that choose from it."""

from typing import Literal

import numpy as np

from hornbeam._arithmetic import power_of_two
from hornbeam.model.tree import Tree
from hornbeam.pruning.losses import Rows, node_losses
from hornbeam.pruning.subtrees import TIE, Subtrees

Rule = Literal["one_se", "min"]


class ErrorCurve:
    """Losses on held-out `rows`, added up over one tree or over the trees of many folds."""

    def __init__(self, rows: Rows, criterion: str, n_threads: int) -> None:
        self._criterion, self._n_threads = criterion, n_threads
        # Weights and errors are scaled to about 1, so that their squares stay in range.
        self._rows = Rows(rows.table, rows.target, rows.weights / power_of_two(rows.weights.max()))
        is_regression = rows.target.classes is None
        self._unit = power_of_two(np.ptp(rows.target.values)) if is_regression else 1.0
        self._judged = np.zeros(rows.table.n_rows)
        self._totals: np.ndarray | float = 0.0

    def judge(self, tree: Tree, positions: np.ndarray | None = None) -> np.ndarray:
        """Score all the rows, or those at `positions`. Returns the node losses to `add`."""
        rows = self._rows
        if positions is None:
            self._judged += rows.weights
        else:
            rows = rows.take(positions)
            np.add.at(self._judged, positions, rows.weights)
        return node_losses(tree, self._criterion, rows, self._n_threads, self._unit)

    def add(self, subtrees: Subtrees, losses: np.ndarray) -> None:
        self._totals = self._totals + np.array([subtrees.leaf_totals(row) for row in losses])

    def errors(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean loss of each size, and its standard error over rows.

        The sample size is Kish's effective one, so that the scale of the weights does not matter
        and a row that is held out many times still counts once.
        """
        weight = self._judged.sum()
        mean, mean_square = np.asarray(self._totals) / weight
        n_effective = weight**2 / np.square(self._judged).sum()
        spread = np.sqrt(np.maximum(mean_square - mean**2, 0.0) / n_effective)
        return mean * self._unit**2, spread * self._unit**2


def choose(error: np.ndarray, standard_error: np.ndarray, rule: Rule) -> int:
    """The smallest size with the least error, or within one standard error of that."""
    best = int(np.argmax(error <= error.min() * (1 + TIE)))
    if rule == "min":
        return best
    return int(np.argmax(error <= (error[best] + standard_error[best]) * (1 + TIE)))


def stopping_point(error: np.ndarray, patience: int) -> int | None:
    """The first size that ends a run of `patience` splits with no new least error, if any does."""
    sizes = np.arange(len(error))
    improves = np.append(True, error[1:] < np.minimum.accumulate(error)[:-1] * (1 - TIE))
    stalled = sizes - np.maximum.accumulate(sizes * improves) >= patience
    return int(stalled.argmax()) if stalled.any() else None
