"""Single decision trees."""

from typing import Any, ClassVar, Self

from sklearn.utils._param_validation import StrOptions

from hornbeam._threads import thread_count
from hornbeam.estimators.base import SingleTree
from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.growing import Growing, GrowingClassifier, GrowingRegressor
from hornbeam.growth.builder import Builder
from hornbeam.model.model import Model


@estimator
class DecisionTree(SingleTree, Growing):
    """One tree, grown by the builder.

    Parameters
    ----------
    splitter : {"best", "random"}
        Whether each column competes with its best split, or with one drawn at random.
    """

    splitter: str = "best"

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "splitter": [StrOptions({"best", "random"})]
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows: text, categories, dates and missing values need no preparation.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            An integer weight counts as that many copies of the row, and zero as none.

        Returns
        -------
        self
        """
        data = self._read(X, y, sample_weight)
        options = self._growth_options(data, random_thresholds=self.splitter == "random")
        builder = Builder(data.schema, data.table, data.target, thread_count(self.n_jobs))
        tree = builder.grow_tree(options, data.weights, self._seed())
        model = Model.from_trees([tree], options.criterion)
        return self._set_fitted(model, max_features_=options.max_features)


@estimator
class DecisionTreeClassifier(GrowingClassifier, DecisionTree):
    """A classification tree with exact splits on numeric, ordinal and nominal columns.

    A tree that tries all columns needs no seed: ties go to the first column, then to the lowest
    threshold.

    Examples
    --------
    >>> import hornbeam as hb
    >>> tree = hb.DecisionTreeClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> tree.predict([[7]]).tolist()
    ['high']
    """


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
