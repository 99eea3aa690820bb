import datetime

import numpy as np
import polars as pl
import pytest
from support.tables import SIZES, mixed_table

import hornbeam as hb
from hornbeam.trust.refits import bootstrap_fits


def test_every_resample_parts_the_low_hours_from_the_high(hours):
    X, y = hours
    stump = hb.DecisionTreeRegressor(max_depth=1)
    for model, unseen in bootstrap_fits(stump, X, y, 100, np.random.RandomState(0)):
        drawn = np.delete(X[:, 0], unseen)
        # One resample in 128 holds a single group, and so has nothing to part.
        if drawn.min() < 45 < drawn.max():
            assert ((drawn <= model.trees[0].root.threshold) == (drawn < 45)).all()


def test_the_threshold_of_the_hours_wanders(hours):
    found = hb.stability(hb.DecisionTreeRegressor(max_depth=1), *hours, 300, random_state=0)
    assert found.root_share[0] > 0.99
    np.testing.assert_allclose(np.quantile(found.thresholds["x0"], [0.01, 0.99]), [30, 60], atol=5)
    assert found.table.threshold_median[0] == 45
    assert set(np.argsort(found.row_disagreement)[-2:]) == {3, 4}


def test_bagged_stumps_differ_from_one_only_beside_the_gap(hours):
    X, y = hours
    one = hb.DecisionTreeRegressor(max_depth=1).fit(X, y)
    many = hb.BaggedTreesRegressor(500, max_depth=1, random_state=0).fit(X, y)
    away, beside = [[10], [20], [30], [70], [80]], [[44], [46]]
    np.testing.assert_allclose(many.predict(away), one.predict(away), atol=0.1)
    assert (abs(many.predict(beside) - one.predict(beside)) > 1).all()


def test_bagging_gains_nothing_on_separate_groups():
    rng = np.random.default_rng(0)
    group = np.arange(1000) % 2
    X, y = (10 * group + rng.random(1000))[:, None], 5 * group + rng.normal(size=1000)
    found = hb.stability(hb.DecisionTreeRegressor(max_depth=1), X, y, 40, 0)
    assert 0 <= found.bagging_gain < 0.01 * found.tree_error
    assert "next to nothing" in str(found)


@pytest.mark.parametrize("is_classification", [False, True])
def test_bagging_gains_much_for_deep_trees_on_noise(is_classification):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2600, 5))
    y = X[:, 0] + X[:, 1] + rng.normal(size=2600)
    y = y > 0 if is_classification else y
    tree = hb.DecisionTreeClassifier() if is_classification else hb.DecisionTreeRegressor()
    found = hb.stability(tree, X[:600], y[:600], 60, 0)
    assert found.bagging_gain > max(0.15 * found.tree_error, 3 * found.bagging_gain_se)
    assert "of the error" in str(found)

    # For 0 and 1 the squared error is the misclassification rate.
    bagged = (hb.BaggedTreesClassifier if is_classification else hb.BaggedTreesRegressor)(40)
    bagged.set_params(random_state=0).fit(X[:600], y[:600])
    each = np.array([member.predict(X[600:]) for member in bagged], dtype=float)
    together = bagged.predict(X[600:]).astype(float)
    assert found.tree_error == pytest.approx(np.mean((each - y[600:]) ** 2), rel=0.15)
    assert found.bagged_error == pytest.approx(np.mean((together - y[600:]) ** 2), rel=0.2)
    pairs = np.mean((each[1:] - each[:-1]) ** 2)
    spread = pairs if is_classification else np.sqrt(pairs / 2)
    assert found.disagreement == pytest.approx(spread, rel=0.1)


@pytest.mark.parametrize(
    "tree",
    [
        hb.DecisionTreeClassifier(pruning="cost_complexity", cv=3, max_depth=4),
        hb.DecisionTreeClassifier(pruning="reduced_error"),
        hb.DecisionTreeClassifier(
            criterion="gain_ratio", nominal_split="multiway", pruning="pessimistic"
        ),
        hb.CHAIDClassifier(max_depth=2),
    ],
    ids=["cost_complexity", "reduced_error", "c4.5", "chaid"],
)
def test_every_kind_of_tree_on_a_raw_table(tree, credit):
    found = hb.stability(tree, *credit, n_resamples=4, random_state=0)
    assert found.table.feature[0] in ("Records", "Job", "Seniority")
    assert found.root_share.sum() == 1
    assert (found.used_share >= found.root_share).all()
    assert 0.15 < found.tree_error < 0.3
    assert not hasattr(tree, "model_")


def test_thresholds_are_in_the_terms_of_their_column():
    X, y = mixed_table()
    found = hb.stability(hb.DecisionTreeRegressor(max_depth=5), X, y, 5, 0)
    medians = found.table.set_index("feature").threshold_median
    assert medians["size"] in SIZES
    assert isinstance(medians["day"], datetime.date)
    assert medians["colour"] is None
    assert len(found.plot().patches) == 2 * X.shape[1]
    in_polars = hb.stability(hb.DecisionTreeRegressor(max_depth=5), pl.from_pandas(X), y, 5, 0)
    assert in_polars.table["feature"][0] == found.table.feature[0]


def test_a_seed_fixes_the_result_and_verbose_shows_progress(capsys):
    tree, data = hb.DecisionTreeRegressor(max_features=2), mixed_table(80)
    quiet = hb.stability(tree, *data, 3, 1)
    assert not capsys.readouterr().err
    assert str(hb.stability(tree, *data, 3, 1, verbose=True)) == str(quiet)
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize("n_rows", [1, 6])
def test_trees_without_a_split(n_rows):
    found = hb.stability(hb.DecisionTreeRegressor(), np.ones((n_rows, 2)), np.ones(n_rows), 5, 0)
    assert not found.used_share.any()
    assert "No tree has a split" in str(found)


def test_bad_arguments_are_named(hours):
    with pytest.raises(TypeError, match="single Hornbeam tree"):
        hb.stability(hb.RandomForestRegressor(), *hours)
    with pytest.raises(ValueError, match="n_resamples"):
        hb.stability(hb.DecisionTreeRegressor(), *hours, n_resamples=1)


def test_a_dict_of_columns():
    X, y = mixed_table(100)
    stump = hb.DecisionTreeRegressor(max_depth=1)
    one, other = (hb.stability(stump, t, y, n_resamples=5, random_state=0) for t in (X, dict(X)))
    assert str(one) == str(other)


def test_an_id_column_is_left_out_of_every_resample():
    X, y = mixed_table(120)  # A resample has too few distinct rows to tell an id by itself.
    with_id = X.assign(id=[f"row {row}" for row in range(120)])
    stump = hb.DecisionTreeRegressor(max_depth=1)
    with pytest.warns(UserWarning, match="'id' is left out"):
        found = hb.stability(stump, with_id, y, 5, random_state=0)
    assert str(found) == str(hb.stability(stump, X, y, 5, random_state=0))


@pytest.mark.parametrize("seed", range(10))
def test_a_resample_may_lack_all_dates_or_the_only_text(seed):
    days = [datetime.date(2020, 1, 1), datetime.date(2020, 1, 3)] + [None] * 6
    X = {"day": days, "code": [1] * 7 + ["none"]}
    found = hb.stability(hb.DecisionTreeRegressor(), X, [0, 9] + [5] * 6, 30, seed)
    assert "cut at 2020-01-02" in str(found)
