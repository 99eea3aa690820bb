import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from hornbeam.chaid.bonferroni import log_multiplier
from hornbeam.chaid.predictors import bin_tops
from hornbeam.chaid.responses import NumberResponse
from hornbeam.chaid.significance import (
    f_test,
    likelihood_ratio_test,
    pearson_test,
    row_effects_test,
)
from hornbeam.chaid.tails import log_chi2_tail, log_f_tail

GRADED = [[20, 15, 5], [10, 20, 10], [4, 12, 24]]


def stack(*tables):
    """Tables with one row a group, in the layout that the tests take."""
    return np.array(tables, dtype=float).transpose(2, 1, 0)


def arrays(*numbers):
    return [np.array([number], dtype=float) for number in numbers]


def anova(*groups):
    codes = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    response = NumberResponse.of(np.concatenate(groups, dtype=float), None)
    return f_test(response.tally(codes, len(groups))[..., None])


@pytest.mark.parametrize(
    ("statistic", "df", "expected"),
    [(5000, 1, -2504.484588), (5000, 9, -2475.068175), (1e6, 4, -499986.877635)],
)
def test_far_chi_square_tail_equals_r(statistic, df, expected):
    assert log_chi2_tail(*arrays(statistic, df))[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("df", "expected"), [(2, -4765.508990), (5, -11143.646581)])
def test_far_f_tail_equals_r(df, expected):
    assert log_f_tail(*arrays(5000, df, 1e5))[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("df", [1, 2, 7, 100, 5000])
def test_tails_equal_scipy_on_both_sides_of_the_change_of_method(df):
    statistic = stats.chi2.isf([0.999, 0.5, 1e-3, 1e-100, 1e-245, 1e-255, 1e-290], df)
    dfs = np.full(len(statistic), float(df))
    expected = stats.chi2.logsf(statistic, df)
    np.testing.assert_allclose(log_chi2_tail(statistic, dfs), expected, rtol=1e-10)
    statistic = statistic / df
    found = log_f_tail(statistic, dfs, np.full(len(statistic), 1e6))
    np.testing.assert_allclose(found, stats.f.logsf(statistic, df, 1e6), rtol=1e-8)


def test_statistics_of_a_graded_table_equal_poisson_regressions():
    table = stack(GRADED)
    assert pearson_test(table).statistic[0] == pytest.approx(28.53759507, abs=1e-8)
    assert likelihood_ratio_test(table).statistic[0] == pytest.approx(28.57531975, abs=1e-8)
    outcome = row_effects_test(table, np.arange(1.0, 4.0))
    assert outcome.statistic[0] == pytest.approx(27.59316901, abs=1e-8)
    assert outcome.df[0] == 2


@pytest.mark.parametrize(
    ("test", "family"), [(pearson_test, "pearson"), (likelihood_ratio_test, "log-likelihood")]
)
def test_chi_square_tests_equal_scipy_without_empty_groups_and_classes(test, family):
    rng = np.random.default_rng(0)
    tables = rng.poisson(4, (30, 4, 5)) * (rng.random((30, 4, 1)) < 0.8)
    tables *= rng.random((30, 1, 5)) < 0.8
    tables[:, 0, 0] += 1
    outcome = test(stack(*tables))
    for i, table in enumerate(tables):
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        peer = stats.chi2_contingency(table, correction=False, lambda_=family)
        assert outcome.statistic[i] == pytest.approx(peer.statistic)
        assert outcome.df[i] == peer.dof
        assert math.exp(outcome.log_p[i]) == pytest.approx(peer.pvalue)


def row_effects_by_search(table, scores):
    """The same model, as a multinomial regression of the group on the score."""

    def loss(lines):
        intercepts, slopes = lines.reshape(2, -1, 1)
        log_share = special.log_softmax(intercepts + slopes * scores, axis=0)
        residual = table.sum(axis=0) * np.exp(log_share) - table
        return -(table * log_share).sum(), np.r_[residual.sum(axis=1), residual @ scores]

    best = optimize.minimize(loss, np.zeros(2 * len(table)), jac=True, tol=1e-10).fun
    sizes = table.sum(axis=1)
    return 2 * (-best - special.xlogy(sizes, sizes / sizes.sum()).sum())


@pytest.mark.parametrize("n_groups", [2, 3, 6])
@pytest.mark.parametrize("density", [1.0, 0.4])
def test_row_effects_reach_the_greatest_likelihood(n_groups, density):
    rng = np.random.default_rng(n_groups)
    shape = (12, n_groups, 4)
    tables = np.ceil(rng.lognormal(2, 2, shape)) * (rng.random(shape) < density)
    tables[:, 0, 0] += 1
    scores = np.array([0.0, 1.0, 2.0, 4.0])
    expected = [row_effects_by_search(table, scores) for table in tables]
    found = row_effects_test(stack(*tables), scores).statistic
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("table", [[[30, 5], [9, 14], [2, 2]], [[1e6, 0], [0, 3]]])
def test_row_effects_on_two_classes_are_the_likelihood_ratio(table):
    found = row_effects_test(stack(table), np.arange(2.0)).statistic
    assert found == pytest.approx(likelihood_ratio_test(stack(table)).statistic)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1e9, 1), (0, 1e-200), (0, 1e200)])
def test_f_test_equals_scipy_at_any_scale(shift, scale):
    rng = np.random.default_rng(1)
    groups = [rng.integers(0, 9, size) + mean for size, mean in [(5, 0), (30, 2), (12, 1)]]
    outcome = anova(*(group * scale + shift for group in groups))
    peer = stats.f_oneway(*groups)
    assert outcome.statistic[0] == pytest.approx(peer.statistic)
    assert (outcome.df[0], outcome.df2[0]) == (2, 44)
    assert math.exp(outcome.log_p[0]) == pytest.approx(peer.pvalue)


def test_constant_groups_differ_for_certain_or_not_at_all():
    assert anova([0.1], [0.3]).log_p[0] == -np.inf
    assert anova([0.1] * 7, [0.3] * 3).log_p[0] == -np.inf
    assert anova([0.1] * 7, [0.1] * 3).log_p[0] == 0


@pytest.mark.parametrize(
    ("sizes", "kind", "exhaustive", "expected"),
    [
        ((10, 5), "ordinal", False, 126),
        ((4, 2), "nominal", False, 7),
        ((5, 3), "nominal", False, 25),
        ((50, 45), "nominal", False, 13132829288250),
        ((2000, 2), "nominal", False, 2**1999 - 1),
        ((5, 3), "floating", False, 12),
        ((2, 2), "floating", False, 1),
        ((6, 6), "nominal", False, 1),
        ((10, 3), "ordinal", True, 45),
        ((10, 3), "floating", True, 45),
        ((2, 2), "nominal", True, 1),
        ((5, 2), "nominal", True, 20),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bonferroni_multipliers(sizes, kind, exhaustive, expected):
    found = log_multiplier(
        *sizes, ordered=kind != "nominal", floating=kind == "floating", exhaustive=exhaustive
    )
    assert found == pytest.approx(math.log(expected), rel=1e-14)


def test_distinct_values_are_cut_where_spss_cuts_them():
    tops = bin_tops(np.arange(1.0, 2465), None, 10)
    assert tops.tolist() == [246, 492, 739, 985, 1232, 1478, 1725, 1971, 2218, 2464]


def test_weights_count_as_rows_in_binning():
    rng = np.random.default_rng(2)
    values, weights = rng.normal(size=60).round(1), rng.integers(1, 9, 60)
    expected = bin_tops(values.repeat(weights), None, 7)
    np.testing.assert_array_equal(bin_tops(values, weights.astype(float), 7), expected)
