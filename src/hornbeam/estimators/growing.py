"""The parameters by which trees and forests grow, and their translation for the builder."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Hidden, Interval, RealNotInt, StrOptions

from hornbeam.estimators.base import Classifier, ModelEstimator, Regressor
from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.training_set import TrainingSet
from hornbeam.growth.options import GrowthOptions

MaxFeatures = int | float | str | None

_CRITERION_ALIASES: dict[str, Any] = {"log_loss": "entropy", "friedman_mse": "squared_error"}
_COLUMN_RULES = {"sqrt": math.sqrt, "log2": math.log2, "third": lambda n: math.ceil(n / 3)}


@estimator
class Growing(ModelEstimator):
    """An estimator whose trees the builder grows.

    Parameters
    ----------
    max_depth : int or None
        The most splits on a path from the root.
    min_samples_split : int or float
        The fewest rows that a node needs to be split: a count, or a share of all rows.
    min_samples_leaf : int or float
        The fewest rows in a leaf: a count, or a share of all rows.
    min_weight_fraction_leaf : float
        The least share of the total weight in a leaf.
    max_features : int, float, {"sqrt", "log2", "third"} or None
        How many columns, drawn at random, compete at a node: a count, a share of the columns, a
        function of their number ("third" rounds up), or all of them.
    max_leaf_nodes : int or None
        Grow best first, up to this many leaves.
    min_impurity_decrease : float
        The least gain of a split, times its node's share of the total weight.
    ccp_alpha : float
        The price of a leaf in cost-complexity pruning, in units of impurity.
    monotonic_cst : array-like of {-1, 0, 1}, dict or None
        For each column, or by column name, whether the prediction must fall (-1) or rise (1) with
        it. With two classes, that is the probability of the second.
    random_state : int, RandomState or None
        Fixes every random choice, whatever the number of threads.

    Attributes
    ----------
    max_features_ : int
        How many columns competed at a node.
    """

    criterion: str = ""
    max_depth: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: MaxFeatures = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    monotonic_cst: Any = None
    random_state: int | np.random.RandomState | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "max_depth": [Interval(Integral, 1, None, closed="left"), None],
        "min_samples_split": [
            Interval(Integral, 2, None, closed="left"),
            Interval(RealNotInt, 0.0, 1.0, closed="right"),
        ],
        "min_samples_leaf": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0.0, 1.0, closed="neither"),
        ],
        "min_weight_fraction_leaf": [Interval(Real, 0.0, 0.5, closed="both")],
        "max_features": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0.0, 1.0, closed="right"),
            StrOptions(set(_COLUMN_RULES)),
            None,
        ],
        "max_leaf_nodes": [Interval(Integral, 2, None, closed="left"), None],
        "min_impurity_decrease": [Interval(Real, 0.0, None, closed="left")],
        "ccp_alpha": [Interval(Real, 0.0, None, closed="left")],
        "monotonic_cst": ["array-like", dict, None],
        "random_state": ["random_state"],
    }

    def _growth_options(self, data: TrainingSet, **further: Any) -> GrowthOptions:
        """Resolve the parameters against the data. `further` are passed on as they are."""
        criterion = _CRITERION_ALIASES.get(self.criterion, self.criterion)
        if criterion == "poisson":
            _check_counts(data)
        n_rows = data.n_present_rows
        # No limit binds beyond the number of rows, and that always fits the builder's integers.
        ceiling = n_rows + 1
        return GrowthOptions(
            criterion,
            max_depth=self.max_depth and int(min(self.max_depth, ceiling)),
            max_leaf_nodes=self.max_leaf_nodes and int(min(self.max_leaf_nodes, ceiling)),
            min_weight_fraction_leaf=float(self.min_weight_fraction_leaf),
            min_impurity_decrease=float(self.min_impurity_decrease),
            max_features=_column_count(self.max_features, data),
            monotonic=_directions(self.monotonic_cst, data),
            **self._row_limits(n_rows),
            **further,
        )

    def _row_limits(self, n_rows: int) -> dict[str, Any]:
        """The options that count rows, for a tree that grows on this many."""
        return {
            "min_samples_split": max(
                2, min(_row_count(self.min_samples_split, n_rows), n_rows + 1)
            ),
            "min_samples_leaf": min(_row_count(self.min_samples_leaf, n_rows), n_rows + 1),
        }

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**32, dtype=np.uint32))


@estimator
class GrowingClassifier(Classifier, Growing):
    """A tree or forest for classes.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}
        The impurity that splits reduce. The last two are the same.
    """

    criterion: str = "gini"

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "criterion": [StrOptions({"gini", "entropy", "log_loss"})]
    }


@estimator
class GrowingRegressor(Regressor, Growing):
    """A tree or forest for numbers.

    Parameters
    ----------
    criterion : {"squared_error", "absolute_error", "poisson"}
        The loss that splits reduce. With "absolute_error" a leaf predicts its median.
    """

    criterion: str = "squared_error"

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "criterion": [
            StrOptions({"squared_error", "absolute_error", "poisson"}),
            Hidden(StrOptions({"friedman_mse"})),
        ]
    }


def _row_count(size: int | float, n_rows: int) -> int:
    return int(size) if isinstance(size, Integral) else math.ceil(size * n_rows)


def _column_count(max_features: MaxFeatures, data: TrainingSet) -> int:
    n_columns = max(1, sum(column.kind != "ignored" for column in data.schema.columns))
    if max_features is None:
        return n_columns
    if isinstance(max_features, str):
        return max(1, int(_COLUMN_RULES[max_features](n_columns)))
    if isinstance(max_features, Integral):
        return min(int(max_features), n_columns)
    return max(1, int(max_features * n_columns))


def _check_counts(data: TrainingSet) -> None:
    counts = data.target.values if data.weights is None else data.target.values[data.weights > 0]
    if counts.min() < 0:
        raise ValueError("Some value(s) of y are negative, which Poisson regression cannot fit.")
    if not counts.any(axis=0).all():
        raise ValueError("Sum of y is not positive, which Poisson regression needs.")


def _directions(constraints: Any, data: TrainingSet) -> np.ndarray | None:
    if constraints is None:
        return None
    columns, classes = data.schema.columns, data.target.classes
    if data.target.values.shape[1] > 1:
        raise ValueError("Monotonicity constraints are not supported with multiple outputs.")
    if classes is not None and len(classes[0]) > 2:
        raise ValueError("Monotonicity constraints are not supported with multiclass targets.")
    if isinstance(constraints, Mapping):
        if unknown := constraints.keys() - set(data.schema.names):
            raise ValueError(
                f"monotonic_cst names columns that X lacks: {sorted(unknown, key=str)}."
            )
        constraints = [constraints.get(column.name, 0) for column in columns]
    directions = np.asarray(constraints)
    if directions.shape != (len(columns),):
        raise ValueError(
            f"monotonic_cst has shape {directions.shape}, but X has {len(columns)} features."
        )
    if not np.isin(directions, (-1, 0, 1)).all():
        raise ValueError(f"monotonic_cst must hold only -1, 0 or 1; got {np.unique(directions)}.")
    for index in np.flatnonzero(directions):
        if columns[index].kind == "nominal":
            raise ValueError(
                f"Column {columns[index].name!r} is nominal, so monotonic_cst has no order to "
                "follow. Give its order in ordinal_features."
            )
    return directions.astype(np.int8) if directions.any() else None
