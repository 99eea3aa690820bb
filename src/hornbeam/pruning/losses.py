"""What each node of a tree would lose, as a leaf, on the rows that pass through it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hornbeam.data.table import Table
from hornbeam.data.target import Target
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree

# Pairs of a row and a node on its path are scored this many at a time, to stay in the cache.
_PAIRS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Rows:
    """Encoded rows with their targets and weights."""

    table: Table
    target: Target
    weights: np.ndarray

    def take(self, positions: np.ndarray) -> Rows:
        return Rows(
            self.table.take(positions), self.target.take(positions), self.weights[positions]
        )


def node_losses(
    tree: Tree, criterion: str, rows: Rows, n_threads: int, unit: float = 1.0
) -> np.ndarray:
    """The weighted sums of each node's losses, and of their squares: shape (2, nodes).

    A row's loss is its squared error in this `unit`, or 1 for a wrong class, averaged over the
    outputs. Every residual is taken from the node's own prediction, which differences of running
    moments would not survive for a target far from zero.
    """
    leaves = Model.from_trees([tree], criterion).leaves(rows.table, n_threads)[:, 0]
    # In the order of their leaves, the rows of any node are a run.
    order = np.argsort(leaves, kind="stable")
    truth, weights = rows.target.values[order], rows.weights[order]
    before = np.concatenate([[0], np.bincount(leaves, minlength=tree.node_count).cumsum()])
    n_rows = before[tree.subtree_end] - before[:-1]
    reached = np.flatnonzero(n_rows)
    batch = n_rows[reached].cumsum() // _PAIRS_AT_ONCE
    bounds = [*np.flatnonzero(np.diff(batch, prepend=-1)), len(reached)]

    totals = np.zeros((2, tree.node_count))
    for start, stop in pairwise(bounds):
        nodes = reached[start:stop]
        counts = n_rows[nodes]
        firsts = counts.cumsum() - counts
        row = np.arange(counts.sum()) + np.repeat(before[nodes] - firsts, counts)
        if tree.classes is None:
            predicted = np.repeat(tree.value[nodes, :, 0], counts, axis=0)
            each = np.square((truth[row] - predicted) / unit)
        else:
            each = truth[row] != np.repeat(tree.value[nodes].argmax(axis=2), counts, axis=0)
        loss = each[:, 0] if each.shape[1] == 1 else each.mean(axis=1)
        weighted = weights[row] * loss
        totals[0, nodes] = np.add.reduceat(weighted, firsts)
        totals[1, nodes] = np.add.reduceat(weighted * loss, firsts)
    return totals
