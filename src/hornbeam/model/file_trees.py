"""A full `Tree` as named arrays, and the checks that it must pass on the way back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.model.tree import NO_NODE, NODE_ARRAYS, UNDEFINED, Tree

_DTYPES = {
    "parent": "<i4",
    "feature": "<i4",
    "upper": "<f8",
    "gap_low": "<f8",
    "gap_high": "<f8",
    "level_start": "<i8",
    "levels": "<i4",
    "takes_missing": "|b1",
    "takes_unseen": "|b1",
    "met_missing": "|b1",
    "weight": "<f8",
    "n_node_samples": "<i8",
    "value": "<f8",
    "impurity": "<f8",
}
_DETAIL = "details/"
_DETAIL_DTYPE = "<f8"


def stored_arrays(tree: Tree) -> dict[str, np.ndarray]:
    arrays = {name: np.asarray(getattr(tree, name), dtype) for name, dtype in _DTYPES.items()}
    details = tree.split_details.items()
    return arrays | {_DETAIL + name: np.asarray(rows, _DETAIL_DTYPE) for name, rows in details}


def restore_tree(
    stored: Iterable[tuple[str, str, list[int], np.ndarray]],
    schema: Schema,
    classes: tuple[np.ndarray, ...] | None,
    n_outputs: int,
) -> Tree:
    """A tree that borrows the stored bytes. Any walk down it ends, and stays within its arrays."""
    arrays: dict[str, Any] = {}
    for name, dtype, shape, data in stored:
        _require(dtype == _DTYPES.get(name, _DETAIL_DTYPE), f"{name} has the wrong type")
        _require(dtype != "|b1" or (data <= 1).all(), f"{name} is not boolean")
        arrays[name] = data.view(dtype).reshape(shape)
    required = {name: arrays.pop(name) for name in _DTYPES}
    details = {name.removeprefix(_DETAIL): rows for name, rows in arrays.items()}
    tree = Tree(schema, classes, **required, split_details=details)
    _check_shapes(tree, (n_outputs, max(map(len, classes)) if classes else 1))
    _check_preorder(tree)
    _check_branches(tree)
    return tree


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(f"In a full tree, {fault}.")


def _check_shapes(tree: Tree, value_shape: tuple[int, int]) -> None:
    n = tree.parent.size
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(NODE_ARRAYS, (n,))
    shapes |= {"value": (n, *value_shape), "level_start": (n + 1,), "levels": (tree.levels.size,)}
    for name, shape in shapes.items():
        _require(n and getattr(tree, name).shape == shape, f"{name} has the wrong shape")
    for name, rows in tree.split_details.items():
        _require(rows.shape[:1] == (n,), f"{name} has the wrong shape")


def _check_preorder(tree: Tree) -> None:
    ids, parents = np.arange(1, tree.node_count), tree.parent[1:]
    _require(
        tree.parent[0] == NO_NODE and ((parents >= 0) & (parents < ids)).all(),
        "a node comes before its parent",
    )
    n_children = np.bincount(parents, minlength=tree.node_count)
    _require(
        np.where(tree.feature == UNDEFINED, n_children == 0, n_children >= 2).all(),
        "a node has the wrong number of children",
    )
    # In preorder a first child follows its parent, and any other the subtree of a sibling.
    by_parent = ids[np.argsort(parents, kind="stable")]
    parent, earlier = tree.parent[by_parent], np.roll(by_parent, 1)
    is_first = np.diff(parent, prepend=NO_NODE) != 0
    _require(
        (by_parent == np.where(is_first, parent + 1, tree.subtree_end[earlier])).all(),
        "the nodes are not in preorder",
    )
    # NaN is for a last child only, and sorts last.
    is_ordered = is_first | (tree.upper[earlier] < tree.upper[by_parent])
    _require((is_ordered | np.isnan(tree.upper[by_parent])).all(), "thresholds are out of order")


def _check_branches(tree: Tree) -> None:
    columns, splits = tree.schema.columns, tree.feature != UNDEFINED
    features = tree.feature[splits]
    _require(((features >= 0) & (features < len(columns))).all(), "a split has no column")
    for flags in (tree.takes_missing, tree.takes_unseen):
        takers = np.bincount(tree.parent[1:][flags[1:]], minlength=tree.node_count)
        _require((takers == splits).all(), "a split has no one child for what it did not meet")

    used, which = np.unique(tree.feature[tree.parent[1:]], return_inverse=True)
    kinds = np.array([columns[feature].kind for feature in used], str)[which]
    n_levels = np.array([len(columns[feature].levels) for feature in used], int)[which]
    _require((kinds != "ignored").all(), "a split tests an ignored column")
    upper = tree.upper[1:]
    is_last = tree.subtree_end[1:] == tree.subtree_end[tree.parent[1:]]
    _require(
        ((kinds == "nominal") | ~np.isnan(upper) | is_last).all()
        and not ((kinds == "ordinal") & ((upper < 0) | (n_levels == 0))).any(),
        "a threshold is not valid",
    )
    start, n_listed = tree.level_start, np.diff(tree.level_start)
    _require(
        start[1] == start[0] == 0
        and start[-1] == len(tree.levels)
        and (start[:-1] <= start[1:]).all(),
        "the lists of levels overlap",
    )
    _require(
        ((tree.levels >= 0) & (tree.levels < np.repeat(n_levels, n_listed[1:]))).all(),
        "a branch lists a level that its column lacks",
    )
