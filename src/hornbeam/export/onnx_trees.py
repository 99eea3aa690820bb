"""Trees as the attributes of ONNX's TreeEnsembleRegressor, which here only finds the leaves."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam.model.conditions import Interval, LevelSet, branch_condition
from hornbeam.model.tree import Tree

# A column with levels reaches the trees as codes, with these two beside them.
UNSEEN_CODE = -1
MISSING_CODE = -2
_NO_CODE = -3  # leads to a branch that takes nothing, since every node must be reachable

# onnxruntime recurses along each path of tests as it loads a tree, and crashes when its stack runs
# out. So a split that needs many tests uses a `Lookup`, and a long path goes on in a `Graft`.
_MAX_LEVEL_TESTS = 500
_MAX_PATH_TESTS = 1000
_MIN_GRAFT_TESTS = 500


class Lookup(NamedTuple):
    """A further column for the trees to read: ``children[code]``, for the codes in another."""

    position: int
    children: np.ndarray


class Graft(NamedTuple):
    """A subtree that stands as a tree of its own, and as a leaf in the tree above it."""

    tree: int
    node: int


class _Test(NamedTuple):
    mode: str
    value: float
    takes_nan: bool
    child: int


class LoweredTrees:
    """Binary trees whose target i is the id of the leaf that a row reaches in tree i.

    The targets of the `grafts` follow those of the trees. `positions` gives the place of each
    column in the input matrix, and the `lookups` follow those.
    """

    def __init__(self, trees: Sequence[Tree], positions: Mapping[int, int]) -> None:
        self.lookups: list[Lookup] = []
        self.grafts: list[Graft] = []
        self._trees, self._positions = trees, positions
        self._nodes: list[tuple[Any, ...]] = []
        self._leaves: list[tuple[int, int]] = []
        for index in range(len(trees)):
            self._lower(index, root=0, target=index)
        # Lowering a graft may add further grafts.
        for target, graft in enumerate(self.grafts, len(trees)):
            self._lower(graft.tree, graft.node, target)

    def attributes(self) -> dict[str, Any]:
        targets, node_ids, features, modes, values, takes_nan, if_true, if_false = zip(
            *self._nodes, strict=True
        )
        leaf_targets, leaf_ids = zip(*self._leaves, strict=True)
        return {
            "n_targets": len(self._trees) + len(self.grafts),
            "nodes_treeids": targets,
            "nodes_nodeids": node_ids,
            "nodes_featureids": features,
            "nodes_modes": modes,
            "nodes_values_as_tensor": np.array(values, dtype=np.float64),
            "nodes_missing_value_tracks_true": takes_nan,
            "nodes_truenodeids": if_true,
            "nodes_falsenodeids": if_false,
            "target_treeids": leaf_targets,
            "target_nodeids": leaf_ids,
            "target_ids": leaf_targets,
            "target_weights_as_tensor": np.array(leaf_ids, dtype=np.float64),
        }

    def _lower(self, index: int, root: int, target: int) -> None:
        tree = self._trees[index]
        # A node keeps its id. The further tests of a split take spare ones.
        spare = tree.node_count
        pending = [(root, 0)]
        while pending:
            node, path = pending.pop()
            is_graft = path > _MAX_PATH_TESTS and _tests_below(tree, node) > _MIN_GRAFT_TESTS
            if is_graft:
                self.grafts.append(Graft(index, node))
            if is_graft or tree.is_leaf[node]:
                self._nodes.append((target, node, 0, "LEAF", 0.0, 0, 0, 0))
                self._leaves.append((target, node))
                continue
            position, tests, otherwise = self._split(tree, node)
            ids = [node, *range(spare, spare + len(tests) - 1), otherwise]
            spare += len(tests) - 1
            self._nodes.extend(
                (target, ids[i], position, mode, value, int(takes_nan), child, ids[i + 1])
                for i, (mode, value, takes_nan, child) in enumerate(tests)
            )
            pending.extend((child, path + len(tests)) for child in tree.children(node))

    def _split(self, tree: Tree, node: int) -> tuple[int, list[_Test], int]:
        """The column to read, the tests to try in turn, and the child of a row that passes none."""
        feature = int(tree.feature[node])
        column, position = tree.schema.columns[feature], self._positions[feature]
        conditions = {child: branch_condition(tree, child) for child in tree.children(node)}
        tests, otherwise = _TESTS_BY_KIND[column.kind](conditions)
        if column.kind == "nominal" and len(tests) > _MAX_LEVEL_TESTS:
            children = _child_by_code(tests, otherwise, len(column.levels))
            self.lookups.append(Lookup(position, children))
            position = len(self._positions) + len(self.lookups) - 1
            tests = [_equals(child, child) for child in conditions if child != otherwise]
        return position, tests, otherwise


def _tests_below(tree: Tree, node: int) -> int:
    """Roughly, the tests that the subtree of a node takes."""
    end = tree.subtree_end[node]
    return int(end - node + tree.level_start[end] - tree.level_start[node + 1])


def _equals(code: int, child: int) -> _Test:
    return _Test("BRANCH_EQ", code, False, child)


def _numeric_tests(conditions: dict[int, Interval]) -> tuple[list[_Test], int]:
    *others, last = conditions.items()
    tests = [
        _Test("BRANCH_LEQ", taken.high.value if taken.high else math.inf, taken.missing, child)
        for child, taken in others
    ]
    return tests, last[0]


def _ordinal_tests(conditions: dict[int, LevelSet]) -> tuple[list[_Test], int]:
    *others, last = conditions.items()
    tests = [_equals(UNSEEN_CODE, child) for child, taken in conditions.items() if taken.unseen]
    tests += [_equals(MISSING_CODE, child) for child, taken in conditions.items() if taken.missing]
    tests += [_Test("BRANCH_LEQ", taken.bits.bit_length() - 1, False, c) for c, taken in others]
    return tests, last[0]


def _nominal_tests(conditions: dict[int, LevelSet]) -> tuple[list[_Test], int]:
    otherwise = next(child for child, taken in conditions.items() if taken.unseen)
    tests = [
        _equals(code, child)
        for child, taken in conditions.items()
        if child != otherwise
        for code in taken.codes + [MISSING_CODE] * taken.missing or [_NO_CODE]
    ]
    return tests, otherwise


_TESTS_BY_KIND: dict[str, Callable[[Any], tuple[list[_Test], int]]] = {
    "numeric": _numeric_tests,
    "ordinal": _ordinal_tests,
    "nominal": _nominal_tests,
}


def _child_by_code(tests: list[_Test], otherwise: int, n_levels: int) -> np.ndarray:
    # The negative codes count from the end, in ONNX as in NumPy.
    children = np.full(n_levels - _NO_CODE, otherwise, dtype=np.int32)
    children[[int(test.value) for test in tests]] = [test.child for test in tests]
    return children
