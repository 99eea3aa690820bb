"""One fitted tree as flat arrays. CART, C4.5 and CHAID all end here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.model.node import Node, Nodes
from hornbeam.model.sklearn_arrays import SklearnArrays

NO_NODE = -1
UNDEFINED = -2  # scikit-learn's `feature` and `threshold` at a leaf

# The arrays with one entry a node.
NODE_ARRAYS = (
    "parent",
    "feature",
    "upper",
    "gap_low",
    "gap_high",
    "takes_missing",
    "takes_unseen",
    "met_missing",
    "weight",
    "n_node_samples",
    "value",
    "impurity",
)


@dataclass(frozen=True, eq=False, repr=False)
class Tree(SklearnArrays):
    """A tree with any number of children a node, in read-only arrays.

    Nodes are numbered in preorder: the root is 0, and a subtree is a run of numbers. The branch
    that leads to a node is described at that node, not at its parent.

    Attributes
    ----------
    schema : Schema
        The columns that `feature` refers to.
    classes : tuple of ndarray, or None
        The labels of each output; None in regression.
    parent : ndarray of int32
        -1 at the root.
    feature : ndarray of int32
        The column that a node splits on; -2 at a leaf.
    upper : ndarray of float64
        Below a numeric or ordinal split, a node takes the values, or level codes, that are at most
        `upper` and above that of the sibling before it. The last such sibling has infinity. NaN
        marks a last sibling that takes missing values only, the root, and nominal branches.
    gap_low, gap_high : ndarray of float64
        The training values on either side of `upper`; NaN where there are none or they are unknown.
    level_start, levels : ndarray of int64, ndarray of int32
        Below a nominal split, node i takes the ascending codes
        ``levels[level_start[i]:level_start[i + 1]]``.
    takes_missing : ndarray of bool
        True for the one child of each split that missing values follow.
    takes_unseen : ndarray of bool
        True for the heaviest child of each split. It takes the levels that no sibling lists, and
        in a forest lists none itself.
    met_missing : ndarray of bool
        True where missing values took this branch in training.
    weight, n_node_samples : ndarray of float64, ndarray of int64
        The training weight and rows in a node.
    value : ndarray of shape (nodes, outputs, classes or 1)
        Class probabilities, or the prediction in regression.
    impurity : ndarray of float64
        NaN where a forest cannot derive it.
    split_details : mapping of str to ndarray
        Further facts about the split of each node, such as the test in CHAID: floats, one row a
        node, NaN at a leaf.
    """

    schema: Schema
    classes: tuple[np.ndarray, ...] | None
    parent: np.ndarray
    feature: np.ndarray
    upper: np.ndarray
    gap_low: np.ndarray
    gap_high: np.ndarray
    level_start: np.ndarray
    levels: np.ndarray
    takes_missing: np.ndarray
    takes_unseen: np.ndarray
    met_missing: np.ndarray
    weight: np.ndarray
    n_node_samples: np.ndarray
    value: np.ndarray
    impurity: np.ndarray
    split_details: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in (*NODE_ARRAYS, "level_start", "levels"):
            _read_only(getattr(self, name))

    def __repr__(self) -> str:
        return f"<Tree of {self.node_count} nodes, {self.n_leaves} leaves, depth {self.max_depth}>"

    def _repr_html_(self) -> str:
        # Notebooks look for this method. It is the one place where a layer reaches upwards.
        from hornbeam.export.html import notebook_html

        return notebook_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        from hornbeam.model.model import Model
        from hornbeam.model.storage import to_bytes, tree_from_bytes

        data = to_bytes(Model.from_trees([self], criterion=""))
        return tree_from_bytes, (data, self.schema.library)

    @property
    def nodes(self) -> Nodes:
        """A `Node` view of each node, by its number."""
        return Nodes(self)

    @property
    def root(self) -> Node:
        """The `Node` view of node 0."""
        return Node(self, 0)

    @property
    def node_count(self) -> int:
        """The number of nodes, leaves included."""
        return len(self.parent)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return int(np.count_nonzero(self.is_leaf))

    @property
    def max_depth(self) -> int:
        """The most splits on a path from the root to a leaf."""
        return int(self.depth.max())

    @cached_property
    def is_leaf(self) -> np.ndarray:
        """True for each node that has no children."""
        return _read_only(self.feature < 0)

    @cached_property
    def subtree_end(self) -> np.ndarray:
        """The subtree of node i is ``range(i, subtree_end[i])``."""
        ids = np.arange(self.node_count)
        last = ids.copy()
        last[self.parent[1:]] = ids[1:]
        # Doubling the jumps from last child to last child reaches the leaves in log(depth) steps.
        while not np.array_equal(further := last[last], last):
            last = further
        return _read_only(last + 1)

    @cached_property
    def depth(self) -> np.ndarray:
        """The number of splits above each node."""
        closed = np.bincount(self.subtree_end, minlength=self.node_count + 1).cumsum()
        return _read_only(np.arange(self.node_count) - closed[:-1])

    @cached_property
    def gain(self) -> np.ndarray:
        """A node's impurity less the weighted mean of its children's; 0 at a leaf."""
        below = np.bincount(self.parent[1:], (self.weight * self.impurity)[1:], self.node_count)
        fall = np.maximum(self.impurity - below / self.weight, 0.0)
        return _read_only(np.where(self.is_leaf, 0.0, fall))

    def children(self, node: int) -> list[int]:
        """The numbers of the children of `node`, in order."""
        found, child, end = [], node + 1, self.subtree_end
        while child < end[node]:
            found.append(child)
            child = int(end[child])
        return found

    def branch_levels(self, node: int) -> np.ndarray:
        """The level codes listed on the branch that leads to `node`."""
        return self.levels[self.level_start[node] : self.level_start[node + 1]]

    def collapse(self, nodes: np.ndarray) -> Tree:
        """A renumbered copy in which the nodes with these numbers are leaves."""
        nodes = np.asarray(nodes, dtype=np.intp)
        size = self.node_count + 1
        opened = np.bincount(nodes + 1, minlength=size)
        closed = np.bincount(self.subtree_end[nodes], minlength=size)
        kept = (opened - closed).cumsum()[:-1] == 0
        renumbered = kept.cumsum(dtype=np.int32) - 1

        arrays = {name: getattr(self, name)[kept] for name in NODE_ARRAYS}
        arrays["parent"][1:] = renumbered[arrays["parent"][1:]]
        new_leaves = renumbered[nodes[kept[nodes]]]
        arrays["feature"][new_leaves] = UNDEFINED
        details = {name: rows[kept] for name, rows in self.split_details.items()}
        for rows in details.values():
            rows[new_leaves] = np.nan
        n_levels = np.diff(self.level_start)
        return replace(
            self,
            **arrays,
            level_start=np.concatenate([[0], n_levels[kept].cumsum()]),
            levels=self.levels[np.repeat(kept, n_levels)],
            split_details=details,
        )


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
