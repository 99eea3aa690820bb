"""A sequence of nested subtrees, held as one number a node."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hornbeam.model.tree import Tree

# Two figures tie when they differ by less than this share of their size.
TIE = 1e-10
# A difference is rounding noise when it is less than this share of its terms.
NOISE = 1e-13


@dataclass(frozen=True)
class Subtrees:
    """Subtrees of `tree`, numbered from 0, each of which contains the one before.

    Subtree k makes the splits whose `step` is at most k. No step is below that of the parent,
    and leaves have `count`, the number of subtrees, as have splits that no subtree makes.
    """

    tree: Tree
    step: np.ndarray
    count: int

    @classmethod
    def in_order(cls, tree: Tree, splits: np.ndarray) -> Subtrees:
        """The bare root, then the subtrees that add these splits one at a time."""
        step = np.full(tree.node_count, len(splits) + 1)
        step[splits] = np.arange(1, len(splits) + 1)
        return cls(tree, step, len(splits) + 1)

    def __getitem__(self, index: int) -> Tree:
        return self.tree.collapse(np.flatnonzero(self.step > index))

    def first(self, count: int) -> Subtrees:
        return Subtrees(self.tree, np.minimum(self.step, count), count)

    @cached_property
    def n_leaves(self) -> np.ndarray:
        return self.leaf_totals(np.ones(self.tree.node_count)).astype(np.int64)

    def leaf_totals(self, losses: np.ndarray) -> np.ndarray:
        """For each subtree, the sum of these non-negative node values over its leaves."""
        born, split, values = self._lifetimes(losses)
        size = self.count + 1
        change = np.bincount(born, values, size) - np.bincount(split, values, size)
        # Large trees have the small losses, so summing from their end keeps the precision.
        totals = -change[:0:-1].cumsum()
        totals[totals <= NOISE * np.maximum.accumulate(totals)] = 0.0
        return totals[::-1].copy()

    def _lifetimes(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The steps at which nodes become leaves and cease to be, for those that ever are."""
        born = np.concatenate([[0], self.step[self.tree.parent[1:]]])
        ever = born < self.step
        return born[ever], self.step[ever], values[ever]


def sum_over_children(tree: Tree, values: np.ndarray) -> np.ndarray:
    return np.bincount(tree.parent[1:], values[1:], tree.node_count)


def split_parents(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that split, and the position among them of the parent of each; -1 at the root."""
    splits = np.flatnonzero(~tree.is_leaf)
    position = np.cumsum(~tree.is_leaf) - 1
    return splits, np.where(splits == 0, -1, position[tree.parent[splits]])


def least_on_path(values: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """For each node, the least of its own value and its ancestors', in log(depth) steps."""
    above = np.maximum(parent, 0)
    while above.any():
        values, above = np.minimum(values, values[above]), above[above]
    return np.minimum(values, values[:1])
