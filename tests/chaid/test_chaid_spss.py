"""Trees and figures that IBM SPSS Statistics printed."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import hornbeam as hb
from hornbeam.chaid.predictors import bin_tops

# In preorder: class counts and, at a split, its column, cuts, chi-square, df and adjusted p.
IRIS_TREE = [
    ((50, 50, 50), "petal width", (0.4, 1.3, 1.7), 258.699665551839, 6, 4.75967387732713e-51),
    ((48, 0, 0),),
    ((2, 28, 0), "sepal width", 3.0, 30, 1, 2.5922778346965e-7),
    ((0, 28, 0),),
    ((2, 0, 0),),
    ((0, 21, 5), "petal length", 4.9, 11.2996825396825, 1, 0.00465122067170656),
    ((0, 19, 1), "sepal length", 5.0, 20, 1, 6.19537314483533e-5),
    ((0, 0, 1),),
    ((0, 19, 0),),
    ((0, 2, 4),),
    ((0, 1, 45), "petal length", 4.9, 6.81481481481481, 1, 0.0271214034627571),
    ((0, 1, 5), "sepal width", 3.0, 6, 1, 0.0429176353062896),
    ((0, 0, 5),),
    ((0, 1, 0),),
    ((0, 0, 40),),
]

# Splits of SPSS's credit-risk sample: bad and good loans in each child, chi-square and adjusted p.
CREDIT_SPLITS = [
    ([(147, 11), (174, 59), (20, 81)], 161.353922345404, 9.17151215509932e-36),
    ([(109, 21), (116, 104), (29, 114)], 110.394058409222, 1.06717292661816e-24),
    ([(132, 23), (122, 231), (31, 201)], 206.734305945163, 1.28296808771826e-45),
    ([(48, 25), (54, 173), (6, 187)], 122.370659498583, 2.67638702918337e-27),
    ([(30, 126), (2, 88)], 14.5905913012221, 1.33579825472961e-4),
    ([(143, 33), (31, 26)], 16.4317824593873, 5.04325124416321e-5),
    ([(101, 51), (15, 53)], 37.1386121285035, 1.10023400828502e-9),
    ([(26, 62), (3, 52)], 12.150241984271, 4.90814959180591e-4),
    ([(107, 111), (15, 120)], 53.1505418471504, 3.0894021192284e-13),
    ([(26, 100), (5, 101)], 12.6002842832087, 3.85688089550558e-4),
    ([(50, 82), (4, 91)], 34.5402053868639, 4.17537253993101e-9),
    ([(6, 103), (0, 84)], 4.77221213756562, 0.0289226396325133),
]


def fit_counts(counts):
    """The root of a default tree on one ordinal column with these class counts."""
    levels, y = np.indices(np.shape(counts)).reshape(2, -1)
    chaid = hb.CHAIDClassifier(ordinal_features={"x": range(len(counts))})
    return chaid.fit(pd.DataFrame({"x": levels}), y, np.ravel(counts)).tree_.root


def class_counts(node):
    return tuple(np.round(node.value * node.weight))


def test_iris_tree_node_for_node():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X = X.rename(columns=lambda name: name.removesuffix(" (cm)"))
    chaid = hb.CHAIDClassifier(max_depth=4, min_samples_split=2, min_samples_leaf=1).fit(X, y)
    for node, (counts, *split) in zip(chaid.tree_.nodes, IRIS_TREE, strict=True):
        assert class_counts(node) == counts
        assert node.is_leaf == (not split)
        if split:
            assert [node.feature, node.threshold] == split[:2]
            found = [node.statistic, node.df, node.p_value]
            assert found == pytest.approx(split[2:], rel=1e-11, abs=0)


def test_iris_bins():
    tops = bin_tops(load_iris().data[:, 3], None, 10)
    assert tops[:-1].tolist() == [0.1, 0.2, 0.4, 1.1, 1.3, 1.4, 1.7, 1.9, 2.2]


@pytest.mark.parametrize(("counts", "statistic", "p_value"), CREDIT_SPLITS)
def test_credit_splits(counts, statistic, p_value):
    root = fit_counts(counts)
    assert [class_counts(child) for child in root.children] == counts
    assert root.df == len(counts) - 1
    assert [root.statistic, root.p_value] == pytest.approx([statistic, p_value], rel=1e-11, abs=0)


def test_credit_split_of_ten_age_bins_into_five():
    children = np.array([(341, 151), (254, 239), (285, 455), (108, 385), (32, 214)])
    n_bins = np.array([2, 2, 3, 2, 1])
    root = fit_counts(np.repeat(children / n_bins[:, None], n_bins, axis=0))
    assert (root.threshold, root.df) == ((1, 3, 6, 8), 4)
    assert root.statistic == pytest.approx(340.286882272438, rel=1e-12)
    assert root.p_value == pytest.approx(2.76295102986166e-70, rel=1e-11, abs=0)
