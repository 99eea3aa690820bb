"""What leads from a node to each child, and from the root to each leaf.

Rules, pictures and exports all format these conditions; none works out a branch for itself.
Bounds and levels are encoded, as in the tree. With `fallbacks` the conditions of siblings take
every possible value exactly once. Without, they leave out what the node never met in training,
which follows the heaviest child.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from hornbeam.model.tree import Tree


class Cut(NamedTuple):
    """A threshold, and the training values on either side of it where those are known."""

    value: float
    gap: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class Interval:
    """A condition on a numeric column: ``low < x <= high``, where None is no bound.

    If `present` is false no number meets it. If `missing` is true a missing value does.
    """

    feature: int
    low: Cut | None
    high: Cut | None
    present: bool
    missing: bool

    def __and__(self, other: Interval) -> Interval:
        low = max(filter(None, (self.low, other.low)), key=lambda cut: cut.value, default=None)
        high = min(filter(None, (self.high, other.high)), key=lambda cut: cut.value, default=None)
        missing = self.missing and other.missing
        if not (self.present and other.present) or (low and high and low.value >= high.value):
            return Interval(self.feature, None, None, False, missing)
        return Interval(self.feature, low, high, True, missing)


@dataclass(frozen=True, slots=True)
class LevelSet:
    """A condition on an ordinal or nominal column with `n_levels` levels.

    Bit i of `bits` is set if the level with code i meets it, which keeps merging cheap with tens
    of thousands of levels. `unseen` stands for every level that the column does not list.
    """

    feature: int
    n_levels: int
    bits: int
    unseen: bool
    missing: bool

    def __and__(self, other: LevelSet) -> LevelSet:
        unseen, missing = self.unseen and other.unseen, self.missing and other.missing
        return LevelSet(self.feature, self.n_levels, self.bits & other.bits, unseen, missing)

    @property
    def codes(self) -> list[int]:
        """The ascending codes of the levels that meet the condition."""
        return _codes_of(self.bits)

    @property
    def other_codes(self) -> list[int]:
        """The ascending codes of the levels that do not."""
        return _codes_of(_first_bits(self.n_levels) & ~self.bits)


Condition = Interval | LevelSet


def cut_above(tree: Tree, node: int) -> Cut | None:
    """The cut between `node` and its next sibling, if a threshold divides them."""
    value = float(tree.upper[node])
    if not value < math.inf:
        return None
    gap = float(tree.gap_low[node]), float(tree.gap_high[node])
    return Cut(value, gap if gap[0] < gap[1] else None)


def branch_condition(tree: Tree, node: int, *, fallbacks: bool = True) -> Condition:
    """The condition that leads to `node`, which is not the root, from its parent."""
    feature = int(tree.feature[tree.parent[node]])
    column = tree.schema.columns[feature]
    missing = bool(tree.takes_missing[node] and (fallbacks or tree.met_missing[node]))
    if column.kind == "numeric":
        return _interval(tree, node, feature, missing)
    n_levels = len(column.levels)
    if column.kind == "ordinal":
        bits = _ordinal_bits(_interval(tree, node, feature, missing), n_levels)
    else:
        bits = _nominal_bits(tree, node, n_levels, fallbacks)
    return LevelSet(feature, n_levels, bits, fallbacks and bool(tree.takes_unseen[node]), missing)


def leaf_conditions(
    tree: Tree, *, fallbacks: bool = True
) -> Iterator[tuple[int, tuple[Condition, ...]]]:
    """Each leaf in order, with one merged condition for each column that its path tests."""
    return (path for path in node_conditions(tree, fallbacks=fallbacks) if tree.is_leaf[path[0]])


def node_conditions(
    tree: Tree, *, fallbacks: bool = True
) -> Iterator[tuple[int, tuple[Condition, ...]]]:
    """The same for every node, in preorder."""
    pending: list[tuple[int, dict[int, Any]]] = [(0, {})]
    while pending:
        node, merged = pending.pop()
        if node:
            step = branch_condition(tree, node, fallbacks=fallbacks)
            earlier = merged.get(step.feature)
            merged = {**merged, step.feature: earlier & step if earlier else step}
        yield node, tuple(merged.values())
        if not tree.is_leaf[node]:
            pending.extend((child, merged) for child in reversed(tree.children(node)))


def _interval(tree: Tree, node: int, feature: int, missing: bool) -> Interval:
    if math.isnan(tree.upper[node]):
        return Interval(feature, None, None, False, missing)
    parent, low = int(tree.parent[node]), None
    if node > parent + 1:
        siblings = tree.children(parent)
        low = cut_above(tree, siblings[siblings.index(node) - 1])
    return Interval(feature, low, cut_above(tree, node), True, missing)


def _ordinal_bits(codes: Interval, n_levels: int) -> int:
    if not codes.present:
        return 0
    start = math.floor(codes.low.value) + 1 if codes.low else 0
    stop = math.floor(codes.high.value) + 1 if codes.high else n_levels
    return _first_bits(stop) & ~_first_bits(start)


def _nominal_bits(tree: Tree, node: int, n_levels: int, fallbacks: bool) -> int:
    listed = tree.branch_levels(node)
    taken = np.zeros(n_levels, dtype=bool)
    # A forest does not record which levels its heaviest children met.
    if tree.takes_unseen[node] and (fallbacks or not len(listed)):
        taken[:] = True
        for sibling in tree.children(int(tree.parent[node])):
            taken[tree.branch_levels(sibling)] = False
    taken[listed] = True
    return bits_of(taken)


def bits_of(taken: np.ndarray) -> int:
    """The `bits` of a `LevelSet`, from a mark for each level."""
    return int.from_bytes(np.packbits(taken, bitorder="little").tobytes(), "little")


def _first_bits(count: int) -> int:
    return (1 << count) - 1


def _codes_of(bits: int) -> list[int]:
    packed = np.frombuffer(bits.to_bytes(-(-bits.bit_length() // 8), "little"), dtype=np.uint8)
    return np.unpackbits(packed, bitorder="little").view(bool).nonzero()[0].tolist()
