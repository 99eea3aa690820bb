"""Turning `class_weight` into a weight for each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam.data.target import Target
from hornbeam.model.wording import plain_labels


def weights_by_class(
    class_weight: Any, target: Target, weights: np.ndarray | None
) -> list[np.ndarray]:
    """For each output, the weight of each of its classes."""
    assert target.classes is not None
    if isinstance(class_weight, str):
        return [
            balanced_weights(np.bincount(codes, weights, len(labels)))
            for codes, labels in zip(target.values.T, target.classes, strict=True)
        ]
    given = [class_weight] if isinstance(class_weight, Mapping) else class_weight
    if len(given) != len(target.classes) or not all(isinstance(one, Mapping) for one in given):
        raise ValueError(
            "class_weight should be 'balanced', or a list with one dict for each of the "
            f"{len(target.classes)} outputs; got {class_weight!r}."
        )
    by_output = zip(given, target.classes, strict=True)
    return [_look_up(one, plain_labels(labels)) for one, labels in by_output]


def balanced_weights(totals: np.ndarray) -> np.ndarray:
    """The factors that make the classes with any weight weigh the same, and keep the sum."""
    share = totals.sum() / np.count_nonzero(totals)
    return np.divide(share, totals, out=np.zeros(len(totals)), where=totals > 0)


def weigh_rows(
    by_class: list[np.ndarray] | None, target: Target, weights: np.ndarray | None
) -> np.ndarray | None:
    """`weights` times the weight of each row's classes. A class that training lacked weighs 1."""
    if by_class is None:
        return weights
    product = np.ones(len(target.values)) if weights is None else weights.copy()
    for factors, codes in zip(by_class, target.values.T, strict=True):
        product *= np.append(factors, 1.0)[codes]
    if not product.any():
        raise ValueError("class_weight leaves every row with a weight of zero.")
    return product


def _look_up(given: Mapping[Any, float], labels: list[Any]) -> np.ndarray:
    absent = [label for label in labels if label not in given]
    # A rare class may be missing from one fold, so a spare key is only wrong beside a gap.
    if absent and len(labels) - len(absent) != len(given):
        raise ValueError(
            f"The classes, {absent}, are not in class_weight, whose keys are {list(given)}."
        )
    factors = np.array([given.get(label, 1.0) for label in labels], dtype=np.float64)
    if not np.all(np.isfinite(factors) & (factors >= 0)):
        raise ValueError(f"class_weight must be finite and not negative; got {given!r}.")
    return factors
