"""A classifier's `score`, for every kind of label that its `fit` takes."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from hornbeam.data.target import encode_target, read_weights


class AccuracyMixin(ClassifierMixin):
    """scikit-learn's metrics refuse labels such as intervals, or booleans held as objects."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows, or of their weight, that is predicted rightly in every output."""
        predicted = self.predict(X)
        classes = tuple(self.classes_) if isinstance(self.classes_, list) else (self.classes_,)
        found, truth = (encode_target(v, classes, len(predicted)).values for v in (predicted, y))
        if (truth < 0).all():  # scikit-learn tells new classes from labels of the wrong type
            return super().score(X, y, sample_weight)
        weights = read_weights(sample_weight, len(predicted))
        return float(np.average((found == truth).all(axis=1), weights=weights))
