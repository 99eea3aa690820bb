"""Predicting and scoring each training row by the trees that did not draw it."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam.data.target import Target
from hornbeam.estimators.training_set import TrainingSet

Metric = Callable[[np.ndarray, np.ndarray], float]


def out_of_bag_attributes(
    means: np.ndarray, data: TrainingSet, metric: Metric | None
) -> dict[str, Any]:
    """A forest's `oob_` attributes, from means of shape (rows, outputs, classes or 1)."""
    scored = ~np.isnan(means[:, 0, 0])
    if data.weights is not None:
        scored &= data.weights > 0
    if scored.any():
        score = _score(means[scored], data.target.take(scored), metric)
    else:
        warnings.warn("No row was ever out of bag, so oob_score_ is NaN.", stacklevel=2)
        score = np.nan
    if data.target.classes is None:
        return {"oob_score_": score, "oob_prediction_": _drop_lone_output(means[:, :, 0])}
    by_class = _drop_lone_output(means.transpose(0, 2, 1))
    return {"oob_score_": score, "oob_decision_function_": by_class}


def _score(means: np.ndarray, target: Target, metric: Metric | None) -> float:
    from sklearn.metrics import r2_score  # Slow to import, and most fits do not need it.

    if target.classes is None:
        pair = _drop_lone_output(target.values), _drop_lone_output(means[:, :, 0])
        return (metric or r2_score)(*pair)
    predicted = means.argmax(axis=2)
    if metric is None:
        return float(np.mean((predicted == target.values).all(axis=1)))
    return metric(_labels(target.values, target.classes), _labels(predicted, target.classes))


def _labels(codes: np.ndarray, classes: tuple[np.ndarray, ...]) -> np.ndarray:
    by_output = [labels[column] for labels, column in zip(classes, codes.T, strict=True)]
    return _drop_lone_output(np.column_stack(by_output))


def _drop_lone_output(values: np.ndarray) -> np.ndarray:
    return values[..., 0] if values.shape[-1] == 1 else values
