"""Light views of the nodes of a tree."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from hornbeam.data.schema import Column
from hornbeam.data.values import decode
from hornbeam.model.conditions import Cut, branch_condition, cut_above
from hornbeam.model.wording import Wording

if TYPE_CHECKING:
    from hornbeam.model.tree import Tree


class RunnerUp(NamedTuple):
    """A column that lost to the one chosen, and its adjusted p-value."""

    feature: str
    p_value: float
    log_p_value: float


@dataclass(frozen=True, slots=True, repr=False)
class Node:
    """One node of a `Tree`, in the user's own names, levels and dates.

    What does not apply to a node, or was not stored with a forest, is None.

    Attributes
    ----------
    tree : Tree
        The tree that it belongs to.
    id : int
        The node's number in preorder, as `apply` gives it.
    """

    tree: Tree
    id: int

    def __repr__(self) -> str:
        role = "leaf" if self.is_leaf else f"splits on {self.feature!r}"
        return f"<Node {self.id} ({self.condition or 'root'}): {role}, weight {self.weight:g}>"

    @property
    def depth(self) -> int:
        """0 at the root."""
        return int(self.tree.depth[self.id])

    @property
    def is_leaf(self) -> bool:
        """Whether the node has no children."""
        return bool(self.tree.is_leaf[self.id])

    @property
    def parent(self) -> Node | None:
        """None at the root."""
        return Node(self.tree, int(self.tree.parent[self.id])) if self.id else None

    @property
    def children(self) -> list[Node]:
        """From low values to high; empty at a leaf."""
        return [Node(self.tree, child) for child in self.tree.children(self.id)]

    @property
    def feature(self) -> str | None:
        """The name of the column that the node splits on."""
        return None if self.is_leaf else self._column.name

    @property
    def threshold(self) -> Any:
        """The highest number, date or ordinal level that goes to the first child.

        A node with several cuts gives a tuple of them. None at a leaf, at a nominal split, and
        where only missing values are split off.
        """
        cuts = self._cuts
        if cuts and self._column.unit == "boolean":
            return cuts[0].value
        return _one_or_all([self._in_users_terms(cut.value) for cut in cuts])

    @property
    def gap(self) -> Any:
        """The pair of training values on either side of `threshold`; several for several cuts."""
        gaps = [tuple(map(self._in_users_terms, cut.gap)) for cut in self._cuts if cut.gap]
        return _one_or_all(gaps)

    @property
    def condition(self) -> str | None:
        """What led training rows here from the parent, such as ``age <= 40 or missing``."""
        if not self.id:
            return None
        branch = branch_condition(self.tree, self.id, fallbacks=False)
        return Wording(self.tree.schema).condition(branch)

    @property
    def weight(self) -> float:
        """The total weight of the training rows; without weights, their number."""
        return float(self.tree.weight[self.id])

    @property
    def value(self) -> Any:
        """The prediction in regression, or else the probability of each class.

        With several outputs, an array with one entry for each.
        """
        value = self.tree.value[self.id]
        if self.tree.classes is None:
            return float(value[0, 0]) if len(value) == 1 else value[:, 0]
        return value[0] if len(value) == 1 else value

    @property
    def impurity(self) -> float | None:
        """The impurity of the training rows, by the tree's criterion."""
        return _known(self.tree.impurity[self.id])

    @property
    def gain(self) -> float | None:
        """The impurity less the weighted mean of the children's; 0 at a leaf."""
        return _known(self.tree.gain[self.id])

    @property
    def statistic(self) -> float | None:
        """The chi-square or F statistic of a CHAID split."""
        return self._detail("statistic")

    @property
    def df(self) -> float | tuple[float, float] | None:
        """The degrees of freedom of a CHAID split: one number, or the pair of an F test."""
        first, second = self._detail("df"), self._detail("df2")
        if first is None:
            return None
        return _count(first) if second is None else (_count(first), _count(second))

    @property
    def p_value(self) -> float | None:
        """The adjusted p-value of a CHAID split."""
        log_p_value = self.log_p_value
        return None if log_p_value is None else math.exp(min(log_p_value, 0.0))

    @property
    def log_p_value(self) -> float | None:
        """The natural logarithm of `p_value`, which stays finite where that underflows."""
        return self._detail("log_p_value")

    @property
    def runners_up(self) -> list[RunnerUp] | None:
        """The other columns that a CHAID split could have used, the most significant first."""
        if self.log_p_value is None:
            return None
        names, chosen = self.tree.schema.names, self.tree.feature[self.id]
        log_ps = self.tree.split_details["column_log_p"][self.id].tolist()
        others = [(p, i) for i, p in enumerate(log_ps) if i != chosen and not math.isnan(p)]
        return [RunnerUp(names[i], math.exp(min(p, 0.0)), min(p, 0.0)) for p, i in sorted(others)]

    @property
    def _column(self) -> Column:
        return self.tree.schema.columns[self.tree.feature[self.id]]

    @property
    def _cuts(self) -> list[Cut]:
        cuts = (cut_above(self.tree, child) for child in self.tree.children(self.id))
        return [cut for cut in cuts if cut]

    def _in_users_terms(self, number: float) -> Any:
        column = self._column
        return column.levels[math.floor(number)] if column.has_levels else decode(column, number)

    def _detail(self, name: str) -> float | None:
        details = self.tree.split_details
        return _known(details[name][self.id]) if name in details else None


def _known(number: float) -> float | None:
    return None if math.isnan(number) else float(number)


def _count(number: float) -> float:
    return int(number) if number.is_integer() else number


def _one_or_all(values: list[Any]) -> Any:
    return tuple(values) if len(values) > 1 else next(iter(values), None)


class Nodes(Sequence[Node]):
    """The nodes of a tree, made on demand."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def __len__(self) -> int:
        return self._tree.node_count

    def __getitem__(self, index: Any) -> Any:
        ids = range(len(self))[index]
        return (
            [Node(self._tree, i) for i in ids] if isinstance(ids, range) else Node(self._tree, ids)
        )
