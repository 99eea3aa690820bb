"""The leaves of a tree as a table of segments, best first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from hornbeam.data.frames import make_frame
from hornbeam.data.target import encode_holdout_target, read_weights
from hornbeam.explain.rules import rules
from hornbeam.model.model import as_model, as_tree
from hornbeam.model.tree import Tree
from hornbeam.model.wording import plain_label, plain_labels

_NOISE = 1e-12


@dataclass(frozen=True)
class _Moments:
    """The weight and rows in each segment, and the mean and variance of its target."""

    weight: np.ndarray
    rows: np.ndarray
    mean: np.ndarray
    variance: np.ndarray

    @property
    def size(self) -> np.ndarray:
        """Whole weights are copies of rows. Any others say nothing of how much data there is."""
        is_count = np.all((self.weight == np.round(self.weight)) & (self.weight < 2**53))
        return (self.weight if is_count else self.rows).astype(np.int64)


@dataclass(frozen=True)
class Segments:
    """The figures of the segments table. `label` is the class that is counted, if there is one.

    `measure` names the column that the others rest on: "rate", "mean" or "median".
    """

    label: Any
    measure: str
    columns: dict[str, np.ndarray]


def segments(
    m: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    output: int = 0,
    confidence: float = 0.95,
    gaps: bool = False,
    fallbacks: bool = True,
) -> Any:
    """Tabulate the leaves of a tree, from the highest rate or mean in training to the lowest.

    Holdout rows keep that order, so that their gains are those a user of the tree would get.

    Parameters
    ----------
    m : estimator, Model or Tree
        One fitted tree.
    X, y, sample_weight : optional
        Rows to measure the segments on. By default the figures are those of training, in which
        `class_weight` counts.
    pos_label : label, optional
        The class whose rate is given; the last of `classes_` by default.
    output : int, default=0
        Which target to describe, if there are several.
    confidence : float, default=0.95
        The level of the intervals: Wilson's for a rate, Student's for a mean.
    gaps, fallbacks : bool
        As in `rules`.

    Returns
    -------
    data frame
        One row a leaf, with `leaf`, `rule`, `size`, `share`, `class` and `rate` or else `mean`,
        `ci_low`, `ci_high`, `lift`, `cumulative_share` and `cumulative_gain`. What cannot be
        known, such as the rate of a segment that no row reached, is NaN. An `absolute_error` tree
        knows no training means, so without `X` it has `median`, on which lift and gain then rest.
    """
    figures = measure_segments(m, X, y, sample_weight, pos_label, output, confidence)
    conditions = {rule.leaf: rule.condition for rule in rules(m, gaps=gaps, fallbacks=fallbacks)}
    leaves = figures.columns["leaf"].tolist()
    table: dict[str, Any] = {"leaf": None, "rule": [conditions[leaf] for leaf in leaves]}
    for name, values in figures.columns.items():
        if name == "rate":
            labels = [figures.label] * len(leaves)
            table["class"] = np.array(labels) if isinstance(figures.label, np.generic) else labels
        table[name] = values
    return make_frame(as_tree(m).schema, table)


def measure_segments(
    m: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    pos_label: Any,
    output: int = 0,
    confidence: float = 0.95,
) -> Segments:
    """The figures of `segments`, without the rules and without a data frame library."""
    tree = as_tree(m)
    model = as_model(m)
    if (X is None) != (y is None) or (X is None and sample_weight is not None):
        raise ValueError("Pass both X and y to measure segments on new rows, or neither.")
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence!r}.")
    if output not in range(tree.value.shape[1]):
        raise ValueError(f"output must be from 0 to {tree.value.shape[1] - 1}, not {output!r}.")

    code = _class_code(tree, output, pos_label)
    leaves = np.flatnonzero(tree.is_leaf)
    leaves = leaves[np.lexsort((-tree.weight[leaves], -tree.value[leaves, output, code]))]
    if X is None:
        moments = _training_moments(tree, model.criterion, leaves, output, code)
    else:
        reached = model.apply(X).ravel()
        truth = encode_holdout_target(y, tree.classes, len(reached), tree.value.shape[1])
        target = truth.values[:, output]
        target = target if tree.classes is None else target == code
        weights = read_weights(sample_weight, len(reached))
        moments = _holdout_moments(tree, leaves, reached, target, weights)
    if tree.classes is None:
        has_medians = X is None and model.criterion == "absolute_error"
        label, measure = None, "median" if has_medians else "mean"
    else:
        label, measure = plain_label(tree.classes[output], code), "rate"
    return Segments(label, measure, _columns(leaves, moments, measure, confidence))


def _class_code(tree: Tree, output: int, pos_label: Any) -> int:
    if tree.classes is None:
        if pos_label is not None:
            raise ValueError("pos_label is for classification, and this is a regression tree.")
        return 0
    labels = plain_labels(tree.classes[output])
    if pos_label is not None and pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not one of the classes {labels}.")
    return len(labels) - 1 if pos_label is None else labels.index(pos_label)


def _training_moments(
    tree: Tree, criterion: str, leaves: np.ndarray, output: int, code: int
) -> _Moments:
    variance = _training_variances(tree, criterion)[leaves]
    mean = tree.value[leaves, output, code]
    return _Moments(tree.weight[leaves], tree.n_node_samples[leaves], mean, variance)


def _training_variances(tree: Tree, criterion: str) -> np.ndarray:
    """What each node's impurity says of the spread of one row, for the interval of its value."""
    if tree.value.shape[1:] == (1, 1):
        if criterion == "poisson":  # Quasi-Poisson: the mean deviance is the dispersion.
            return 2 * tree.impurity * tree.value[:, 0, 0]
        if criterion == "absolute_error":  # The median of a normal with this mean deviation.
            return np.square(np.pi / 2 * tree.impurity)
        if criterion or _impurity_is_variance(tree):
            return tree.impurity
    return np.full(tree.node_count, np.nan)


def _impurity_is_variance(tree: Tree) -> bool:
    """For a bare tree: a variance falls at a split by the variance of the children's means."""
    first = tree.children(0)
    shifts = tree.value[first, 0, 0] - tree.value[0, 0, 0]
    between = tree.weight[first] @ np.square(shifts) / tree.weight[0]
    return bool(between > 0 and np.isclose(between, tree.gain[0], rtol=1e-6, atol=0))


@np.errstate(invalid="ignore")
def _holdout_moments(
    tree: Tree,
    leaves: np.ndarray,
    reached: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray | None,
) -> _Moments:
    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(reached, values, tree.node_count)

    weights = np.ones(len(reached)) if weights is None else weights
    weight = total(weights)
    mean = total(weights * target) / weight
    variance = total(weights * (target - mean[reached]) ** 2) / weight
    return _Moments(weight[leaves], total(weights > 0)[leaves], mean[leaves], variance[leaves])


@np.errstate(divide="ignore", invalid="ignore")
def _columns(
    leaves: np.ndarray, moments: _Moments, measure: str, confidence: float
) -> dict[str, np.ndarray]:
    weight, mean = moments.weight, moments.mean
    totals = np.where(weight > 0, weight * mean, 0.0)
    reach, gain = weight.cumsum(), totals.cumsum()
    # A centred target sums to rounding noise, of which nothing has a share.
    whole_gain = gain[-1] if abs(gain[-1]) > _NOISE * np.abs(totals).sum() else np.nan
    interval = _wilson_interval if measure == "rate" else _student_interval
    low, high = interval(moments, (1 + confidence) / 2)
    return {
        "leaf": leaves,
        "size": moments.size,
        "share": weight / reach[-1],
        measure: mean,
        "ci_low": low,
        "ci_high": high,
        "lift": mean / (whole_gain / reach[-1]),
        "cumulative_share": reach / reach[-1],
        "cumulative_gain": gain / whole_gain,
    }


def _wilson_interval(moments: _Moments, quantile: float) -> tuple[np.ndarray, np.ndarray]:
    rate, pull = moments.mean, special.ndtri(quantile) ** 2 / moments.size
    centre = (rate + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - margin, 0, rate), np.clip(centre + margin, rate, 1)


def _student_interval(moments: _Moments, quantile: float) -> tuple[np.ndarray, np.ndarray]:
    df = moments.size - 1
    margin = special.stdtrit(df, quantile) * np.sqrt(moments.variance / df)
    return moments.mean - margin, moments.mean + margin
