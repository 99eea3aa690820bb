"""A shallow tree that finds segments, with a model of any kind in each."""

from collections.abc import Iterator
from dataclasses import field
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import (
    BaseEstimator,
    MetaEstimatorMixin,
    RegressorMixin,
    clone,
    is_classifier,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils._param_validation import HasMethods, Interval
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from hornbeam._rows import take_rows
from hornbeam.data.sources import open_frame, read_series
from hornbeam.data.target import encode_target, read_weights
from hornbeam.estimators.accuracy import AccuracyMixin
from hornbeam.estimators.base import SingleTree
from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.trees import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.prepare.linear_inputs import LinearInputs


@estimator
class Segmented(MetaEstimatorMixin, BaseEstimator):
    """A tree whose leaves each have their own estimator.

    Parameters
    ----------
    tree : single-tree estimator or None
        Finds the segments: its leaves. None is a tree of depth 2 whose leaves each hold a tenth of
        the weight or more.
    estimator : estimator, pipeline or None
        A clone is fitted to the raw rows of each segment. None is a linear model on
        standardised numbers and indicators of levels, which takes any table that the tree does.
    min_samples_segment : int
        A segment with fewer rows predicts as its leaf does.
    verbose : int or bool
        Show the progress of `fit`.

    Attributes
    ----------
    tree_ : estimator
        The fitted clone of `tree`.
    estimators_ : dict of int to estimator
        The fitted clones of `estimator`, by the number of their leaf. A segment that falls back on
        its leaf has none.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they had any.
    """

    tree: Any = field(default=None, kw_only=False)
    estimator: Any = field(default=None, kw_only=False)
    min_samples_segment: int = 20
    verbose: int | bool = False

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "tree": [HasMethods(["fit", "apply", "get_n_leaves"]), None],
        "estimator": [HasMethods(["fit", "predict"]), None],
        "min_samples_segment": [Interval(Integral, 1, None, closed="left")],
        "verbose": ["verbose"],
    }
    _tree_class: ClassVar[type]
    _estimator_class: ClassVar[type]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree, and fit an estimator in each of its leaves.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows, which the tree and the estimator both get as they are.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            Passed to the tree, and to the estimator or the last step of a pipeline. A row of
            weight zero is absent.

        Returns
        -------
        self
        """
        self._validate_params()
        tree, template = self._parts()
        for name, part in (("tree", tree), ("estimator", template)):
            if is_classifier(part) != is_classifier(self):
                kind = "a classifier" if is_classifier(self) else "a regressor"
                raise ValueError(f"The {name} of {type(self).__name__} must be {kind}: {part!r}.")
        self._refuse_missing(X)
        given_y, y = y, column_or_1d(y, warn=True)
        weights = read_weights(sample_weight, len(y))
        # A series goes to the tree as it is, since CHAID reads the order of classes from its dtype.
        tree = clone(tree).fit(X, given_y if read_series(given_y) else y, sample_weight=weights)
        if is_classifier(self):  # The segments' estimators get the labels as the tree read them.
            y = tree.classes_[encode_target(y, (tree.classes_,), len(y)).values[:, 0]]

        segments, inputs = list(_segments(tree.apply(X))), None
        if self._encodes:
            inputs = LinearInputs.fit(tree.model_.schema, X, weights)
            X = inputs.transform(X)
        (X,), fitted = indexable(X), {}
        for leaf, rows in tqdm(segments, "Fitting", unit="segment", disable=not self.verbose):
            if weights is not None:
                rows = rows[weights[rows] > 0]
            is_small = len(rows) < self.min_samples_segment
            if is_small or (is_classifier(self) and np.all(y[rows] == y[rows[0]])):
                continue
            weighting = {} if weights is None else {_weight_keyword(template): weights[rows]}
            fitted[leaf] = clone(template)
            try:
                fitted[leaf].fit(take_rows(X, rows), y[rows], **weighting)
            except Exception as error:
                error.add_note(
                    f"While fitting the estimator to the {len(rows)} rows of leaf {leaf}."
                )
                raise
        self.tree_, self.estimators_, self._inputs = tree, fitted, inputs
        return self

    def apply(self, X: Any) -> np.ndarray:
        """The segment of each row: the number of its leaf in `tree_`."""
        check_is_fitted(self)
        return self.tree_.apply(X)

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row with the estimator of its segment, or else with its leaf."""
        check_is_fitted(self)
        predicted = self.tree_.predict(X)
        for model, rows, part in self._route(X):
            predicted[rows] = np.ravel(model.predict(part))
        return predicted

    @property
    def n_features_in_(self) -> int:
        return self.tree_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.tree_.feature_names_in_

    @property
    def _encodes(self) -> bool:
        """Whether the default estimator is in use, with a tree that knows the kinds of column."""
        return self.estimator is None and isinstance(self._parts()[0], SingleTree)

    def _parts(self) -> tuple[Any, Any]:
        shallow = self._tree_class(max_depth=2, min_weight_fraction_leaf=0.1)
        return (
            shallow if self.tree is None else self.tree,
            self._estimator_class() if self.estimator is None else self.estimator,
        )

    def _refuse_missing(self, X: Any) -> None:
        """Refuse a matrix that the estimator would, whichever segments its gaps fall in."""
        template = self._parts()[1]
        # The tags of a pipeline or a search do not say whether one of its steps imputes.
        if isinstance(X, np.ndarray) and isinstance(template, BaseEstimator) and not self._encodes:
            is_plain = not any("__" in name for name in template.get_params())
            tags = get_tags(template)
            if is_plain and not (tags.input_tags.allow_nan or tags.no_validation):
                assert_all_finite(X, estimator_name=type(template).__name__, input_name="X")

    def _route(self, X: Any) -> Iterator[tuple[Any, np.ndarray, Any]]:
        """Each estimator that any rows reach, with the positions of those rows and the rows."""
        self._refuse_missing(X)
        leaves = self.tree_.apply(X)
        frame = open_frame(X)
        if self._inputs:
            X = self._inputs.transform(X)
        elif frame and frame.is_named and hasattr(self, "feature_names_in_"):
            # The tree matches columns by name, but other estimators need them as in training.
            position = {str(label): index for index, label in enumerate(frame.labels or ())}
            columns = [position[name] for name in self.feature_names_in_ if name in position]
            is_arrow = frame.library == "pyarrow"  # scikit-learn cannot index a record batch
            X = X.select(columns) if is_arrow else _safe_indexing(X, columns, axis=1)
        (X,) = indexable(X)
        for leaf, rows in _segments(leaves):
            if leaf in self.estimators_:
                yield self.estimators_[leaf], rows, take_rows(X, rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        accepted = [get_tags(part).input_tags for part in self._parts()]
        tags.input_tags.allow_nan = self._encodes or all(each.allow_nan for each in accepted)
        tags.input_tags.sparse = all(each.sparse for each in accepted)
        tags.input_tags.string = True
        return tags


@estimator
class SegmentedClassifier(AccuracyMixin, Segmented):
    """A classification tree that finds segments, with a classifier of any kind in each.

    A segment with one class or too few rows predicts as its leaf does.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the probabilities.

    Examples
    --------
    >>> import hornbeam as hb
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> model = hb.SegmentedClassifier(hb.DecisionTreeClassifier(max_depth=1), GaussianNB())
    >>> model.fit(X, y).estimators_
    {2: GaussianNB()}
    """

    _tree_class = DecisionTreeClassifier
    _estimator_class = LogisticRegression

    @available_if(lambda self: hasattr(self._parts()[1], "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`: zero for one that a row's segment never held."""
        check_is_fitted(self)
        proba = self.tree_.predict_proba(X)
        for model, rows, part in self._route(X):
            columns = np.searchsorted(self.classes_, model.classes_)
            proba[rows] = 0.0
            proba[np.ix_(rows, columns)] = model.predict_proba(part)
        return proba

    @property
    def classes_(self) -> np.ndarray:
        return self.tree_.classes_


@estimator
class SegmentedRegressor(RegressorMixin, Segmented):
    """A regression tree that finds segments, with a regressor of any kind in each.

    A segment with too few rows predicts as its leaf does.

    Examples
    --------
    >>> import hornbeam as hb
    >>> X = [[x] for x in range(100)]
    >>> y = [x if x < 50 else 500 - x for x in range(100)]
    >>> model = hb.SegmentedRegressor(hb.DecisionTreeRegressor(max_depth=1)).fit(X, y)
    >>> model.predict([[10], [90]]).round().tolist()
    [10.0, 410.0]
    """

    _tree_class = DecisionTreeRegressor
    _estimator_class = LinearRegression


def _segments(leaves: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each leaf that occurs, with the ascending positions of its rows."""
    order = np.argsort(leaves, kind="stable")
    distinct, starts = np.unique(leaves[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts)[1:], strict=True)


def _weight_keyword(model: Any) -> str:
    """The argument of `fit` by which weights reach a model, through any nested pipelines."""
    prefix = ""
    while isinstance(model, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, model = model.steps[-1]
        prefix += f"{name}__"
    return f"{prefix}sample_weight"
