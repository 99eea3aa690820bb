from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris

import hornbeam as hb


def stump(column, y):
    return hb.DecisionTreeRegressor(max_depth=1).fit(pd.DataFrame({"x": column}), y).tree_.root


def test_the_worked_example(hours):
    root = hb.DecisionTreeRegressor(max_depth=1).fit(*hours).tree_.root
    left, right = root.children
    assert (root.id, root.depth, root.feature, root.parent) == (0, 0, "x0", None)
    assert (root.threshold, root.gap, root.condition) == (45, (40, 50), None)
    assert (left.value, right.value, left.weight, left.parent) == (1.5, 6.5, 4, root)
    assert (left.condition, right.condition) == ("x0 <= 45", "x0 > 45")
    assert (root.impurity * 8, root.gain * 8) == pytest.approx((52, 50))
    assert (left.feature, left.threshold, left.gap, left.children) == (None, None, None, [])
    assert (root.statistic, root.df, root.p_value, root.log_p_value) == (None,) * 4
    assert repr(left) == "<Node 1 (x0 <= 45): leaf, weight 4>"


def test_dates_stay_dates():
    root = stump([date(2024, 3, 1), date(2024, 3, 5)], [0, 1])
    assert (root.threshold, root.gap) == (date(2024, 3, 3), (date(2024, 3, 1), date(2024, 3, 5)))
    assert root.children[0].condition == "x <= 2024-03-03"


def test_an_ordinal_threshold_is_a_level():
    root = stump(pd.Categorical(["S", "M", "L"], ["S", "M", "L"], ordered=True), [0, 0, 1])
    assert (root.threshold, root.gap) == ("M", ("M", "L"))


@pytest.mark.parametrize(
    ("column", "conditions"),
    [
        ([False, False, True, True], {"x = False", "x = True"}),
        ([7, 7, np.nan, np.nan], {"x is not missing", "x is missing"}),
        ([1, np.nan, 8, 9], {"x <= 4.5 or missing", "x > 4.5"}),
        (["a", "b", "c", None], {"x in {a, b}", "x = c or missing"}),
        (["a, b", "a, b", "missing", "missing"], {'x = "a, b"', 'x = "missing"'}),
    ],
)
def test_conditions(column, conditions):
    assert {child.condition for child in stump(column, [0, 0, 1, 1]).children} == conditions


def test_a_chaid_node_reports_its_test_and_all_its_cuts():
    X, y = load_iris(return_X_y=True, as_frame=True)
    root = hb.CHAIDClassifier(min_samples_split=2, min_samples_leaf=1).fit(X, y).tree_.root
    table = [child.value * child.weight for child in root.children]
    expected = stats.chi2_contingency(table)
    assert root.threshold == pytest.approx((0.4, 1.3, 1.7), abs=0.051)
    assert (root.statistic, root.df) == (pytest.approx(expected.statistic), expected.dof)
    assert root.p_value / expected.pvalue == pytest.approx(84)
    assert root.log_p_value == pytest.approx(np.log(root.p_value))
