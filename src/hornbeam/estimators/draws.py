"""How many rows the trees of a forest draw, and the record from which they can draw them again."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, TypedDict

import numpy as np

from hornbeam.data.target import Target
from hornbeam.estimators.fingerprint import fingerprint
from hornbeam.estimators.training_set import TrainingSet
from hornbeam.growth.options import Sampling
from hornbeam.growth.sampling import draw_counts, in_bag_bits


class DrawRecord(TypedDict):
    """How a run of trees drew its rows, in plain values. Warm starts can add further runs."""

    n_trees: int
    n_rows: int
    fingerprint: tuple[int, int]
    seed: int
    n_draws: int | None
    weights: np.ndarray | None
    groups: np.ndarray | None
    balanced_classes: np.ndarray | None


def read_groups(groups: Any, n_rows: int) -> np.ndarray:
    """A code from 0 for the group of each row."""
    labels = np.asarray(groups)
    if labels.shape != (n_rows,):
        raise ValueError(f"groups has shape {labels.shape}, but X has {n_rows} rows.")
    try:
        distinct, codes = np.unique(labels, return_inverse=True)
        complete = all(label is not None and label == label for label in distinct.tolist())
    except TypeError:
        complete = False
    if not complete:
        raise ValueError("groups must hold labels of one type, with none missing.")
    return codes.astype(np.int32)


def count_draws(
    max_samples: int | float | None, data: TrainingSet, groups: np.ndarray | None, balanced: bool
) -> int:
    """The number of rows, or of groups, that each tree draws."""
    if isinstance(max_samples, Integral):
        return int(max_samples)
    present = slice(None) if data.weights is None else data.weights > 0
    if balanced:
        # More would put every rare row in every sample, and leave none out of bag.
        classes = data.target.values[present, 0]
        if groups is not None:
            classes = np.unique(np.stack([classes, groups[present]]), axis=1)[0]
        sizes = np.bincount(classes)
        full = np.count_nonzero(sizes) * sizes[sizes > 0].min()
    elif groups is not None:
        full = len(np.unique(groups[present]))
    else:
        full = data.n_present_rows
    return max(1, int(full if max_samples is None else max_samples * full))


def record_draws(
    earlier: list[DrawRecord], data: TrainingSet, sampling: Sampling, n_trees: int, n_threads: int
) -> list[DrawRecord]:
    """The records of a forest, once `n_trees` more have been grown on `data`."""
    record = DrawRecord(
        n_trees=n_trees,
        n_rows=data.table.n_rows,
        fingerprint=fingerprint(data.schema, data.table, data.target, n_threads),
        seed=sampling.seed,
        n_draws=sampling.n_draws,
        weights=None if data.weights is None else data.weights.copy(),
        groups=sampling.groups,
        balanced_classes=data.target.values.copy() if sampling.balanced else None,
    )
    if earlier and _draw_alike(earlier[-1], record):
        record["n_trees"] += earlier[-1]["n_trees"]
        return [*earlier[:-1], record]
    return [*earlier, record]


def redraw_counts(records: list[DrawRecord]) -> Iterator[np.ndarray]:
    """For each tree, how often it drew each row."""
    for sampling, target, weights, trees in _replay(records):
        for tree in trees:
            yield draw_counts(sampling, target, weights, tree)


def redraw_bits(records: list[DrawRecord], n_threads: int) -> np.ndarray:
    """Whether each tree drew each row: little-endian bits, of shape (trees, ceil(rows / 8))."""
    if all(record["n_draws"] is None for record in records):
        raise ValueError("Out-of-bag estimates are only available with bootstrap=True.")
    return np.concatenate([in_bag_bits(*run, n_threads) for run in _replay(records)])


def _replay(
    records: list[DrawRecord],
) -> Iterator[tuple[Sampling, Target, np.ndarray | None, range]]:
    start = 0
    for record in records:
        codes = record["balanced_classes"]
        sampling = Sampling(record["seed"], record["n_draws"], record["groups"], codes is not None)
        if codes is None:
            target = Target(np.zeros((record["n_rows"], 1)))
        else:
            target = Target(codes, (np.arange(codes.max() + 1),))
        yield sampling, target, record["weights"], range(start, start + record["n_trees"])
        start += record["n_trees"]


def _draw_alike(first: Any, second: Any) -> bool:
    return all(np.array_equal(first[key], second[key]) for key in first if key != "n_trees")
