"""The bins of one column: finding them, placing values in them, and describing them."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import decode
from hornbeam.model.wording import Wording, exact_text, one_line
from hornbeam.prepare.columns import Sample, is_missing
from hornbeam.prepare.evidence import Events, Evidence
from hornbeam.prepare.partitions import (
    NO_PART,
    LevelGroups,
    Partition,
    cart_partitions,
    chaid_partition,
    partition_at,
)

# The tree offers at least this many parts, among whose boundaries the best are then kept.
_FEWEST_CANDIDATES = 20


@dataclass(frozen=True)
class BinRules:
    """`trends` are the directions of the rate or mean to choose among: -1, 1, or 0 for none."""

    method: str
    max_bins: int
    min_share: float
    trends: tuple[int, ...]
    specials: np.ndarray


@dataclass(frozen=True)
class Bins:
    """The parts of the ordinary values, then each special value, then missing values.

    Only those that held training rows are bins. `bin_of_slot` numbers them, and sends the others,
    and in its last entry unseen levels, to the heaviest ordinary bin.
    """

    column: Column
    partition: Partition
    specials: np.ndarray
    bin_of_slot: np.ndarray
    occupied: np.ndarray
    sums: np.ndarray

    def locate(self, values: np.ndarray) -> np.ndarray:
        """The bin of each encoded value."""
        slots = self.partition.locate(values)
        for slot, rows in enumerate(_set_apart(self.column, values, self.specials)):
            slots[rows] = self.partition.n_parts + slot
        return self.bin_of_slot.take(slots)

    def labels(self) -> np.ndarray:
        column, name = self.column, one_line(self.column.name)
        if column.kind == "ignored":
            return np.array([f"{name} is left out"], dtype=object)
        texts = list(map(Wording(Schema((column,))).condition, self.partition.conditions(0)))
        for special in self.specials.tolist():
            value = column.levels[int(special)] if column.has_levels else decode(column, special)
            texts.append(f"{name} = {exact_text(value)}")
        return np.array([*texts, f"{name} is missing"], dtype=object)[self.occupied]


def find_bins(sample: Sample, evidence: Evidence, rules: BinRules) -> Bins:
    column = sample.column
    apart = _set_apart(column, sample.values, rules.specials)
    ordinary = sample.where(~np.any(apart, axis=0))
    min_weight = rules.min_share * sample.total_weight
    partition, sums = max(
        (
            _coarsen(candidate, ordinary, evidence, trend, rules.max_bins)
            for trend, candidate in _candidates(ordinary, evidence, min_weight, rules)
        ),
        key=lambda found: evidence.merit(found[1]).sum(),
    )
    if isinstance(partition, LevelGroups):
        # What was never met, or is special, must not show in the label of an ordinary bin.
        listed = ~np.isin(np.arange(len(column.levels)), rules.specials)
        if column.kind == "nominal":
            listed &= np.bincount(ordinary.values, minlength=len(listed)) > 0
        partition = LevelGroups(np.where(listed, partition.part_of_level, NO_PART))

    groups = [sample.where(rows) for rows in apart]
    sums = np.hstack([sums, *(evidence.tally(g, np.zeros(len(g.values), int), 1) for g in groups)])
    weight = evidence.weight(sums)
    occupied, bins = weight > 0, (weight > 0).cumsum() - 1
    heaviest = bins[weight[: partition.n_parts if len(ordinary.values) else None].argmax()]
    bin_of_slot = np.append(np.where(occupied, bins, heaviest), heaviest)
    return Bins(column, partition, rules.specials, bin_of_slot, occupied, sums[:, occupied])


def _set_apart(column: Column, values: np.ndarray, specials: np.ndarray) -> list[np.ndarray]:
    """Marks the rows of each special value, and then those that are missing."""
    # In a column of float32, 0.1 can only mean the nearest float32.
    sought = specials.astype(values.dtype) if values.dtype == np.float32 else specials
    return [*(values == special for special in sought), is_missing(column, values)]


def _candidates(
    sample: Sample, evidence: Evidence, min_weight: float, rules: BinRules
) -> list[tuple[int, Partition]]:
    """A fine partition for each trend."""
    if not len(sample.values) or 2 * min_weight > sample.total_weight:
        return [(0, partition_at(sample.column, np.empty(0)))]
    n_parts = max(rules.max_bins, _FEWEST_CANDIDATES)
    if rules.method == "chaid":
        partition = chaid_partition(sample, n_parts, min_weight)
        return [(trend, partition) for trend in rules.trends]
    # The builder's trend is that of the second class.
    sign = -1 if isinstance(evidence, Events) and evidence.event == 0 else 1
    trends = tuple(sign * trend for trend in rules.trends)
    return list(
        zip(rules.trends, cart_partitions(sample, n_parts, min_weight, trends), strict=True)
    )


def _coarsen(
    partition: Partition, sample: Sample, evidence: Evidence, trend: int, max_bins: int
) -> tuple[Partition, np.ndarray]:
    """Join neighbouring parts until they follow the trend and are few enough; and their sums."""
    sums = evidence.tally(sample, partition.locate(sample.values), partition.n_parts)
    if partition.n_parts == 1:
        return partition, sums
    if sample.column.kind == "nominal":
        order = evidence.mean(sums).argsort(kind="stable")
        partition, sums = partition.regrouped(order.argsort()), sums[:, order]
    elif trend:
        rising = isotonic_regression(trend * evidence.mean(sums), weights=evidence.weight(sums))
        partition, sums = _join_runs(partition, sums, rising.blocks[:-1])
    if partition.n_parts > max_bins:
        partition, sums = _join_runs(partition, sums, _best_runs(sums, evidence, max_bins))
    return partition, sums


def _join_runs(
    partition: Partition, sums: np.ndarray, starts: np.ndarray
) -> tuple[Partition, np.ndarray]:
    new_part = starts.searchsorted(np.arange(partition.n_parts), side="right") - 1
    return partition.regrouped(new_part), np.add.reduceat(sums, starts, axis=1)


def _best_runs(sums: np.ndarray, evidence: Evidence, n_runs: int) -> np.ndarray:
    """The starts of the runs of parts that have the greatest merit, by dynamic programming."""
    n_parts = sums.shape[1]
    merit = np.full((n_parts + 1, n_parts + 1), -np.inf)  # of the run from a start up to a stop
    for start in range(n_parts):
        merit[start, start + 1 :] = evidence.merit(sums[:, start:].cumsum(axis=1))
    best, last_starts = merit[0], []
    for _ in range(n_runs - 1):
        totals = best[:, None] + merit
        last_starts.append(totals.argmax(axis=0))
        best = totals.max(axis=0)
    edges = [n_parts]
    for last_start in reversed(last_starts):
        edges.append(last_start[edges[-1]])
    return np.array([0, *edges[:0:-1]])
