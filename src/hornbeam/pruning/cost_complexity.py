"""The exact weakest-link sequence of Breiman, Friedman, Olshen and Stone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hornbeam.model.tree import NO_NODE, Tree
from hornbeam.pruning.subtrees import (
    NOISE,
    TIE,
    Subtrees,
    least_on_path,
    split_parents,
    sum_over_children,
)

Risk = Literal["impurity", "misclassification"]


def node_risks(tree: Tree, risk: Risk = "impurity") -> np.ndarray:
    """The training risk of each node as a leaf, a unit of the whole tree's weight."""
    share = tree.weight / tree.weight[0]
    if risk == "impurity":
        return share * tree.impurity
    # The lesser shares are added up, as 1 less the largest would lose a rare class's digits.
    return share * np.sort(tree.value, axis=2)[:, :, :-1].sum(axis=2).mean(axis=1)


def prune_at(tree: Tree, ccp_alpha: float, risks: np.ndarray | None = None) -> Tree:
    """The smallest subtree of least risk + `ccp_alpha` * leaves; by default, risk is impurity.

    As in scikit-learn, 0 prunes nothing, not even the splits that gain nothing.
    """
    if ccp_alpha == 0:
        return tree
    links = WeakestLinks.of(tree, node_risks(tree) if risks is None else risks)
    return links.subtrees_at(np.array([ccp_alpha], dtype=np.float64))[0]


def pruning_steps(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """The alphas and total leaf impurities from the whole tree to its root.

    As in scikit-learn each step cuts one link, so links that tie repeat their alpha.
    """
    risks = node_risks(tree)
    alpha = WeakestLinks.of(tree, risks).alpha
    above = np.concatenate([[np.inf], alpha[tree.parent[1:]]])
    links = np.flatnonzero(~tree.is_leaf & (alpha < above))
    links = links[np.argsort(alpha[links], kind="stable")]

    # A split goes with the nearest link above it, which is the first of them to be cut.
    turn = np.full(tree.node_count, len(links))
    turn[links] = np.arange(len(links))
    step = np.where(tree.is_leaf, len(links) + 1, len(links) - least_on_path(turn, tree.parent))
    impurities = Subtrees(tree, step, len(links) + 1).leaf_totals(risks)[::-1]
    return np.concatenate([[0.0], np.maximum(alpha[links], 0.0)]), impurities


@dataclass(frozen=True)
class WeakestLinks:
    """`alpha` is the least penalty a leaf at which each split goes; -infinity at a leaf.

    It is negative for a split that raises the risk, as can happen on held-out rows.
    """

    tree: Tree
    alpha: np.ndarray

    @classmethod
    def of(cls, tree: Tree, risks: np.ndarray) -> WeakestLinks:
        if np.isinf(risks).any():
            raise ValueError("The errors of y are too large for float64 to prune by: scale y down.")
        if tree.impurity[0] < np.finfo(float).tiny and np.ptp(tree.value, axis=0).any():
            raise ValueError("The errors of y are too small for float64 to prune by: scale y up.")
        splits, parent = split_parents(tree)
        saved, added = _pool(
            (risks - sum_over_children(tree, risks))[splits].tolist(),
            (sum_over_children(tree, np.ones(tree.node_count)) - 1)[splits].tolist(),
            parent.tolist(),
        )
        saved[np.abs(saved) <= NOISE * risks[splits]] = 0.0
        alpha = np.full(tree.node_count, -np.inf)
        alpha[splits] = _level_ties(least_on_path(saved / added, parent))
        return cls(tree, alpha)

    def breakpoints(self) -> np.ndarray:
        """The least penalty that gives each subtree, falling from that of the root to 0."""
        return np.union1d(self.alpha[self.alpha > 0], [0.0])[::-1]

    def subtrees_at(self, penalties: np.ndarray) -> Subtrees:
        """The best subtree at each of these falling penalties."""
        reach = penalties * (1 + TIE * np.sign(penalties))
        return Subtrees(self.tree, np.searchsorted(-reach, -self.alpha, "right"), len(penalties))

    def all_subtrees(self) -> Subtrees:
        """Every subtree of the sequence, from the bare root to the whole tree."""
        distinct, rank = np.unique(-self.alpha, return_inverse=True)
        return Subtrees(self.tree, rank + 1, len(distinct))


def _pool(
    saved: list[float], added: list[float], parent: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Pool each split with those below it that would outlast it, children first.

    A split is worth the risk that it saves over the leaves that it adds. It cannot go before a
    stronger split below, so the two go together, at their joint worth. This is isotonic regression
    on a tree, in O(n log n) at any depth. Returns the totals of the pool that each split heads.

    Each pool keeps the pools right under it in a skew heap, strongest first. The heaps are linked
    by node numbers, since a list for each node would keep the garbage collector busy.
    """
    worth = [0.0] * len(parent)
    left, right, under = ([NO_NODE] * (len(parent) + 1) for _ in range(3))

    def meld(one: int, other: int) -> int:
        if one == NO_NODE or other == NO_NODE:
            return max(one, other)
        if worth[one] < worth[other]:
            one, other = other, one
        top = one
        while other != NO_NODE:
            child = right[one]
            if child == NO_NODE or worth[child] < worth[other]:
                child, other = other, child
            left[one], right[one] = child, left[one]
            one = child
        return top

    for node in range(len(parent) - 1, -1, -1):
        while (top := under[node]) != NO_NODE and worth[top] > saved[node] / added[node]:
            saved[node] += saved[top]
            added[node] += added[top]
            under[node] = meld(meld(left[top], right[top]), under[top])
        worth[node] = saved[node] / added[node]
        sibling = under[parent[node]]
        under[parent[node]] = node if sibling == NO_NODE else meld(node, sibling)
    return np.array(saved), np.array(added)


def _level_ties(values: np.ndarray) -> np.ndarray:
    """Give the values that differ only by rounding the least of them."""
    distinct, rank = np.unique(values, return_inverse=True)
    starts = np.diff(distinct, prepend=-np.inf) > 2 * TIE * np.abs(distinct)
    return distinct[starts][starts.cumsum() - 1][rank]
