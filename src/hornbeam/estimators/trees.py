"""Single decision trees."""

from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from sklearn.base import clone
from sklearn.utils import Bunch
from sklearn.utils._param_validation import Interval, StrOptions

from hornbeam._threads import thread_count
from hornbeam.data.declarations import root_position
from hornbeam.estimators.base import SingleTree
from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.draws import read_groups
from hornbeam.estimators.growing import GrowingClassifier, GrowingRegressor
from hornbeam.estimators.sizing import SelfSizing
from hornbeam.growth.builder import Builder
from hornbeam.model.model import Model
from hornbeam.pruning.cost_complexity import Risk, prune_at, pruning_steps


@estimator
class DecisionTree(SingleTree, SelfSizing):
    """One tree, grown by the builder.

    Parameters
    ----------
    splitter : {"best", "random"}
        Whether each column competes with its best split, or with one drawn at random.
    nominal_split : {"binary", "multiway"}
        Whether a nominal column splits into two sets of levels, or into one branch a level.
    root_feature : str, int or None
        The name or position of the column that the first split must use.
    """

    splitter: str = "best"
    nominal_split: str = "binary"
    root_feature: str | int | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "splitter": [StrOptions({"best", "random"})],
        "nominal_split": [StrOptions({"binary", "multiway"})],
        "root_feature": [str, Interval(Integral, 0, None, closed="left"), None],
    }
    # Under metadata routing, groups that are meant for a splitter must not need our consent.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        groups: Any = None,
    ) -> Self:
        """Grow the tree, and prune it if asked to.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows: text, categories, dates and missing values need no preparation.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            An integer weight counts as that many copies of the row, and zero as none.
        X_val, y_val, sample_weight_val : like `X`, `y` and `sample_weight`, optional
            The rows on which pruning or early stopping judges each size, in place of
            `validation_fraction` and `cv`. They take no part in growth.
        groups : array-like of shape (n_samples,), optional
            A label for each row. `cv` and `validation_fraction` then hold out whole groups.

        Returns
        -------
        self
        """
        data = self._read(X, y, sample_weight)
        self._check_sizing(X_val is not None, groups is not None)
        validation = self._read_validation(data, X_val, y_val, sample_weight_val)
        groups = None if groups is None else read_groups(groups, data.table.n_rows)
        options = self._growth_options(
            data,
            random_thresholds=self.splitter == "random",
            multiway=self.nominal_split == "multiway",
            root_feature=root_position(self.root_feature, data.schema),
        )
        n_threads = thread_count(self.n_jobs)
        builder = Builder(data.schema, data.table, data.target, n_threads)
        grow = partial(builder.grow_tree, seed=self._seed())

        fitted: dict[str, Any] = {"max_features_": options.max_features}
        if self.pruning or self.early_stopping:
            tree, fitted["pruning_path_"] = self._grow_to_size(
                grow, options, data, validation, groups, n_threads
            )
        else:
            tree = prune_at(grow(options, data.weights), self.ccp_alpha)
        self._warn_if_unsplit(tree, self.root_feature)
        return self._set_fitted(Model.from_trees([tree], options.criterion), **fitted)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The values of `ccp_alpha` at which the unpruned tree loses each of its weakest links.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. The estimator itself is left as it is.

        Returns
        -------
        Bunch
            `ccp_alphas`, rising from 0, and `impurities`: the weighted mean impurity of the
            leaves that are left at each.
        """
        unpruned = clone(self).set_params(ccp_alpha=0.0, pruning=None, early_stopping=False)
        alphas, impurities = pruning_steps(unpruned.fit(X, y, sample_weight).tree_)
        return Bunch(ccp_alphas=alphas, impurities=impurities)


@estimator
class DecisionTreeClassifier(GrowingClassifier, DecisionTree):
    """A classification tree with exact splits on numeric, ordinal and nominal columns.

    A tree that tries all columns needs no seed: ties go to the first column, then to the lowest
    threshold.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss", "gain_ratio"}
        What splits are chosen by. "log_loss" is "entropy". "gain_ratio" is C4.5's: the fall in
        entropy over the entropy of the split itself.
    pruning : {"cost_complexity", "reduced_error", "pessimistic"} or None
        How to cut the grown tree back: along the weakest-link sequence, to the size that
        cross-validation chooses; to the best subtree on validation rows; or by C4.5's estimate of
        the error, from the training rows alone.
    pruning_risk : {"misclassification", "impurity"}
        What "cost_complexity" weighs against size: the first as in rpart, the second as
        `ccp_alpha` does.
    confidence : float
        The confidence level of "pessimistic". A smaller one prunes more.

    Examples
    --------
    >>> import hornbeam as hb
    >>> tree = hb.DecisionTreeClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> tree.predict([[7]]).tolist()
    ['high']
    """

    pruning_risk: Risk = "misclassification"
    confidence: float = 0.25

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "criterion": [StrOptions({"gini", "entropy", "log_loss", "gain_ratio"})],
        "pruning": [StrOptions({"cost_complexity", "reduced_error", "pessimistic"}), None],
        "pruning_risk": [StrOptions({"misclassification", "impurity"})],
        "confidence": [Interval(Real, 0.0, 1.0, closed="neither")],
    }


@estimator
class DecisionTreeRegressor(GrowingRegressor, DecisionTree):
    """A regression tree with exact splits on numeric, ordinal and nominal columns.

    A tree that tries all columns needs no seed: ties go to the first column, then to the lowest
    threshold.

    Examples
    --------
    >>> import hornbeam as hb
    >>> tree = hb.DecisionTreeRegressor(max_depth=1).fit([[1], [2], [8], [9]], [1, 2, 6, 7])
    >>> tree.predict([[7]]).tolist()
    [6.5]
    """
