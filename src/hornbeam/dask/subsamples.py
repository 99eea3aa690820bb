"""Bounded samples of a partitioned table, each drawn across all partitions.

A sample takes its share of every partition and, in classification, of every class within it. So
the order of the rows does not matter. The client sees only labels and counts.
"""

from dataclasses import dataclass
from typing import Any

import dask
import numpy as np
from distributed import Client

from hornbeam.dask.cluster import compute
from hornbeam.dask.partitions import join, take
from hornbeam.data.target import read_classes, read_weights

Rows = dict[str, Any]  # "X", "y" and perhaps "sample_weight" and "groups"
Classes = tuple[np.ndarray, ...] | None


@dataclass(frozen=True, slots=True)
class Census:
    """`counts` has one row a stratum and one column a partition; rows without weight are left out.

    The strata are the classes of the first output. In regression there is just one.
    """

    classes: Classes
    counts: np.ndarray
    strata: list[np.ndarray]  # those that occur in each partition


def take_census(partitions: list[Rows], has_classes: bool, client: Client | None) -> Census:
    tallies = compute(
        client, *(dask.delayed(_tally)(_without_table(rows), has_classes) for rows in partitions)
    )
    if has_classes:
        by_output = zip(*(labels for labels, _ in tallies), strict=True)
        classes = tuple(np.unique(np.concatenate(labels)) for labels in by_output)
        strata = [np.searchsorted(classes[0], labels[0]) for labels, _ in tallies]
    else:
        classes, strata = None, [np.array([0])] * len(tallies)
    counts = np.zeros((1 if classes is None else len(classes[0]), len(tallies)), np.int64)
    for index, (_, tally) in enumerate(tallies):
        counts[strata[index], index] = tally
    if not counts.any():
        raise ValueError("sample_weight is zero for every row: at least one weight must not be.")
    return Census(classes, counts, strata)


def draw_subsample(
    partitions: list[Rows], census: Census, max_rows: int, balanced: bool, seed: tuple[int, int]
) -> Any:
    """Lazy `Rows`, at most `max_rows` of them. With `balanced`, each class has an equal claim."""
    counts = census.counts
    offset = np.random.default_rng(seed).random()
    if counts.sum() <= max_rows:
        quotas = counts
    elif balanced:
        claim = max(1, max_rows // len(counts))
        quotas = np.stack([_share_out(row, claim, offset) for row in counts])
    else:
        quotas = _share_out(counts.ravel(), max_rows, offset).reshape(counts.shape)
    has_classes = census.classes is not None
    pieces = [
        dask.delayed(_draw)(rows, has_classes, quotas[census.strata[index], index], (*seed, index))
        for index, rows in enumerate(partitions)
        if quotas[:, index].any()
    ]
    return dask.delayed(_join_rows)(pieces)


def _share_out(counts: np.ndarray, total: int, offset: float) -> np.ndarray:
    """Whole shares of `total` in proportion to `counts`, and none above its count."""
    if counts.sum() <= total:
        return counts
    reached = np.floor(np.append(0, counts.cumsum()) / counts.sum() * total + offset)
    return np.minimum(np.diff(reached).astype(np.int64), counts)


def _without_table(rows: Rows) -> Rows:
    return {name: values for name, values in rows.items() if name != "X"}


def _strata(rows: Rows, has_classes: bool) -> tuple[Classes, np.ndarray]:
    """A partition's own classes, and the stratum of each row among them: -1 without weight."""
    n_rows = len(rows["y"])
    target = read_classes(rows["y"], n_rows) if has_classes else None
    strata = np.zeros(n_rows, np.int32) if target is None else target.values[:, 0]
    if "sample_weight" in rows:
        weights = rows["sample_weight"]
        has_weight = read_weights(weights, n_rows) != 0 if np.any(weights) else False
        strata = np.where(has_weight, strata, -1)
    return None if target is None else target.classes, strata


def _tally(rows: Rows, has_classes: bool) -> tuple[Classes, np.ndarray]:
    classes, strata = _strata(rows, has_classes)
    n_strata = 1 if classes is None else len(classes[0])
    return classes, np.bincount(strata[strata >= 0], minlength=n_strata)


def _draw(rows: Rows, has_classes: bool, quotas: np.ndarray, seed: tuple[int, ...]) -> Rows:
    _, strata = _strata(rows, has_classes)
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(strata >= 0))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    stratum = strata[by_stratum]
    place = np.arange(len(stratum)) - np.searchsorted(stratum, stratum)
    chosen = np.sort(by_stratum[place < quotas[stratum]])
    return {name: take(values, chosen) for name, values in rows.items()}


def _join_rows(pieces: list[Rows]) -> Rows:
    return {name: join([piece[name] for piece in pieces]) for name in pieces[0]}
