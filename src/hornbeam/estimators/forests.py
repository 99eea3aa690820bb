"""Bagged trees, random forests and extremely randomised trees."""

from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.ensemble import ForestClassifier, ForestRegressor
from hornbeam.estimators.growing import MaxFeatures


@estimator
class BaggedTreesClassifier(ForestClassifier):
    """Classification trees on bootstrap samples, in which all columns compete at every node."""


@estimator
class BaggedTreesRegressor(ForestRegressor):
    """Regression trees on bootstrap samples, in which all columns compete at every node."""


@estimator
class RandomForestClassifier(ForestClassifier):
    """Classification trees on bootstrap samples, in which a few random columns compete at a node.

    Examples
    --------
    >>> import hornbeam as hb
    >>> forest = hb.RandomForestClassifier(random_state=0).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
    >>> forest.predict([[10]]).tolist()
    [1]
    """

    max_features: MaxFeatures = "sqrt"


@estimator
class RandomForestRegressor(ForestRegressor):
    """Regression trees on bootstrap samples, in which a few random columns compete at a node.

    By default a third of the columns compete, where scikit-learn's forest takes them all.
    """

    max_features: MaxFeatures = "third"


@estimator
class ExtraTreesClassifier(ForestClassifier):
    """Classification trees in which a few random columns compete, each with one random split."""

    max_features: MaxFeatures = "sqrt"
    bootstrap: bool = False

    _splitter = "random"


@estimator
class ExtraTreesRegressor(ForestRegressor):
    """Regression trees in which a few random columns compete, each with one random split.

    By default a third of the columns compete, where scikit-learn's forest takes them all.
    """

    max_features: MaxFeatures = "third"
    bootstrap: bool = False

    _splitter = "random"
