"""Where a tree shows that the effect of one column depends on another."""

from typing import Any

import numpy as np

from hornbeam._arithmetic import divide
from hornbeam.data.frames import make_frame
from hornbeam.model.conditions import node_conditions
from hornbeam.model.model import as_tree
from hornbeam.model.tree import Tree
from hornbeam.model.wording import Wording
from hornbeam.pruning.subtrees import sum_over_children


def interactions(m: Any) -> Any:
    """List where sibling segments are best explained by different columns.

    If a split on region is followed by age in the north but by income in the south, then which
    column matters depends on the region. Among siblings, the one whose split gains most is set
    against each that splits on another column. A leaf is explained by no column, and is not listed.

    Parameters
    ----------
    m : estimator, Model or Tree
        One fitted tree.

    Returns
    -------
    data frame
        One row a pair of siblings, strongest first. Their parent is `node`, which holds the rows
        that meet `within` and splits on `feature`. `segment_a` is then split on `feature_a`, and
        `segment_b` on `feature_b`. `strength` is the share of the root's impurity that the weaker
        of these two splits removes; NaN in a tree of a regression forest, which keeps no impurity.
    """
    tree = as_tree(m)
    removed = _removed_impurity(tree)
    first, second = _differing_siblings(tree, removed)
    parents = tree.parent[first]

    wording, wanted = Wording(tree.schema), set(parents.tolist())
    paths = {
        node: wording.path(conditions)
        for node, conditions in node_conditions(tree, fallbacks=False)
        if node in wanted
    }
    table = {"node": parents, "within": _texts([paths[node] for node in parents])}
    table["feature"] = _texts([tree.nodes[node].feature for node in parents])
    for side, nodes in (("a", first), ("b", second)):
        table[f"segment_{side}"] = _texts([tree.nodes[node].condition for node in nodes])
        table[f"feature_{side}"] = _texts([tree.nodes[node].feature for node in nodes])
    strength = divide(removed, tree.weight[0] * tree.impurity[0], np.nan)[second]
    return make_frame(tree.schema, {**table, "strength": strength})


def _removed_impurity(tree: Tree) -> np.ndarray:
    """What each split removes. A regression forest keeps no gains, so there the means tell."""
    if not np.isnan(tree.impurity[0]):
        return tree.weight * tree.gain
    shifts = tree.value[:, :, 0] - tree.value[tree.parent, :, 0]
    return sum_over_children(tree, tree.weight * np.square(shifts).mean(axis=1))


def _differing_siblings(tree: Tree, removed: np.ndarray) -> np.ndarray:
    """The stronger and the weaker sibling of each pair, as two rows."""
    inner = np.flatnonzero(~tree.is_leaf)[1:]
    strongest: dict[int, int] = {}
    pairs = []
    for node in inner[np.argsort(-removed[inner], kind="stable")].tolist():
        leader = strongest.setdefault(tree.parent[node], node)
        if tree.feature[leader] != tree.feature[node]:
            pairs.append((leader, node))
    return np.array(pairs, dtype=np.intp).reshape(-1, 2).T


def _texts(texts: list[str]) -> Any:
    """An empty list would leave a data frame unsure of the type of its column."""
    return texts or np.array([], dtype=str)
