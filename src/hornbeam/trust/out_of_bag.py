"""What a fitted forest's out-of-bag rows tell: whether it has enough trees, and what it uses."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import Bunch, check_random_state, check_scalar
from tqdm import trange

from hornbeam import _core
from hornbeam._arithmetic import divide
from hornbeam._threads import thread_count
from hornbeam.data.frames import make_frame
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.data.target import Target
from hornbeam.estimators.ensemble import Forest
from hornbeam.model.model import Model, as_model
from hornbeam.trust.measures import mean_of_known, row_errors
from hornbeam.trust.report import Report, column_lines, counted, error_name, largest_first

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class OutOfBagCurve(Report):
    """What `oob_curve` found.

    Attributes
    ----------
    n_trees : ndarray of shape (n_estimators,)
        1, 2, 3 and so on.
    error : ndarray of shape (n_estimators,)
        The misclassification rate or mean squared error of that many trees.
    n_rows : ndarray of shape (n_estimators,)
        The rows that it is measured on: those that any of these trees left out.
    """

    schema: Schema
    is_classification: bool
    n_trees: np.ndarray
    error: np.ndarray
    n_rows: np.ndarray

    @property
    def table(self) -> Any:
        """One row for each number of trees."""
        columns = {"n_trees": self.n_trees, "error": self.error, "n_rows": self.n_rows}
        return make_frame(self.schema, columns)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the error against the number of trees."""
        from hornbeam.plot.trust import plot_errors

        return plot_errors(self.n_trees, self.error, self._measure, ax)

    @property
    def _measure(self) -> str:
        return f"Out-of-bag {error_name(self.is_classification)}"

    def _summary_lines(self) -> list[str]:
        sizes = sorted(
            {max(1, len(self.error) // divisor) for divisor in (len(self.error), 4, 2, 1)}
        )
        width = len(counted(sizes[-1], "tree"))
        lines = (
            f"  {counted(size, 'tree'):<{width}}  {self.error[size - 1]:.4g}" for size in sizes
        )
        return [f"{self._measure}, on {counted(self.n_rows[-1], 'row')}:", *lines]


def oob_curve(forest: Any, X: Any, y: Any, *, verbose: int | bool = False) -> OutOfBagCurve:
    """The out-of-bag error of the first tree, the first two, and so on, from one fit.

    Parameters
    ----------
    forest : fitted forest
        It must draw bootstrap samples, but needs no `oob_score`.
    X, y : array, sparse matrix or data frame, and array-like
        The rows that it was fitted on, in the same order. Any others are an error.
    verbose : int or bool
        Show a progress bar.

    Returns
    -------
    OutOfBagCurve
        It prints as a summary, and has a `table` and a `plot()`.
    """
    bags = _Bags.read(forest, X, y)
    model, n_rows = bags.model, bags.table.n_rows
    n_classes = 1 if model.classes is None else max(map(len, model.classes))
    sums, counts = np.zeros((n_rows, model.n_outputs, n_classes)), np.zeros(n_rows)
    errors = np.full(n_rows, np.nan)
    curve, n_scored = np.empty(model.n_trees), np.empty(model.n_trees, dtype=np.int64)
    for index in trange(model.n_trees, desc="Scoring", unit="tree", disable=not verbose):
        bits = bags.in_bag[index : index + 1]
        predictions = model.select([index]).mean_values(bags.table, bags.n_threads, in_bag=bits)
        rows = _unset(bits[0], n_rows)
        sums[rows] += predictions[rows]
        counts[rows] += 1
        errors[rows] = row_errors(sums[rows] / counts[rows, None, None], bags.target.take(rows))
        curve[index], n_scored[index] = mean_of_known(errors), np.count_nonzero(counts)
    sizes = np.arange(1, model.n_trees + 1)
    return OutOfBagCurve(model.schema, model.classes is not None, sizes, curve, n_scored)


class PermutationImportance(Report, Bunch):
    """What `oob_permutation_importance` found: a Bunch, as from scikit-learn's function.

    Attributes
    ----------
    importances : ndarray of shape (n_features, n_repeats)
        The fall in out-of-bag accuracy or R² at each shuffle.
    importances_mean, importances_std : ndarray of shape (n_features,)
        Its mean and standard deviation over the shuffles.
    """

    # Slots keep these out of the Bunch's keys.
    __slots__ = ("_schema", "_score")

    def __init__(self, importances: np.ndarray, schema: Schema, score: str) -> None:
        super().__init__(
            importances_mean=importances.mean(axis=1),
            importances_std=importances.std(axis=1),
            importances=importances,
        )
        object.__setattr__(self, "_schema", schema)
        object.__setattr__(self, "_score", score)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.importances, self._schema, self._score)

    @property
    def table(self) -> Any:
        """One row a column, the most important first."""
        order = largest_first(self.importances_mean)
        columns = {
            "feature": np.array(self._schema.names, dtype=object)[order],
            "importance": self.importances_mean[order],
            "std": self.importances_std[order],
        }
        return make_frame(self._schema, columns)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the importances, with one standard deviation either way."""
        from hornbeam.plot.trust import plot_bars

        means, names = self.importances_mean, self._schema.names
        return plot_bars(
            names, largest_first(means), means, self._measure, ax, self.importances_std
        )

    @property
    def _measure(self) -> str:
        return f"Fall in out-of-bag {self._score} when a column is shuffled"

    def _summary_lines(self) -> list[str]:
        means, stds = self.importances_mean, self.importances_std
        lines = column_lines(
            self._schema.names, largest_first(means), lambda i: f"{means[i]: .4f} ± {stds[i]:.4f}"
        )
        return [f"{self._measure}:", *lines]


def oob_permutation_importance(
    forest: Any,
    X: Any,
    y: Any,
    random_state: Any = None,
    *,
    n_repeats: int = 5,
    verbose: int | bool = False,
) -> PermutationImportance:
    """How far the out-of-bag accuracy or R² falls when each column is shuffled.

    Each row is scored only by the trees that did not draw it. So no holdout is needed and, unlike
    in `feature_importances_`, a column earns nothing for noise that the trees have memorised.

    Parameters
    ----------
    forest : fitted forest
        It must draw bootstrap samples, but needs no `oob_score`. Its `n_jobs` sets the threads.
    X, y : array, sparse matrix or data frame, and array-like
        The rows that it was fitted on, in the same order. Any others are an error.
    random_state : int, RandomState or None
        Fixes the shuffles.
    n_repeats : int
        The number of shuffles of each column.
    verbose : int or bool
        Show a progress bar.

    Returns
    -------
    PermutationImportance
        A Bunch of `importances_mean`, `importances_std` and `importances`. It prints as a summary,
        and has a `table` and a `plot()`.
    """
    check_scalar(n_repeats, "n_repeats", Integral, min_val=1)
    bags, random = _Bags.read(forest, X, y), check_random_state(random_state)
    model, truth = bags.model, bags.target.values.astype(np.float64)
    scored = _unset(np.bitwise_and.reduce(bags.in_bag), bags.table.n_rows)
    # With errors in these units, the mean loss of a row is 1 - R².
    scales = divide(np.ones(model.n_outputs), truth[scored].std(axis=0) * model.n_outputs**0.5)

    rises = []
    for _ in trange(n_repeats, desc="Shuffling", unit="repeat", disable=not verbose):
        donors = np.arange(bags.table.n_rows)
        donors[bags.present] = random.permutation(bags.present)
        trees, own, lent = model._buffers(bags.table, bags.table.take(donors))
        rises.append(
            _core.shuffled_loss_rises(trees, own, lent, bags.in_bag, truth, scales, bags.n_threads)
        )
    score = "R²" if model.classes is None else "accuracy"
    return PermutationImportance(np.column_stack(rises) / len(scored), model.schema, score)


@dataclass(frozen=True)
class _Bags:
    """A forest with its training rows. Rows of weight zero are absent, so count as always drawn."""

    model: Model
    table: Table
    target: Target
    in_bag: np.ndarray
    present: np.ndarray
    n_threads: int

    @classmethod
    def read(cls, forest: Any, X: Any, y: Any) -> _Bags:
        if not isinstance(forest, Forest):
            raise TypeError(
                "Out-of-bag estimates need a Hornbeam forest estimator, which knows the rows that "
                f"each tree drew; got {type(forest).__name__}."
            )
        model = as_model(forest)
        table, target = forest._training_rows(X, y)
        records, in_bag = forest._draw_records(), forest._in_bag_bits()
        n_threads, ones = thread_count(forest.n_jobs), np.ones(table.n_rows)
        has_weight = [(ones if run["weights"] is None else run["weights"]) > 0 for run in records]
        absent = ~np.any(has_weight, axis=0)
        in_bag = in_bag | np.packbits(absent, bitorder="little")
        if not _unset(np.bitwise_and.reduce(in_bag), table.n_rows).size:
            raise ValueError("No row was ever out of bag: grow more trees, or on more rows.")
        return cls(model, table, target, in_bag, np.flatnonzero(~absent), n_threads)


def _unset(bits: np.ndarray, n_rows: int) -> np.ndarray:
    """The rows whose bit is 0."""
    return np.flatnonzero(np.unpackbits(~bits, count=n_rows, bitorder="little").view(bool))
