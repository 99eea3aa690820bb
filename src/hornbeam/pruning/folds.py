"""Which training rows are held out. Rows of no weight take no part, as if they were absent."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, check_cv

from hornbeam.pruning.losses import Rows

Split = tuple[np.ndarray, np.ndarray]  # The positions of the rows to grow on, and to judge on.


def make_folds(cv: Any, rows: Rows, groups: np.ndarray | None, seed: int) -> Iterator[Split]:
    """The folds of a splitter, or so many shuffled ones: stratified, or of whole groups."""
    present = np.flatnonzero(rows.weights)
    if not isinstance(cv, Integral):
        values = rows.target.values
        y = values[:, 0] if values.shape[1] == 1 else values
        everything = np.arange(len(y))
        for train, test in check_cv(cv).split(np.empty((len(y), 1)), y, groups):
            yield everything[train], everything[test]  # Masks become positions.
    elif groups is not None:
        n_groups = len(np.unique(groups[present]))
        splitter = GroupKFold(
            min(int(cv), max(n_groups, 2)), shuffle=True, random_state=seed % 2**32
        )
        for train, test in splitter.split(present, groups=groups[present]):
            yield present[train], present[test]
    else:
        # Dealing the rows out class by class needs no class to fill every fold.
        dealt = _shuffle_within_classes(rows, seed)[0]
        fold = np.arange(len(dealt)) % int(cv)
        for index in range(min(int(cv), len(dealt))):
            yield dealt[fold != index], np.sort(dealt[fold == index])


def hold_out(fraction: float, rows: Rows, groups: np.ndarray | None, seed: int) -> np.ndarray:
    """The positions of this share of the groups, or of each class but one row to grow on."""
    if groups is not None:
        present = np.flatnonzero(rows.weights)
        splitter = GroupShuffleSplit(1, test_size=fraction, random_state=seed % 2**32)
        return present[next(splitter.split(present, groups=groups[present]))[1]]

    dealt, sizes = _shuffle_within_classes(rows, seed)
    # Rounding the running total shares the remainders out among the classes.
    quota = np.diff(np.ceil(np.round(fraction * sizes.cumsum(), 6)), prepend=0)
    place = np.arange(len(dealt)) - np.repeat(sizes.cumsum() - sizes, sizes)
    held = place < np.repeat(np.minimum(quota, sizes - 1), sizes)
    if not held.any():
        raise ValueError(
            f"validation_fraction={fraction} holds out none of the n_samples={len(dealt)} rows, "
            "as every class keeps one to grow on. Raise it, or pass X_val and y_val."
        )
    return np.sort(dealt[held])


def _shuffle_within_classes(rows: Rows, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the rows by their first output's class, and the size of each class."""
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(rows.weights))
    if rows.target.classes is None:
        return shuffled, np.array([len(shuffled)])
    codes = rows.target.values[shuffled, 0]
    return shuffled[np.argsort(codes, kind="stable")], np.unique(codes, return_counts=True)[1]
