"""What every estimator shares: reading the training data, holding a `Model`, and scoring."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, ClassVar, NoReturn, Self, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils._param_validation import StrOptions, validate_parameter_constraints

from hornbeam.data.infer import read_training_table
from hornbeam.data.schema import Schema
from hornbeam.data.sources import open_table
from hornbeam.data.table import Table
from hornbeam.data.target import Target, read_classes, read_numbers, read_weights
from hornbeam.estimators.accuracy import AccuracyMixin
from hornbeam.estimators.class_weights import weigh_rows, weights_by_class
from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.training_set import TrainingSet
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree

Value = TypeVar("Value")


class _UntilFitted:
    """Stands in for an attribute that `fit` sets, so that scoring pays for no check."""

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise NotFittedError(
            f"This {owner.__name__} instance is not fitted yet. Call 'fit' before using it."
        )


@estimator
class ModelEstimator(MultiOutputMixin, BaseEstimator):
    """An estimator whose fitted state is a `Model`.

    A subclass's `fit` calls `_read`, works on local variables, and ends with `_set_fitted`.

    Parameters
    ----------
    n_jobs : int or None
        The threads for fitting and scoring. None and -1 are every core allowed, and -2 is all but
        one. The result does not depend on it.
    categorical_features : list of str or int, boolean mask, "from_dtype" or None
        Further columns to split by subsets of their values. Text columns and unordered
        categoricals always are.
    ordinal_features : dict or None
        Columns to split in a given order of levels, such as ``{"size": ["S", "M", "L"]}``.
        Ordered categoricals and polars enums always are.

    Attributes
    ----------
    model_ : Model
        The fitted trees and their scorer.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the fall in impurity.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they had any.
    is_categorical_ : ndarray of shape (n_features,) or None
        Which columns are nominal or ordinal; None if none is.
    n_outputs_ : int
        The number of columns of the target.
    """

    n_jobs: int | None = None
    categorical_features: Any = None
    ordinal_features: Any = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_jobs": [Integral, None],
        "categorical_features": "no_validation",
        "ordinal_features": "no_validation",
    }

    model_ = cast(Model, _UntilFitted())

    def predict(self, X: Any) -> np.ndarray:
        """Predict the class or the value of each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows. The columns of a data frame match by name.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
        """
        return self.model_.predict(X, self.n_jobs)

    def predict_one(self, record: Any) -> Any:
        """Predict for one record: a mapping from column names to raw values."""
        return self.model_.predict_one(record)

    def apply(self, X: Any) -> np.ndarray:
        """The number of the leaf that each row reaches; in a forest, one column a tree."""
        return self.model_.apply(X, self.n_jobs)

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of shape (n_samples, n_nodes) that marks the nodes on each row's path.

        A forest gives the columns of all its trees side by side, and the start of each tree.
        """
        return self.model_.decision_path(X, self.n_jobs)

    @property
    def feature_importances_(self) -> np.ndarray:
        return self._cached("importances", self.model_.feature_importances).copy()

    @property
    def n_features_in_(self) -> int:
        return self.model_.n_features_in_

    @property
    def is_categorical_(self) -> np.ndarray | None:
        mask = np.array([column.has_levels for column in self.model_.schema.columns])
        return mask if mask.any() else None

    @property
    def n_outputs_(self) -> int:
        return self.model_.n_outputs

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.model_.feature_names_in_

    def _validate_params(self) -> None:
        """Check only those that are not at their defaults: all would slow a small fit down."""
        kind, given = type(self), vars(self)
        changed = {
            name: given[name]
            for name in self._parameter_constraints
            if name in given and given[name] is not getattr(kind, name, ...)
        }
        validate_parameter_constraints(self._parameter_constraints, changed, kind.__name__)

    def _read(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Check the parameters, and encode the arguments of `fit`."""
        self._validate_params()
        source = open_table(X)
        weights = read_weights(sample_weight, source.n_rows)
        schema, table = read_training_table(
            source,
            categorical_features=self.categorical_features,
            ordinal_features=self.ordinal_features,
            weights=weights,
        )
        return self._weigh(schema, table, self._read_target(y, table.n_rows), weights)

    def _weigh(
        self, schema: Schema, table: Table, target: Target, weights: np.ndarray | None
    ) -> TrainingSet:
        by_class = self._class_weights(target, weights)
        return TrainingSet(schema, table, target, weigh_rows(by_class, target, weights), by_class)

    def _read_target(self, y: Any, n_rows: int) -> Target:
        raise NotImplementedError

    def _class_weights(self, target: Target, weights: np.ndarray | None) -> list[np.ndarray] | None:
        return None

    def _set_fitted(self, model: Model, **attributes: Any) -> Self:
        """Replace all fitted state in one step, so that no failure can leave half of it.

        The names of `attributes` end in an underscore, and any earlier ones are dropped.
        Keep them to NumPy and built-in values: pickles must outlive our classes.
        """
        kept = {name: value for name, value in self.__getstate__().items() if name[-1] != "_"}
        self.__dict__ = {**kept, **attributes, "model_": model}
        return self

    def _cached(self, name: str, compute: Callable[[], Value]) -> Value:
        """Derive something from `model_` on first use."""
        model, values = vars(self).get("_cache", (None, {}))
        if model is not self.model_:
            values = {}
            self._cache = (self.model_, values)
        if name not in values:
            values[name] = compute()
        return values[name]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_cache"}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags


@estimator
class Classifier(AccuracyMixin, ModelEstimator):
    """An estimator of classes.

    Parameters
    ----------
    class_weight : dict, list of dict, "balanced" or None
        A weight for each label, which multiplies `sample_weight`; a list has one dict an output.
        "balanced" makes all classes weigh the same.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,), or a list of them for several outputs
        The labels, in the order of the probabilities.
    n_classes_ : int, or a list of them for several outputs
        The number of labels.
    """

    class_weight: Any = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "class_weight": [dict, list, StrOptions({"balanced"}), None]
    }

    def predict_proba(self, X: Any) -> Any:
        """Predict the probability of each class.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows. The columns of a data frame match by name.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or a list of them for several outputs
        """
        return self.model_.predict_proba(X, self.n_jobs)

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`: minus infinity where a class has no chance."""
        proba = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return [np.log(one) for one in proba] if isinstance(proba, list) else np.log(proba)

    @property
    def classes_(self) -> Any:
        return self.model_.classes_

    @property
    def n_classes_(self) -> Any:
        counts = [len(labels) for labels in self.model_.classes or ()]
        return counts[0] if len(counts) == 1 else counts

    def _read_target(self, y: Any, n_rows: int) -> Target:
        return read_classes(y, n_rows)

    def _class_weights(self, target: Target, weights: np.ndarray | None) -> list[np.ndarray] | None:
        return weights_by_class(self.class_weight, target, weights) if self.class_weight else None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@estimator
class Regressor(RegressorMixin, ModelEstimator):
    """An estimator of numbers."""

    def _read_target(self, y: Any, n_rows: int) -> Target:
        return read_numbers(y, n_rows)


@estimator
class SingleTree(ModelEstimator):
    """An estimator whose model is one tree.

    Attributes
    ----------
    tree_ : Tree
        The fitted tree.
    """

    @property
    def tree_(self) -> Tree:
        return self.model_.trees[0]

    def get_depth(self) -> int:
        """The number of splits on the longest path from the root to a leaf."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self.tree_.n_leaves

    @staticmethod
    def _warn_if_unsplit(tree: Tree, root_feature: str | int | None) -> None:
        if root_feature is not None and tree.n_leaves == 1:
            warnings.warn(
                f"The tree is one leaf: root_feature={root_feature!r} has no split within the "
                "limits on growth, or none that survives pruning.",
                stacklevel=3,
            )
