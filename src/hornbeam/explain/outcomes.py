"""What the nodes of a tree predict, and the other facts shown beside that, as text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.model.model import as_tree
from hornbeam.model.tree import Tree
from hornbeam.model.wording import one_line, plain_label

_SIGNIFICANT_DIGITS = 4


def renamed_tree(m: Any, feature_names: Sequence[str] | None, class_names: Any) -> Tree:
    """The tree of `m`, with the names that the user wants to see."""
    tree = as_tree(m)
    if feature_names is not None:
        _check_length("feature_names", feature_names, len(tree.schema.columns), "columns")
        named = zip(tree.schema.columns, feature_names, strict=True)
        columns = tuple(replace(column, name=str(name)) for column, name in named)
        tree = replace(tree, schema=replace(tree.schema, columns=columns))
    if tree.classes is not None and class_names is not None and not isinstance(class_names, bool):
        _check_length("class_names", class_names, len(tree.classes[0]), "classes")
        tree = replace(tree, classes=(np.array(class_names, dtype=object), *tree.classes[1:]))
    return tree


def labelled(facts: list[str], label: str, node: int) -> list[str]:
    """Facts such as ``n = 40``, with their names at "all" nodes, only the "root", or "none"."""
    if label not in ("all", "root", "none"):
        raise ValueError(f"label must be 'all', 'root' or 'none', not {label!r}.")
    if label == "all" or (label == "root" and node == 0):
        return facts
    return [fact.rpartition(" = ")[2] for fact in facts]


class Outcomes:
    """The predictions of a tree's nodes.

    Without `decimals`, numbers get as many digits as it takes to tell the nodes apart.
    """

    def __init__(self, tree: Tree, decimals: int | None = None) -> None:
        self._tree = tree
        self._decimals = decimals
        self._spreads = np.ptp(tree.value[:, :, 0], axis=0).tolist()

    def prediction(self, node: int) -> Any:
        """What `predict` gives for the rows of a leaf; a tuple with several outputs."""
        value, classes = self._tree.value[node], self._tree.classes
        if classes is None:
            each = value[:, 0].tolist()
        else:
            each = [
                plain_label(labels, row.argmax())
                for labels, row in zip(classes, value, strict=True)
            ]
        return each[0] if len(each) == 1 else tuple(each)

    def headline(self, node: int) -> str:
        """For example ``good (83.2%)`` or ``6.5``."""
        value, classes = self._tree.value[node], self._tree.classes
        if classes is None:
            return ", ".join(self.number(row[0], output) for output, row in enumerate(value))
        return ", ".join(
            f"{one_line(labels[row.argmax()])} ({percent(row.max(), self._decimals)})"
            for labels, row in zip(classes, value, strict=True)
        )

    def number(self, value: float, output: int = 0) -> str:
        """A number on the scale of a regression target."""
        return number_text(value, self._decimals, self._spreads[output])

    def size(self, node: int) -> str:
        return f"n = {count_text(self._tree.weight[node])}"

    def share(self, node: int) -> str:
        return percent(self._tree.weight[node] / self._tree.weight[0], self._decimals)

    def class_weights(self, node: int) -> list[str]:
        """The weight of each class of the first output."""
        return [count_text(self._tree.weight[node] * share) for share in self._tree.value[node, 0]]

    def impurity(self, node: int) -> list[str]:
        impurity = self._tree.nodes[node].impurity
        return [] if impurity is None else [f"impurity = {number_text(impurity, self._decimals)}"]

    def test(self, node: int, *, typeset: bool = True) -> list[str]:
        """The statistic and the adjusted p-value of a CHAID split; empty at any other node."""
        if not self._tree.split_details:
            return []
        view = self._tree.nodes[node]
        statistic, df, log_p_value = view.statistic, view.df, view.log_p_value
        if statistic is None or df is None or log_p_value is None:
            return []
        if isinstance(df, tuple):
            name = f"F({df[0]:.0f}, {df[1]:.0f})"
        else:
            name = f"{'χ²' if typeset else 'chi2'}({df:.0f})"
        return [f"{name} = {number_text(statistic, self._decimals)}", _p_value_text(log_p_value)]


def number_text(value: float, decimals: int | None = None, spread: float = 0.0) -> str:
    """A rounded number, with more digits if it is one of several that lie within `spread`."""
    if decimals is not None:
        return f"{value:.{decimals}f}"
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    magnitude = math.floor(math.log10(abs(value)))
    digits = max(_SIGNIFICANT_DIGITS, magnitude + 1 if magnitude < 15 else 0)
    if 0 < spread < math.inf:
        digits = max(digits, magnitude - math.floor(math.log10(spread)) + 3)
    return f"{value:.{min(digits, 16)}g}"


def count_text(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 100 else number_text(weight)


def percent(share: float, decimals: int | None = None) -> str:
    """A share, where 0% and 100% mean none and all."""
    if decimals is not None:
        return f"{share:.{decimals}%}"
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.0005 else ">99.9%" if share >= 0.9995 else f"{share:.1%}"


def _p_value_text(log_p_value: float) -> str:
    if log_p_value == -math.inf:
        return "p = 0"
    if log_p_value > math.log(1e-4):
        return f"p = {math.exp(min(log_p_value, 0.0)):.2g}"
    exponent, fraction = divmod(log_p_value / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.1e}".split("e")
    return f"p = {mantissa}e{int(exponent) + int(carry)}"


def _check_length(parameter: str, names: Any, expected: int, things: str) -> None:
    if len(names) != expected:
        raise ValueError(f"{parameter} has {len(names)} names, but there are {expected} {things}.")
