import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from support.tables import mixed_table

import hornbeam as hb


def test_rates_match_a_group_by_on_holdout_rows(credit):
    X, y = credit
    fitted = hb.DecisionTreeClassifier(max_leaf_nodes=8).fit(X[:3000], y[:3000])
    X, y = X[3000:], y[3000:]
    table = hb.segments(fitted, X, y, pos_label="bad", confidence=0.9)
    groups = (y == "bad").groupby(fitted.apply(X)).agg(["size", "sum", "mean"]).loc[table["leaf"]]
    intervals = [
        stats.binomtest(bad, size).proportion_ci(0.9, "wilson")
        for bad, size in zip(groups["sum"], groups["size"], strict=True)
    ]
    assert table["size"].tolist() == groups["size"].tolist()
    np.testing.assert_allclose(table["share"], groups["size"] / len(X))
    np.testing.assert_allclose(table["rate"], groups["mean"])
    np.testing.assert_allclose(table[["ci_low", "ci_high"]], intervals, atol=1e-12)
    np.testing.assert_allclose(table["lift"], groups["mean"] / (y == "bad").mean())
    np.testing.assert_allclose(
        table["cumulative_gain"], groups["sum"].cumsum() / groups["sum"].sum()
    )
    training = hb.segments(fitted, pos_label="bad")
    assert training["rate"].is_monotonic_decreasing
    assert table[["leaf", "rule"]].equals(training[["leaf", "rule"]])


@pytest.mark.parametrize("estimator", [hb.DecisionTreeRegressor, hb.CHAIDRegressor])
def test_means_have_students_intervals(estimator):
    X, y = mixed_table()
    fitted = estimator(max_depth=2, min_samples_leaf=10).fit(X, y)
    table, leaves = hb.segments(fitted), fitted.apply(X)
    expected = [
        stats.ttest_1samp(y[leaves == leaf], 0).confidence_interval() for leaf in table["leaf"]
    ]
    np.testing.assert_allclose(table[["ci_low", "ci_high"]], expected)
    pd.testing.assert_frame_equal(table, hb.segments(fitted, X, y))


def test_whole_weights_are_copies_and_others_count_rows():
    X, y = mixed_table()
    weights = np.arange(len(y)) % 3
    fitted = hb.DecisionTreeRegressor(max_depth=2).fit(X, y, sample_weight=weights)
    rows = np.repeat(np.arange(len(y)), weights)
    copies = hb.segments(fitted, X.iloc[rows], y[rows])
    pd.testing.assert_frame_equal(hb.segments(fitted), copies)
    pd.testing.assert_frame_equal(hb.segments(fitted, X, y, sample_weight=weights), copies)
    scaled = hb.segments(fitted, X, y, sample_weight=weights * 1e-6)
    assert scaled["size"].sum() == np.count_nonzero(weights)
    np.testing.assert_allclose(scaled["mean"], copies["mean"])


def test_a_segment_that_no_row_reaches_is_empty(hours):
    fitted = hb.DecisionTreeRegressor(max_depth=1).fit(*hours)
    table = hb.segments(fitted, [[10], [20]], [1, 2])
    np.testing.assert_array_equal(
        table[["size", "mean", "cumulative_gain"]], [[0, np.nan, 0], [2, 1.5, 1]]
    )


def test_no_interval_is_claimed_without_a_variance(hours):
    fitted = hb.DecisionTreeRegressor(max_depth=1, criterion="poisson").fit(*hours)
    assert hb.segments(fitted.tree_)["ci_low"].isna().all()
    assert hb.segments(fitted.tree_, *hours)["ci_low"].notna().all()


def test_a_bare_tree_has_the_intervals_of_its_estimator(hours):
    fitted = hb.DecisionTreeRegressor(max_depth=1).fit(*hours)
    pd.testing.assert_frame_equal(hb.segments(fitted.tree_), hb.segments(fitted))


@pytest.mark.parametrize("criterion", ["poisson", "absolute_error"])
def test_training_intervals_cover_the_truth_under_other_criteria(criterion):
    rng = np.random.default_rng(0)
    group = np.arange(400).repeat(60)
    truth = 20.0 + group
    y = 3 * rng.poisson(truth / 3) if criterion == "poisson" else rng.normal(truth, 4)
    fitted = hb.DecisionTreeRegressor(criterion=criterion).fit(group[:, None], y)
    table = hb.segments(fitted).sort_values("leaf")
    covered = (table["ci_low"] < truth[::60]) & (truth[::60] < table["ci_high"])
    assert 0.92 < covered.mean() < 0.98


def test_a_median_is_not_called_a_mean():
    X, y = [[0], [0], [0]], [1, 2, 30]
    fitted = hb.DecisionTreeRegressor(criterion="absolute_error").fit(X, y)
    assert "mean" not in hb.segments(fitted)
    assert hb.segments(fitted)["median"].tolist() == [2]
    assert hb.segments(fitted, X, y)["mean"].tolist() == [11]


def test_the_table_is_of_the_training_library():
    fitted = hb.DecisionTreeClassifier().fit(pl.DataFrame({"x": [1, 2]}), ["no", "yes"])
    assert hb.segments(fitted).select("class", "rate").rows() == [("yes", 1.0), ("yes", 0.0)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": [[0]]}, "both X and y"),
        ({"X": [[0]], "y": [True]}, "none of the classes"),
        ({"pos_label": "maybe"}, "not one of the classes"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"output": 1}, "output must be"),
    ],
)
def test_bad_arguments(arguments, message):
    fitted = hb.DecisionTreeClassifier().fit([[0], [1]], ["no", "yes"])
    with pytest.raises(ValueError, match=message):
        hb.segments(fitted, **arguments)


def test_holdout_rows_need_every_output():
    fitted = hb.DecisionTreeRegressor().fit([[0], [1]], [[1, 2], [3, 4]])
    with pytest.raises(ValueError, match="2 outputs"):
        hb.segments(fitted, [[0], [1]], [2, 4], output=1)


def test_a_centred_target_has_no_lift():
    X, y = mixed_table()
    table = hb.segments(hb.DecisionTreeRegressor(max_depth=3).fit(X, y - y.mean()))
    assert table[["lift", "cumulative_gain"]].isna().all(axis=None)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_classes_that_are_times_in_nanoseconds_stay_times(frame):
    X, y = frame({"x": [1, 2]}), np.array(["2020-01-01", "2021-01-01"], "M8[ns]")
    tree = hb.DecisionTreeClassifier(class_weight={y[0]: 3}).fit(X, y)
    assert [(rule.prediction, rule.weight) for rule in hb.rules(tree)] == [(y[0], 3), (y[1], 1)]
    assert hb.segments(tree, pos_label=y[0])["class"].to_numpy()[0] == y[0]
    assert hb.shap_values(tree, X).output_names == list(y)
    assert hb.TreeBinner(pos_label=y[0]).fit(X, y).table("x")["rate"].to_list() == [1, 0]
