"""scikit-learn's trees and forests as models."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import depth_first_order
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.validation import check_is_fitted

from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import to_level
from hornbeam.model.model import Model
from hornbeam.model.tree import NO_NODE, Tree

_TREES = (DecisionTreeClassifier, DecisionTreeRegressor)
_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)


def from_sklearn(est: Any) -> Model:
    """Convert a fitted scikit-learn tree, random forest or extra-trees model.

    Every row reaches the same leaves. scikit-learn rounds its input to float32 first, so each
    threshold becomes the largest float64 that it would send left. Nodes are numbered in preorder,
    as scikit-learn numbers them unless `max_leaf_nodes` was set.

    Parameters
    ----------
    est : fitted scikit-learn estimator

    Returns
    -------
    Model

    Raises
    ------
    TypeError
        For any other kind of estimator.
    ValueError
        If the estimator uses something that cannot be converted.
    """
    _check_convertible(est)
    named = hasattr(est, "feature_names_in_")
    positions = range(est.n_features_in_)
    names = est.feature_names_in_ if named else [f"x{i}" for i in positions]
    schema = Schema(tuple(Column(str(name)) for name in names), named)
    classes = None
    if is_classifier(est):
        outputs = [est.classes_] if est.n_outputs_ == 1 else est.classes_
        classes = tuple(map(_plain_labels, outputs))
    is_forest = isinstance(est, _FORESTS)
    members = est.estimators_ if is_forest else [est]
    trees = (_convert(member.tree_, schema, classes) for member in members)
    criterion = est.criterion
    # As in Hornbeam's own forests, inner nodes are kept only if the leaves do not imply them.
    if not is_forest or criterion == "absolute_error" or est.monotonic_cst is not None:
        return Model.from_trees(list(trees), criterion, is_ensemble=is_forest)
    packed = [Model.from_trees([tree], criterion).packed[0] for tree in trees]
    return Model(schema, classes, criterion, packed, is_ensemble=True)


def _check_convertible(estimator: Any) -> None:
    name = type(estimator).__name__
    base = next((kind for kind in _TREES + _FORESTS if isinstance(estimator, kind)), None)
    if base is None:
        raise TypeError(
            f"from_sklearn cannot convert a {name}. It takes scikit-learn's decision trees, "
            "random forests and extra-trees models."
        )
    if type(estimator).predict is not base.predict:
        raise TypeError(f"from_sklearn cannot convert a {name}, which has a predict of its own.")
    check_is_fitted(estimator)
    if np.any(getattr(estimator, "is_categorical_", None)):
        raise ValueError(f"from_sklearn cannot convert a {name} that has categorical_features.")
    if not isinstance(estimator.criterion, str):
        raise ValueError(f"from_sklearn cannot convert a {name} that has a criterion of its own.")


def _plain_labels(labels: np.ndarray) -> np.ndarray:
    return (
        np.array(list(map(to_level, labels)), object) if labels.dtype == object else labels.copy()
    )


def _convert(source: Any, schema: Schema, classes: tuple[np.ndarray, ...] | None) -> Tree:
    order = _preorder(source)
    n_nodes = len(order)
    new_id = np.argsort(order)
    splits = np.flatnonzero(source.children_left[order] >= 0)
    old_splits = order[splits]
    left, right = (
        new_id[source.children_left[old_splits]],
        new_id[source.children_right[old_splits]],
    )

    def by_branch(at_left: Any, at_right: Any, at_root: Any) -> np.ndarray:
        values = np.full(n_nodes, at_root)
        values[left], values[right] = at_left, at_right
        return values

    weight = source.weighted_n_node_samples[order]
    threshold = _last_sent_left(source.threshold[old_splits])
    only_missing_right = threshold == np.inf
    missing_left = source.missing_go_to_left[old_splits].astype(bool)
    heavier_left = weight[left] >= weight[right]
    takes_missing = by_branch(missing_left, ~missing_left, False)
    takes_unseen = by_branch(heavier_left, ~heavier_left, False)
    # scikit-learn does not record where it met missing values, so state all that would surprise.
    surprises = ~takes_unseen | by_branch(False, only_missing_right, False)
    return Tree(
        schema,
        classes,
        parent=by_branch(splits, splits, np.int32(NO_NODE)),
        feature=source.feature[order].astype(np.int32),
        upper=by_branch(threshold, np.where(only_missing_right, np.nan, np.inf), np.nan),
        gap_low=np.full(n_nodes, np.nan),
        gap_high=np.full(n_nodes, np.nan),
        level_start=np.zeros(n_nodes + 1, np.int64),
        levels=np.zeros(0, np.int32),
        takes_missing=takes_missing,
        takes_unseen=takes_unseen,
        met_missing=takes_missing & surprises,
        weight=weight,
        n_node_samples=source.n_node_samples[order].astype(np.int64),
        value=source.value[order],
        impurity=source.impurity[order],
    )


def _preorder(source: Any) -> np.ndarray:
    is_split = source.children_left >= 0
    children = np.stack([source.children_left, source.children_right], axis=1)[is_split].ravel()
    starts = np.concatenate([[0], 2 * is_split.cumsum()])
    edges = csr_array((np.ones(len(children)), children, starts), (source.node_count,) * 2)
    return depth_first_order(edges, 0, return_predecessors=False)


def _last_sent_left(thresholds: np.ndarray) -> np.ndarray:
    """The largest float64 whose nearest float32 is at most each threshold."""
    with np.errstate(over="ignore"):
        below = thresholds.astype(np.float32)
        below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
        halfway = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
    return np.where(halfway.astype(np.float32) == below, halfway, np.nextafter(halfway, -np.inf))
