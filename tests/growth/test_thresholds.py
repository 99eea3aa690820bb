from decimal import Decimal

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import hornbeam as hb


def root_of(low, high):
    return hb.DecisionTreeClassifier().fit([[low], [high]], [0, 1]).tree_.root


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_a_threshold_separates_any_two_numbers(a, b):
    assume(a != b)
    root = root_of(min(a, b), max(a, b))
    assert root.gap == (min(a, b), max(a, b))
    assert min(a, b) <= root.threshold < max(a, b)


@given(st.integers(-(10**7), 10**7), st.integers(1, 1000), st.integers(0, 12))
def test_short_decimals_give_their_decimal_midpoint(low, step, decimals):
    low, high = Decimal(low).scaleb(-decimals), Decimal(low + step).scaleb(-decimals)
    assert root_of(float(low), float(high)).threshold == float((low + high) / 2)


@pytest.mark.parametrize(
    "values",
    [
        1 + np.arange(3000) * 2.0**-52,
        np.append(1 + np.arange(3000) * 2.0**-52, [-np.inf, -1e300, -0.0, 5e-324, np.inf]),
        np.arange(3000.0) * 3 - 4000,
        np.arange(256.0) + 2**40,
        np.arange(70_000, dtype=np.float32) / 7,
    ],
    ids=["neighbours", "neighbours among extremes", "whole", "a byte of whole", "float32"],
)
def test_every_distinct_value_gets_its_own_leaf(values):
    x = np.random.default_rng(0).permutation(np.tile(values, 2))[:, None]
    ranks = np.searchsorted(np.sort(values), x[:, 0])
    tree = hb.DecisionTreeRegressor().fit(x, ranks)
    assert tree.get_n_leaves() == len(values)
    np.testing.assert_array_equal(tree.predict(x), ranks)
