"""Nodes while a tree grows, and their assembly into a `Tree`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hornbeam.chaid.merging import Grouping
from hornbeam.data.schema import Schema
from hornbeam.model.tree import NO_NODE, UNDEFINED, Tree


class Branch(NamedTuple):
    """What leads to a node, in the terms of `Tree`."""

    met_missing: bool = False
    upper: float = np.nan
    gap_low: float = np.nan
    gap_high: float = np.nan
    levels: tuple[int, ...] = ()


@dataclass(slots=True, eq=False)
class Draft:
    branch: Branch
    n_rows: int
    weight: float
    value: np.ndarray
    impurity: float
    feature: int = UNDEFINED
    details: dict[str, Any] = field(default_factory=dict)
    children: list[Draft] = field(default_factory=list)

    def record_split(self, feature: int, grouping: Grouping, column_log_p: np.ndarray) -> None:
        self.feature = feature
        self.details = {
            "statistic": grouping.statistic,
            "df": grouping.df,
            "df2": grouping.df2,
            "log_p_value": min(grouping.log_p, 0.0),
            "column_log_p": column_log_p,
        }


def assemble_tree(root: Draft, schema: Schema, classes: tuple[np.ndarray, ...] | None) -> Tree:
    nodes, parents = _preorder(root)
    heaviest, takers_of_missing = set(), set()
    details = {
        name: np.full(len(nodes), np.nan) for name in ("statistic", "df", "df2", "log_p_value")
    }
    details["column_log_p"] = np.full((len(nodes), len(schema.columns)), np.nan)
    for position, node in enumerate(nodes):
        if node.children:
            heavy = max(node.children, key=lambda child: child.weight)
            heaviest.add(heavy)
            takers_of_missing.add(next((c for c in node.children if c.branch.met_missing), heavy))
            for name, value in node.details.items():
                details[name][position] = value

    met_missing, upper, gap_low, gap_high, levels = zip(*(n.branch for n in nodes), strict=True)
    return Tree(
        schema,
        classes,
        parent=np.array(parents, dtype=np.int32),
        feature=np.array([node.feature for node in nodes], dtype=np.int32),
        upper=_floats(upper),
        gap_low=_floats(gap_low),
        gap_high=_floats(gap_high),
        level_start=np.cumsum([0, *map(len, levels)], dtype=np.int64),
        levels=np.array([level for branch in levels for level in branch], dtype=np.int32),
        takes_missing=np.array([node in takers_of_missing for node in nodes]),
        takes_unseen=np.array([node in heaviest for node in nodes]),
        met_missing=np.array(met_missing),
        weight=_floats(node.weight for node in nodes),
        n_node_samples=np.array([node.n_rows for node in nodes], dtype=np.int64),
        value=np.array([[node.value] for node in nodes]),
        impurity=_floats(node.impurity for node in nodes),
        split_details=details,
    )


def _preorder(root: Draft) -> tuple[list[Draft], list[int]]:
    """The nodes in preorder, and the position of the parent of each."""
    nodes: list[Draft] = []
    parents = []
    waiting = [(root, NO_NODE)]
    while waiting:
        node, parent = waiting.pop()
        waiting += [(child, len(nodes)) for child in reversed(node.children)]
        nodes.append(node)
        parents.append(parent)
    return nodes, parents


def _floats(values: Iterable[float]) -> np.ndarray:
    return np.fromiter(values, dtype=np.float64)
