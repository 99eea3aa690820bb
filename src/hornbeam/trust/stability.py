"""How much a tree depends on the rows that it happened to be given."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import stdtrit
from sklearn.utils import check_random_state, check_scalar
from tqdm import tqdm

from hornbeam._threads import thread_count
from hornbeam.data.encode import encode
from hornbeam.data.frames import make_frame
from hornbeam.data.schema import Schema
from hornbeam.data.target import Target
from hornbeam.data.values import decode
from hornbeam.estimators.base import SingleTree
from hornbeam.model.tree import Tree
from hornbeam.model.wording import exact_text, one_line
from hornbeam.trust.measures import RunningMoments, mean_of_known, row_errors
from hornbeam.trust.refits import CodedRows, bootstrap_fits, read_target
from hornbeam.trust.report import Report, column_lines, counted, error_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_QUANTILES = {"min": 0.0, "q05": 0.05, "median": 0.5, "q95": 0.95, "max": 1.0}
_NEGLIGIBLE_GAIN = 0.02  # of the error of one tree


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Report):
    """What `stability` found. Errors are misclassification rates or mean squared errors.

    Attributes
    ----------
    root_share, used_share : ndarray of shape (n_features,)
        The share of the trees that each column opens, and of those that use it at all.
    thresholds : dict of str to ndarray
        For each numeric or ordinal column, where its heaviest split in each tree cuts it: as
        numbers, microseconds or level codes. `table` has them in the column's own terms.
    disagreement : float
        How much the trees that did not draw a row differ on it: the chance that two of them give
        different classes, or the standard deviation of their predictions.
    row_disagreement : ndarray of shape (n_samples,)
        The same for each row; NaN for one that fewer than two trees left out.
    tree_error, bagged_error : float
        The out-of-bag error of one tree, and of the average of the trees.
    bagging_gain, bagging_gain_se : float
        The first less the second, and its standard error over the rows.
    """

    schema: Schema
    is_classification: bool
    n_resamples: int
    root_share: np.ndarray
    used_share: np.ndarray
    thresholds: dict[str, np.ndarray]
    disagreement: float
    row_disagreement: np.ndarray
    tree_error: float
    bagged_error: float
    bagging_gain: float
    bagging_gain_se: float

    @property
    def table(self) -> Any:
        """One row a column, with those that most often open the tree first."""
        order = self._order()
        ranges = [self._threshold_range(index) for index in order]
        columns = {
            "feature": np.array(self.schema.names, dtype=object)[order],
            "root_share": self.root_share[order],
            "used_share": self.used_share[order],
            **{f"threshold_{name}": [each.get(name) for each in ranges] for name in _QUANTILES},
        }
        return make_frame(self.schema, columns)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw how often each column opens the tree, and how often it is used."""
        from hornbeam.plot.trust import plot_shares

        shares = {"Used": self.used_share, "Opens the tree": self.root_share}
        return plot_shares(self.schema.names, self._order(), shares, ax)

    def _order(self) -> np.ndarray:
        return np.lexsort((-self.used_share, -self.root_share))

    def _threshold_range(self, index: int) -> dict[str, Any]:
        column = self.schema.columns[index]
        if column.name not in self.thresholds or column.unit == "boolean":
            return {}
        cuts = np.quantile(self.thresholds[column.name], [*_QUANTILES.values()], method="nearest")
        values = (
            column.levels[int(cut)] if column.has_levels else decode(column, cut) for cut in cuts
        )
        return dict(zip(_QUANTILES, values, strict=True))

    def _summary_lines(self) -> list[str]:
        order = self._order()
        used = order[self.used_share[order] > 0]
        n_rows = counted(len(self.row_disagreement), "row")
        if self.is_classification:
            spread = f"two trees give different classes {self.disagreement:.1%} of the time"
        else:
            spread = f"the predictions have a standard deviation of {self.disagreement:.3g}"
        return [
            f"Refitted on {self.n_resamples:,} bootstrap resamples of {n_rows}.",
            *(column_lines(self.schema.names, used, self._describe) or ["  No tree has a split."]),
            f"On a row that they did not see, {spread}.",
            f"Out-of-bag {error_name(self.is_classification)}: {self.tree_error:.3g} for one tree, "
            f"{self.bagged_error:.3g} for their average.",
            f"Bagging gains {self.bagging_gain:.3g} ± {self.bagging_gain_se:.2g}{self._verdict()}.",
        ]

    def _describe(self, index: int) -> str:
        text = f"opens {self.root_share[index]:4.0%}, used in {self.used_share[index]:4.0%}"
        if not (cuts := self._threshold_range(index)):
            return text
        low, median, high = _short_texts([cuts["min"], cuts["median"], cuts["max"]])
        where = f"at {low}" if low == high else f"from {low} to {high} (median {median})"
        return f"{text}, cut {where}"

    def _verdict(self) -> str:
        if self.bagging_gain <= _NEGLIGIBLE_GAIN * self.tree_error:
            return ": next to nothing"
        margin = stdtrit(len(self.row_disagreement) - 1, 0.975) * self.bagging_gain_se
        if not self.bagging_gain > margin:
            return ", which could be chance"
        return f", or {self.bagging_gain / self.tree_error:.0%} of the error"


def stability(
    estimator: Any,
    X: Any,
    y: Any,
    n_resamples: int = 100,
    random_state: Any = None,
    *,
    verbose: int | bool = False,
) -> Stability:
    """Refit a tree on bootstrap resamples, and report what changes.

    Parameters
    ----------
    estimator : decision tree or CHAID estimator
        The settings to refit with, pruning included. It need not be fitted, and is not changed.
    X, y : array, sparse matrix or data frame, and array-like
        The training rows, as `fit` takes them.
    n_resamples : int
        The number of refits.
    random_state : int, RandomState or None
        Fixes the resamples and the trees.
    verbose : int or bool
        Show a progress bar.

    Returns
    -------
    Stability
        It prints as a summary, and has a `table` and a `plot()`.
    """
    if not isinstance(estimator, SingleTree):
        raise TypeError(
            f"stability refits a single Hornbeam tree; got {type(estimator).__name__}. "
            "For a forest, see variance_decomposition and oob_curve."
        )
    check_scalar(n_resamples, "n_resamples", Integral, min_val=2)
    rows = CodedRows.read(estimator, X)
    target, source = read_target(estimator, y, rows.table.n_rows), rows.source()
    fits = bootstrap_fits(estimator, source, y, n_resamples, check_random_state(random_state))

    splits, predictions = _SplitTally(), _PredictionTally(target)
    for model, unseen in tqdm(fits, "Refitting", n_resamples, unit="tree", disable=not verbose):
        splits.add(model.trees[0])
        table = encode(model.schema, source).take(unseen)
        predictions.add(model.mean_values(table, thread_count(estimator.n_jobs)), unseen)
    return Stability(
        rows.schema,
        target.classes is not None,
        n_resamples,
        **splits.findings(rows.schema),
        **predictions.findings(),
    )


class _SplitTally:
    """Which columns the trees split, and where."""

    def __init__(self) -> None:
        self._roots: list[int] = []
        self._used: list[int] = []
        self._cuts: dict[int, list[float]] = defaultdict(list)

    def add(self, tree: Tree) -> None:
        self._roots.append(int(tree.feature[0]))
        splits = np.flatnonzero(~tree.is_leaf)
        splits = splits[np.argsort(-tree.weight[splits], kind="stable")]
        columns, heaviest = np.unique(tree.feature[splits], return_index=True)
        self._used += columns.tolist()
        cut = np.flatnonzero(np.isin(tree.parent, splits[heaviest]) & np.isfinite(tree.upper))
        for column, threshold in zip(tree.feature[tree.parent[cut]], tree.upper[cut], strict=True):
            self._cuts[int(column)].append(threshold)

    def findings(self, schema: Schema) -> dict[str, Any]:
        names, n_trees = schema.names, len(self._roots)
        roots = [root for root in self._roots if root >= 0]
        return {
            "root_share": np.bincount(roots, minlength=len(names)) / n_trees,
            "used_share": np.bincount(self._used, minlength=len(names)) / n_trees,
            "thresholds": {names[i]: np.array(cuts) for i, cuts in sorted(self._cuts.items())},
        }


class _PredictionTally:
    """What the trees predict for the rows that they did not draw."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._errors = np.zeros(len(target.values))
        self._predictions = RunningMoments(len(target.values), target)
        self._votes = RunningMoments(len(target.values), target)

    def add(self, predictions: np.ndarray, rows: np.ndarray) -> None:
        self._errors[rows] += row_errors(predictions, self._target.take(rows))
        self._predictions.add(predictions, rows)
        if self._target.classes is not None:
            votes = predictions.argmax(axis=2)[:, :, None] == np.arange(predictions.shape[2])
            self._votes.add(votes, rows)

    def findings(self) -> dict[str, Any]:
        scored = np.flatnonzero(self._predictions.counts)
        alone = self._errors[scored] / self._predictions.counts[scored]
        bagged = row_errors(self._predictions.means[scored], self._target.take(scored))
        gains = alone - bagged
        if self._target.classes is None:
            variances = self._predictions.variances
            by_row, overall = np.sqrt(variances), math.sqrt(mean_of_known(variances))
        else:
            # The variances of the votes add up to the chance that two of them differ.
            by_row, overall = self._votes.variances, mean_of_known(self._votes.variances)
        return {
            "disagreement": overall,
            "row_disagreement": by_row,
            "tree_error": mean_of_known(alone),
            "bagged_error": mean_of_known(bagged),
            "bagging_gain": mean_of_known(gains),
            "bagging_gain_se": (
                float(gains.std(ddof=1)) / math.sqrt(len(gains)) if len(gains) > 1 else math.nan
            ),
        }


def _short_texts(values: list[Any]) -> list[str]:
    """Numbers with just enough digits to tell them apart, and other values as they are."""
    if not all(isinstance(value, float) for value in values):
        return list(map(one_line, values))
    for digits in range(4, 18):
        rounded = [float(f"{value:.{digits}g}") for value in values]
        if len(set(rounded)) == len(set(values)):
            break
    return list(map(exact_text, rounded))
