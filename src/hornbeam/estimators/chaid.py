"""CHAID trees, with SPSS's rules and defaults."""

import warnings
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions

from hornbeam.chaid.growth import grow_chaid_tree
from hornbeam.chaid.options import ChaidOptions
from hornbeam.chaid.responses import ClassResponse, NumberResponse, Response
from hornbeam.chaid.significance import likelihood_ratio_test, pearson_test, row_effects_test
from hornbeam.data.declarations import root_position
from hornbeam.data.target import class_ranks, single_output
from hornbeam.estimators.base import Classifier, Regressor, SingleTree
from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.training_set import TrainingSet
from hornbeam.model.model import Model

_NOMINAL_TESTS = {"pearson": pearson_test, "likelihood_ratio": likelihood_ratio_test}
_LEVEL = Interval(Real, 0.0, 1.0, closed="right")
_SIZE = [Interval(Integral, 1, None, closed="left"), Interval(RealNotInt, 0.0, 1.0, closed="right")]


@estimator
class CHAID(SingleTree):
    """One tree whose multiway splits are chosen by significance tests.

    Parameters
    ----------
    alpha_merge : float
        Two categories are merged if the p-value of their difference is above this; 1 merges none.
        Exhaustive CHAID does not use it.
    alpha_split : float
        A node is split if the adjusted p-value of its best column is at most this.
    alpha_resplit : float or None
        Divide a freshly merged group in two again if the halves differ with at most this p-value.
        It may not exceed `alpha_merge`, and does not go with `exhaustive`.
    exhaustive : bool
        Exhaustive CHAID: merge down to two groups, and keep the most significant stage.
    bonferroni : bool
        Multiply each column's p-value by the number of ways to merge its categories.
    max_depth : int or None
        The most splits on a path from the root.
    min_samples_split : int or float
        The least frequency (rows, or their weight) that a node needs to be split. A float is a
        share of the total.
    min_samples_leaf : int or float
        The least frequency in a leaf, or its share of the total. A smaller group of categories
        joins the one most like it.
    n_bins : int
        Each numeric column is first cut into at most this many bins of about equal frequency.
    root_feature : str, int or None
        The name or position of a column to make the first split on, significant or not.
    """

    alpha_merge: float = 0.05
    alpha_split: float = 0.05
    alpha_resplit: float | None = None
    exhaustive: bool = False
    bonferroni: bool = True
    max_depth: int | None = 3
    min_samples_split: int | float = 100
    min_samples_leaf: int | float = 50
    n_bins: int = 10
    root_feature: str | int | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "alpha_merge": [_LEVEL],
        "alpha_split": [_LEVEL],
        "alpha_resplit": [_LEVEL, None],
        "exhaustive": ["boolean"],
        "bonferroni": ["boolean"],
        "max_depth": [Interval(Integral, 1, None, closed="left"), None],
        "min_samples_split": _SIZE,
        "min_samples_leaf": _SIZE,
        "n_bins": [Interval(Integral, 2, None, closed="left")],
        "root_feature": [str, Integral, None],
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows: text, categories, dates and missing values need no preparation.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            How many times each row occurs. Scaling all weights therefore changes every p-value.

        Returns
        -------
        self
        """
        data = self._read(X, y, sample_weight)
        classes = data.target.classes
        response = self._response(single_output(data.target, type(self).__name__), data, y)
        if len(getattr(y, "shape", ())) == 2:
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected.",
                DataConversionWarning,
                stacklevel=2,
            )
        tree = grow_chaid_tree(data.schema, data.table, response, classes, self._options(data))
        self._warn_if_unsplit(tree, self.root_feature)
        criterion = "squared_error" if classes is None else "gini"
        return self._set_fitted(Model.from_trees([tree], criterion))

    def _response(self, values: np.ndarray, data: TrainingSet, y: Any) -> Response:
        raise NotImplementedError

    def _options(self, data: TrainingSet) -> ChaidOptions:
        if self.alpha_resplit is not None and self.exhaustive:
            raise ValueError("Exhaustive CHAID never splits a group again: unset alpha_resplit.")
        if self.alpha_resplit is not None and self.alpha_resplit > self.alpha_merge:
            raise ValueError(
                f"alpha_resplit={self.alpha_resplit} is above alpha_merge={self.alpha_merge}, so "
                "that a merge could be undone at once."
            )
        total = data.table.n_rows if data.weights is None else data.weights.sum()
        min_split, min_leaf = (
            float(size if isinstance(size, Integral) else size * total)
            for size in (self.min_samples_split, self.min_samples_leaf)
        )
        return ChaidOptions(
            alpha_merge=self.alpha_merge,
            alpha_split=self.alpha_split,
            alpha_resplit=self.alpha_resplit,
            exhaustive=bool(self.exhaustive),
            bonferroni=bool(self.bonferroni),
            max_depth=self.max_depth,
            min_samples_split=min_split,
            min_samples_leaf=min_leaf,
            n_bins=self.n_bins,
            root_feature=root_position(self.root_feature, data.schema),
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags


@estimator
class CHAIDClassifier(Classifier, CHAID):
    """A CHAID tree for classes, grown as SPSS grows it.

    If `y` is an ordered categorical or a polars enum, its classes are scored 1, 2, 3... in their
    order, and every test is the row-effects likelihood ratio.

    Parameters
    ----------
    test : {"pearson", "likelihood_ratio"}
        The chi-square test for classes without an order.

    Examples
    --------
    >>> import hornbeam as hb
    >>> X, y = [["ant"], ["bee"], ["cat"]] * 50, ["small", "small", "big"] * 50
    >>> root = hb.CHAIDClassifier().fit(X, y).tree_.root
    >>> [child.condition for child in root.children], round(root.statistic, 6)
    (['x0 in {ant, bee}', 'x0 = cat'], 150.0)
    """

    test: str = "pearson"

    _parameter_constraints: ClassVar[dict[str, Any]] = {"test": [StrOptions(set(_NOMINAL_TESTS))]}

    def _response(self, values: np.ndarray, data: TrainingSet, y: Any) -> Response:
        (classes,) = data.target.classes or ()
        scores = class_ranks(y, classes)
        test = (
            _NOMINAL_TESTS[self.test]
            if scores is None
            else partial(row_effects_test, scores=scores)
        )
        return ClassResponse(values, data.weights, len(classes), test)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = False
        return tags


@estimator
class CHAIDRegressor(Regressor, CHAID):
    """A CHAID tree for numbers, grown as SPSS grows it: every test is the F test of the means.

    Examples
    --------
    >>> import hornbeam as hb
    >>> X, y = [["a"], ["a"], ["b"], ["b"]] * 25, [1, 2, 101, 102] * 25
    >>> hb.CHAIDRegressor().fit(X, y).predict([["b"]]).tolist()
    [101.5]
    """

    def _response(self, values: np.ndarray, data: TrainingSet, y: Any) -> Response:
        return NumberResponse.of(values, data.weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # With 50 rows a leaf, the 200 rows that scikit-learn's checks fit allow hardly a split.
        tags.regressor_tags.poor_score = True
        return tags
