"""Which nodes of a large tree are shown, and what is said of the rest."""

from __future__ import annotations

from numbers import Integral

import numpy as np

from hornbeam.model.tree import Tree


def check_count(parameter: str, value: int | None, least: int = 0) -> None:
    if value is not None and not (isinstance(value, Integral) and value >= least):
        raise ValueError(f"{parameter} must be None or an integer from {least} up, not {value!r}.")


class Outline:
    """The top of a tree: down to `max_depth`, and the heaviest `max_children` of any one node."""

    def __init__(self, tree: Tree, max_depth: int | None, max_children: int | None = None) -> None:
        check_count("max_depth", max_depth)
        self._tree = tree
        self._shown = tree.depth <= (tree.max_depth if max_depth is None else max_depth)
        self._n_children = np.bincount(tree.parent[1:], minlength=tree.node_count)
        if max_children is not None:
            for node in np.flatnonzero(self._shown & (self._n_children > max_children)).tolist():
                by_weight = sorted(tree.children(node), key=lambda child: -tree.weight[child])
                for child in by_weight[max_children:]:
                    self._shown[child : tree.subtree_end[child]] = False
        self.nodes: list[int] = np.flatnonzero(self._shown).tolist()

    def children(self, node: int) -> list[int]:
        return [child for child in self._tree.children(node) if self._shown[child]]

    def marker(self, node: int) -> str | None:
        """What has been cut off directly below a node."""
        if self._tree.is_leaf[node]:
            return None
        if n_shown := len(self.children(node)):
            n_cut = self._n_children[node] - n_shown
            return f"{n_cut:,} more branch{'es' * int(n_cut > 1)}" if n_cut else None
        return f"{self._tree.subtree_end[node] - node - 1:,} more nodes"
