"""`score` with labels as tables really hold them, against scikit-learn's metric on plain ones."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

import hornbeam as hb

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 3))
NOISY = pd.Series(X[:, 0] + rng.normal(size=400))
WEIGHTS = rng.random(400)
LABELS = {
    "intervals": pd.cut(NOISY, [-np.inf, 0, np.inf]),
    "booleans as objects": (NOISY > 0).astype(object),
    "integers as objects": (NOISY > 0).astype(int).astype(object),
}
CLASSIFIERS = [
    hb.DecisionTreeClassifier(max_depth=3),
    hb.CHAIDClassifier(max_depth=1),
    hb.SegmentedClassifier(),
]


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize("y", LABELS.values(), ids=LABELS)
def test_labels_of_any_type_score_as_plain_ones(classifier, y):
    predicted = classifier.fit(X, y).predict(X) == classifier.classes_[1]
    expected = accuracy_score(NOISY > 0, predicted, sample_weight=WEIGHTS)
    assert 0.6 < expected < 0.9
    assert classifier.score(X, y, WEIGHTS) == pytest.approx(expected)


def test_several_outputs_must_all_be_right():
    y = np.column_stack([NOISY > 0, X[:, 1] > 0])
    tree = hb.DecisionTreeClassifier(max_depth=3).fit(X, y)
    assert tree.score(X, y) == pytest.approx(accuracy_score(y, tree.predict(X)))


def test_new_classes_are_misses_but_labels_of_another_type_are_an_error():
    tree = hb.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    assert tree.score([[0], [1]], [0, 2]) == 0.5
    assert tree.score([[0], [1]], [2, 2]) == 0
    with pytest.raises(ValueError, match="string and number"):
        tree.score([[0], [1]], ["0", "1"])
