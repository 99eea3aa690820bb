"""How much of a tree's variance averaging removes, and how much it cannot."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state, check_scalar
from tqdm import tqdm

from hornbeam._rows import take_rows
from hornbeam._threads import thread_count
from hornbeam.data.encode import encode
from hornbeam.data.frames import make_frame
from hornbeam.data.schema import Schema
from hornbeam.data.target import Target
from hornbeam.estimators.base import SingleTree
from hornbeam.estimators.class_weights import weights_by_class
from hornbeam.estimators.ensemble import Forest
from hornbeam.model.model import Model
from hornbeam.model.wording import plain_labels
from hornbeam.trust.measures import RunningMoments, mean_of_known, row_errors
from hornbeam.trust.refits import CodedRows, bootstrap_fits, read_target, reseeded
from hornbeam.trust.report import Report, counted, error_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 2000
_NEAR_THE_FLOOR = 0.05
_SMALLEST_RHO_RESOLVED = 0.005
_TABLE_SIZES = np.array([1, 2, 5, 10, 20, 50, 100, 200, 500, 1000])


def ensemble_variance(rho: Any, n_trees: Any, tree_variance: Any = 1) -> Any:
    """The variance of an average of trees: ``rho * s2 + (1 - rho) * s2 / n_trees``.

    Parameters
    ----------
    rho : float or array-like
        The correlation of two trees' predictions at a fixed point, over training sets: 0 to 1.
    n_trees : int or array-like
        The number of trees; infinity gives the floor.
    tree_variance : float or array-like
        ``s2``, the variance of one tree's prediction.

    Returns
    -------
    float, or an array if any argument is one

    Examples
    --------
    >>> import hornbeam as hb
    >>> round(hb.ensemble_variance(0.2, 100), 4)
    0.208
    """
    rho = _within(rho, "rho", 0, 1)
    n_trees = _within(n_trees, "n_trees", 1, math.inf)
    variance = _within(tree_variance, "tree_variance", 0, math.inf) * (rho + (1 - rho) / n_trees)
    return variance if variance.ndim else float(variance)


@dataclass(frozen=True, eq=False, repr=False)
class VarianceDecomposition(Report):
    """What `variance_decomposition` found, for training sets of `n_training_rows` rows.

    Variances are averaged over the rows of `X` as points to predict. For classes they are half the
    sum over the probabilities, which with two classes is the variance of either.

    Attributes
    ----------
    rho : float
        The correlation of two trees' predictions at a fixed point, over training sets.
    tree_variance : float
        The variance of one tree's prediction.
    tree_error : float
        One tree's misclassification rate or mean squared error on rows of other parts.
    n_training_rows : int
        The size of a part.
    """

    schema: Schema
    is_classification: bool
    rho: float
    tree_variance: float
    tree_error: float
    n_training_rows: int

    @property
    def floor(self) -> float:
        """The variance that no number of trees removes: ``rho * tree_variance``."""
        return self.rho * self.tree_variance

    @property
    def enough_trees(self) -> int:
        """The fewest trees that come within 5% of the floor, taking rho as 0.005 or more."""
        rho = max(self.rho, _SMALLEST_RHO_RESOLVED)
        return max(1, math.ceil((1 - rho) / (rho * _NEAR_THE_FLOOR)))

    def variance(self, n_trees: Any) -> Any:
        """The variance of the average of this many trees: a number or an array."""
        return ensemble_variance(self.rho, n_trees, self.tree_variance)

    @property
    def table(self) -> Any:
        """The variance for 1 to 1,000 trees."""
        columns = {
            "n_trees": _TABLE_SIZES,
            "variance": self.variance(_TABLE_SIZES),
            "share_of_tree_variance": ensemble_variance(self.rho, _TABLE_SIZES),
        }
        return make_frame(self.schema, columns)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the variance against the number of trees."""
        from hornbeam.plot.trust import plot_variance

        return plot_variance(self.variance, self.enough_trees, ax)

    def _summary_lines(self) -> list[str]:
        return [
            f"Over training sets of {counted(self.n_training_rows, 'row')}, one tree has a "
            f"variance of {self.tree_variance:.3g} and a {error_name(self.is_classification)} of "
            f"{self.tree_error:.3g}.",
            f"Two trees have a correlation rho of {self.rho:.3g}, so averaging can lower the "
            f"variance to a floor of {self.floor:.3g}.",
            f"With {counted(self.enough_trees, 'tree')} it is "
            f"{self.variance(self.enough_trees):.3g}, and more gain little.",
        ]


def variance_decomposition(
    estimator: Any,
    X: Any,
    y: Any,
    random_state: Any = None,
    *,
    n_parts: int = 4,
    n_repeats: int = 4,
    n_trees: int = 32,
    verbose: int | bool = False,
) -> VarianceDecomposition:
    """Split the variance of a tree into what averaging removes and the floor that it leaves.

    The rows are dealt into disjoint parts, which stand in for fresh training sets. Trees are grown
    on each part and predict rows of the others. This assumes that the rows are independent, and the
    result describes training sets of the size of one part.

    Parameters
    ----------
    estimator : forest, decision tree or CHAID estimator
        The settings to refit with. A single tree is bagged. It need not be fitted, and is not
        changed.
    X, y : array, sparse matrix or data frame, and array-like
        The training rows, as `fit` takes them.
    random_state : int, RandomState or None
        Fixes the parts and the trees.
    n_parts : int
        The number of parts: at least 3, so that each row is predicted from two.
    n_repeats : int
        How many times the rows are dealt. More give a steadier estimate.
    n_trees : int
        The trees grown on each part. More give a steadier estimate.
    verbose : int or bool
        Show a progress bar.

    Returns
    -------
    VarianceDecomposition
        It prints as a summary, and has a `table` and a `plot()`.
    """
    if not isinstance(estimator, Forest | SingleTree):
        raise TypeError(f"Expected a Hornbeam forest or tree; got {type(estimator).__name__}.")
    check_scalar(n_parts, "n_parts", Integral, min_val=3)
    check_scalar(n_repeats, "n_repeats", Integral, min_val=1)
    check_scalar(n_trees, "n_trees", Integral, min_val=2)
    rows = CodedRows.read(estimator, X)
    n_rows = rows.table.n_rows
    target = read_target(estimator, y, n_rows)
    if n_rows < 2 * n_parts:
        raise ValueError(f"{n_parts} parts need at least {2 * n_parts} rows, but X has {n_rows}.")

    experiment = _Experiment(
        _weigh_every_class(estimator, target), rows, y, target, n_trees, random_state
    )
    repeats = tqdm(range(n_repeats), "Refitting", unit="deal", disable=not verbose)
    within, between, error = np.mean([experiment.deal(n_parts) for _ in repeats], axis=0)
    # The mean of a part's trees still holds a share of their own scatter.
    floor = max(between - within / n_trees, 0.0)
    total = float(floor + within)
    return VarianceDecomposition(
        rows.schema,
        target.classes is not None,
        rho=float(floor) / total if total else 1.0,
        tree_variance=total if target.classes is None else total / 2,
        tree_error=float(error),
        n_training_rows=n_rows // n_parts,
    )


class _Experiment:
    """A one-way analysis of variance at each point: the parts are groups, the trees replicates."""

    def __init__(
        self, estimator: Any, X: CodedRows, y: Any, target: Target, n_trees: int, random_state: Any
    ) -> None:
        self._estimator, self._X, self._y, self._target = estimator, X, y, target
        self._n_trees, self._random = n_trees, check_random_state(random_state)

    def deal(self, n_parts: int) -> tuple[float, float, float]:
        """The variance of the trees within a part, that of the parts' means, and a tree's error."""
        rows = self._random.permutation(len(self._target.values))
        points = rows[:_MOST_POINTS]
        across_parts = RunningMoments(len(points), self._target)
        scatters, errors = [], []
        for part in range(n_parts):
            outside = np.flatnonzero(np.arange(len(points)) % n_parts != part)
            truth = self._target.take(points[outside])
            across_trees = RunningMoments(len(outside), self._target)
            for predictions in self._predictions(np.sort(rows[part::n_parts]), points[outside]):
                across_trees.add(predictions)
                errors.append(row_errors(predictions, truth).mean())
            across_parts.add(across_trees.means, outside)
            scatters.append(across_trees.variances.mean())
        return np.mean(scatters), mean_of_known(across_parts.variances), np.mean(errors)

    def _predictions(self, rows: np.ndarray, points: np.ndarray) -> Iterator[np.ndarray]:
        """What each tree grown on `rows` predicts for `points`."""
        X, y = self._X.source(rows), take_rows(self._y, rows)
        at, n_threads = self._X.source(points), thread_count(self._estimator.n_jobs)
        for model in self._models(X, y):
            table = encode(model.schema, at)
            for index in range(model.n_trees):
                predictions = model.tree_model(index).mean_values(table, n_threads)
                yield self._with_all_classes(predictions, model)

    def _models(self, X: Any, y: Any) -> Iterator[Model]:
        if isinstance(self._estimator, Forest):
            settings = {"n_estimators": self._n_trees, "oob_score": False, "verbose": 0}
            yield reseeded(self._estimator, self._random, **settings).fit(X, y).model_
        else:
            for model, _ in bootstrap_fits(self._estimator, X, y, self._n_trees, self._random):
                yield model

    def _with_all_classes(self, predictions: np.ndarray, model: Model) -> np.ndarray:
        """Give a chance of zero to the classes that a part lacks."""
        classes = self._target.classes
        if classes is None or model.classes is None:
            return predictions
        widened = np.zeros((*predictions.shape[:2], max(map(len, classes))))
        for output, (labels, met) in enumerate(zip(classes, model.classes, strict=True)):
            widened[:, output, np.searchsorted(labels, met)] = predictions[:, output, : len(met)]
        return widened


def _weigh_every_class(estimator: Any, target: Target) -> Any:
    """A `class_weight` that lists only a rare class would be refused on a part that lacks it."""
    if (
        target.classes is None
        or not estimator.class_weight
        or isinstance(estimator.class_weight, str)
    ):
        return estimator
    weights = weights_by_class(estimator.class_weight, target, None)
    by_output = zip(target.classes, weights, strict=True)
    complete = [dict(zip(plain_labels(labels), each, strict=True)) for labels, each in by_output]
    return clone(estimator).set_params(class_weight=complete)


def _within(values: Any, name: str, least: float, most: float) -> np.ndarray:
    numbers = np.asarray(values, dtype=np.float64)
    if (wrong := numbers[~((numbers >= least) & (numbers <= most))]).size:
        raise ValueError(f"{name} must be from {least} to {most}; got {wrong[0]:g}.")
    return numbers
