"""Dividing the ordinary values of one column, those neither missing nor special, by a tree."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from hornbeam.chaid.merging import count_table, merge_categories
from hornbeam.chaid.options import ChaidOptions
from hornbeam.chaid.predictors import make_predictor
from hornbeam.chaid.responses import ClassResponse, NumberResponse, Response
from hornbeam.chaid.significance import pearson_test
from hornbeam.data.schema import Column
from hornbeam.growth.options import GrowthOptions
from hornbeam.model.conditions import Condition, Cut, Interval, LevelSet, bits_of
from hornbeam.model.tree import Tree
from hornbeam.prepare.columns import Sample

NO_PART = -1
_ROUNDING = 1 - 1e-12  # A bin of exactly the least share is allowed.


@dataclass(frozen=True)
class Ranges:
    """Parts of a numeric column: each takes the values up to its cut, and the last the rest."""

    cuts: np.ndarray

    @property
    def n_parts(self) -> int:
        return len(self.cuts) + 1

    def locate(self, values: np.ndarray) -> np.ndarray:
        return self.cuts.searchsorted(values)

    def regrouped(self, new_part: np.ndarray) -> Self:
        return type(self)(self.cuts[np.diff(new_part) > 0])

    def conditions(self, feature: int) -> list[Condition]:
        cuts = [Cut(value, None) for value in self.cuts.tolist()]
        bounds = zip([None, *cuts], [*cuts, None], strict=True)
        return [Interval(feature, low, high, True, False) for low, high in bounds]


@dataclass(frozen=True)
class LevelGroups:
    """Parts of a column with levels. A level that training never met may have `NO_PART`."""

    part_of_level: np.ndarray

    @property
    def n_parts(self) -> int:
        return int(self.part_of_level.max(initial=0)) + 1

    def locate(self, codes: np.ndarray) -> np.ndarray:
        # A table of one row holds its codes as floats.
        return np.append(self.part_of_level, NO_PART).take(codes.astype(np.intp, copy=False))

    def regrouped(self, new_part: np.ndarray) -> Self:
        return type(self)(np.append(new_part, NO_PART)[self.part_of_level])

    def conditions(self, feature: int) -> list[Condition]:
        taken = self.part_of_level == np.arange(self.n_parts)[:, None]
        return [LevelSet(feature, len(row), bits_of(row), False, False) for row in taken]


Partition = Ranges | LevelGroups


def partition_at(column: Column, cuts: np.ndarray) -> Partition:
    """The parts between these encoded values of an ordered column; with none, one part."""
    if column.has_levels:
        return LevelGroups(cuts.searchsorted(np.arange(len(column.levels))))
    return Ranges(cuts)


def cart_partitions(
    sample: Sample, max_parts: int, min_weight: float, trends: tuple[int, ...]
) -> list[Partition]:
    """The leaves of a tree grown best first, for each trend of the prediction (0 is none)."""
    builder = sample.builder()
    options = (
        GrowthOptions(
            sample.criterion,
            max_leaf_nodes=min(max_parts, len(sample.values) + 1),
            min_weight_fraction_leaf=min_weight / sample.total_weight * _ROUNDING,
            monotonic=np.array([trend], dtype=np.int8) if trend else None,
        )
        for trend in trends
    )
    return [_leaves(builder.grow_tree(one, sample.weights)) for one in options]


def chaid_partition(sample: Sample, max_parts: int, min_weight: float) -> Partition:
    """The children of the root of a CHAID tree, if its split is significant."""
    values, classes = sample.target.values[:, 0], sample.target.classes
    response: Response = (
        NumberResponse.of(values, sample.weights)
        if classes is None
        else ClassResponse(values, sample.weights, len(classes[0]), pearson_test)
    )
    options = ChaidOptions(min_samples_leaf=min_weight)
    predictor = make_predictor(sample.column, sample.values, sample.weights, max_parts)
    table = count_table(predictor, np.arange(len(values)), response)
    (grouping,) = merge_categories([table], response, options)
    if grouping is None or grouping.log_p > math.log(options.alpha_split):
        return partition_at(sample.column, np.empty(0))
    parts = np.unique(grouping.labels, return_inverse=True)[1]
    if predictor.tops is not None:
        tops = predictor.tops[table.categories[:-1]]
        return partition_at(sample.column, tops[np.diff(parts) > 0])
    part_of_level = np.full(len(sample.column.levels), NO_PART)
    part_of_level[table.categories] = parts
    return LevelGroups(part_of_level)


def _leaves(tree: Tree) -> Partition:
    (column,) = tree.schema.columns
    if column.kind != "nominal" or tree.node_count == 1:
        return partition_at(column, np.sort(tree.upper[tree.upper < np.inf]))
    part_of_level = np.full(len(column.levels), NO_PART)
    for part, leaf in enumerate(np.flatnonzero(tree.is_leaf).tolist()):
        part_of_level[tree.branch_levels(leaf)] = part
    return LevelGroups(part_of_level)
