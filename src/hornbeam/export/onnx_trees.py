"""Trees as the attributes of ONNX's TreeEnsembleRegressor, which here only finds the leaves."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam.model.conditions import Interval, LevelSet, branch_condition
from hornbeam.model.tree import Tree

# A column with levels reaches the trees as codes, with these two beside them.
UNSEEN_CODE = -1
MISSING_CODE = -2
_NO_CODE = -3  # leads to a branch that takes nothing, since every node must be reachable


class _Test(NamedTuple):
    mode: str
    value: float
    takes_nan: bool
    child: int


def ensemble_attributes(trees: Sequence[Tree], positions: Mapping[int, int]) -> dict[str, Any]:
    """Attributes under which target i is the id of the leaf that a row reaches in tree i.

    `positions` gives the place of each tested column in the input matrix.
    """
    nodes: list[tuple[Any, ...]] = []
    leaves: list[tuple[int, int]] = []
    for index, tree in enumerate(trees):
        # A node keeps its id. The further tests of a multiway or nominal split take spare ones.
        spare = tree.node_count
        for node, feature in enumerate(tree.feature.tolist()):
            if feature < 0:
                nodes.append((index, node, 0, "LEAF", 0.0, 0, 0, 0))
                leaves.append((index, node))
                continue
            tests, otherwise = _binary_tests(tree, node)
            ids = [node, *range(spare, spare + len(tests) - 1), otherwise]
            spare += len(tests) - 1
            nodes.extend(
                (index, ids[i], positions[feature], mode, value, int(takes_nan), child, ids[i + 1])
                for i, (mode, value, takes_nan, child) in enumerate(tests)
            )
    tree_ids, node_ids, features, modes, values, takes_nan, if_true, if_false = zip(
        *nodes, strict=True
    )
    leaf_trees, leaf_ids = zip(*leaves, strict=True)
    return {
        "n_targets": len(trees),
        "nodes_treeids": tree_ids,
        "nodes_nodeids": node_ids,
        "nodes_featureids": features,
        "nodes_modes": modes,
        "nodes_values_as_tensor": np.array(values, dtype=np.float64),
        "nodes_missing_value_tracks_true": takes_nan,
        "nodes_truenodeids": if_true,
        "nodes_falsenodeids": if_false,
        "target_treeids": leaf_trees,
        "target_nodeids": leaf_ids,
        "target_ids": leaf_trees,
        "target_weights_as_tensor": np.array(leaf_ids, dtype=np.float64),
    }


def _binary_tests(tree: Tree, node: int) -> tuple[list[_Test], int]:
    """The tests to try in turn at a split, and the child of a row that passes none."""
    children = tree.children(node)
    by_level = tree.schema.columns[tree.feature[node]].has_levels
    otherwise = next(c for c in children if tree.takes_unseen[c]) if by_level else children[-1]
    children.remove(otherwise)
    tests = []
    for child in children:
        match branch_condition(tree, child):
            case Interval(high=high, missing=missing):
                tests.append(_Test("BRANCH_LEQ", high.value if high else math.inf, missing, child))
            case LevelSet(codes=codes, missing=missing):
                codes += [MISSING_CODE] * missing
                tests += [_Test("BRANCH_EQ", code, False, child) for code in codes or [_NO_CODE]]
    return tests, otherwise
