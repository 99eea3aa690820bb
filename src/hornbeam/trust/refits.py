"""Fitting copies of an estimator to other rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from hornbeam.data.sources import open_table
from hornbeam.data.target import Target, read_classes, read_numbers
from hornbeam.model.model import Model


def read_target(estimator: Any, X: Any, y: Any) -> Target:
    return (read_classes if is_classifier(estimator) else read_numbers)(y, open_table(X).n_rows)


def reseeded(estimator: Any, random: np.random.RandomState, **parameters: Any) -> Any:
    """An unfitted copy with a random stream of its own."""
    if "random_state" in estimator.get_params():
        parameters["random_state"] = random.randint(np.iinfo(np.int32).max)
    return clone(estimator).set_params(**parameters)


def bootstrap_fits(
    tree: Any, X: Any, y: Any, n_resamples: int, random: np.random.RandomState
) -> Iterator[tuple[Model, np.ndarray]]:
    """The model of `tree` on each resample, and the rows that the resample left out.

    A resample is given as weights. Copies of a row would fall on both sides of the folds by which
    a tree prunes itself, and it would then grow too large.
    """
    n_rows = open_table(X).n_rows
    for _ in range(n_resamples):
        counts = np.bincount(random.randint(n_rows, size=n_rows), minlength=n_rows)
        fitted = reseeded(tree, random).fit(X, y, sample_weight=counts)
        yield fitted.model_, np.flatnonzero(counts == 0)
