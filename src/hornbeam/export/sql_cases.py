"""A tree as a CASE expression."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hornbeam.data.schema import Column
from hornbeam.data.values import decode
from hornbeam.export.engine_inputs import engine_input
from hornbeam.export.sql_dialects import Dialect
from hornbeam.model.conditions import Condition, Cut, Interval, branch_condition
from hornbeam.model.tree import Tree


class SqlColumn:
    """Formats the conditions on one column."""

    def __init__(self, column: Column, dialect: Dialect) -> None:
        self._column, self._dialect = column, dialect
        self.name = dialect.identifier(column.name)
        read_as = engine_input(column)
        self.form = read_as.form
        literals: dict[str, Callable[[Any], str]] = {"text": dialect.text, "integer": str}
        self._levels = [literals.get(self.form, dialect.number)(key) for key in read_as.keys]

    def test(self, condition: Condition) -> str:
        if isinstance(condition, Interval):
            bounds = {">": condition.low, "<=": condition.high}
            tests = [f"{self.name} {sign} {self._cut(cut)}" for sign, cut in bounds.items() if cut]
            anything = condition.present
        else:
            anything = condition.unseen
            codes = condition.other_codes if anything else condition.codes
            listed = ", ".join(self._levels[code] for code in codes)
            tests = [f"{self.name} {'NOT IN' if anything else 'IN'} ({listed})"] if codes else []
        if anything and not tests:
            tests = [f"{self.name} IS NOT NULL"]
        options = [" AND ".join(tests), f"{self.name} IS NULL" if condition.missing else ""]
        return " OR ".join(filter(None, options)) or "FALSE"

    def _cut(self, cut: Cut) -> str:
        number = self._dialect.number(cut.value)
        if self.form in ("number", "boolean"):
            return number
        return f"{number} /* {decode(self._column, cut.value)} */"


class TreeCases:
    """Writes a tree as CASE expressions, one for each set of values at its leaves.

    Engines limit how deep expressions nest. So the child of each split that would nest deepest
    goes on in the same CASE, after its siblings' WHENs. The nesting is then at most log2(leaves),
    whatever the depth of the tree.
    """

    def __init__(self, tree: Tree, columns: dict[int, SqlColumn], dialect: Dialect) -> None:
        self._tree = tree
        self._last: dict[int, int] = {}
        self._whens: dict[int, list[tuple[str, int]]] = {}
        nesting = [0] * tree.node_count
        for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
            children = tree.children(node)
            last = self._last[node] = max(reversed(children), key=nesting.__getitem__)
            children.remove(last)
            nesting[node] = max(nesting[last], *(nesting[child] + 1 for child in children))
            column = columns[int(tree.feature[node])]
            self._whens[node] = [(column.test(branch_condition(tree, c)), c) for c in children]
        if nesting[0] > dialect.max_nesting:
            raise ValueError(
                f"A tree of {tree.n_leaves:,} leaves needs {nesting[0]} nested CASE expressions, "
                f"beyond the limit of {dialect.max_nesting} in {dialect.name}. Prune it, or use "
                "another dialect."
            )

    def case(self, values: np.ndarray, literal: Callable[[Any], str], indent: str) -> str:
        """The expression that gives ``literal(values[leaf])``; `values` has an entry a node."""
        constants = self._constants(values)
        parts: list[str] = []
        pending: list[str | tuple[int, str]] = [(0, indent)]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                parts.append(item)
            elif (constant := constants[item[0]]) is not None:
                parts.append(literal(constant))
            else:
                pending.extend(reversed(self._one_case(*item, constants)))
        return "".join(parts)

    def _one_case(
        self, node: int, indent: str, constants: Sequence[Any]
    ) -> list[str | tuple[int, str]]:
        inner = indent + "  "
        items: list[str | tuple[int, str]] = ["CASE"]
        while constants[node] is None:
            for test, child in self._whens[node]:
                items += [f"\n{inner}WHEN {test} THEN ", (child, inner)]
            node = self._last[node]
        return [*items, f"\n{inner}ELSE ", (node, inner), f"\n{indent}END"]

    def _constants(self, values: np.ndarray) -> list[Any]:
        """For each node, the value that all the leaves below it share, or else None."""
        tree = self._tree
        at_leaves = values[tree.is_leaf]
        runs = np.concatenate([[0], np.cumsum(at_leaves[1:] != at_leaves[:-1])])
        leaves_before = np.concatenate([[0], np.cumsum(tree.is_leaf)])
        first, last = leaves_before[:-1], leaves_before[tree.subtree_end] - 1
        shared = at_leaves.astype(object)[first]
        shared[runs[first] != runs[last]] = None
        return shared.tolist()
