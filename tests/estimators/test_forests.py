"""Sampling, out-of-bag estimates and warm starts."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import f1_score, r2_score, roc_auc_score
from support.tables import mixed_table

import hornbeam as hb

X, y = mixed_table(200)
LABELS = np.where(y > np.quantile(y, 0.85), "rare", "common")
WEIGHTS = np.arange(200) % 4
GROUPS = np.arange(200) // 5


def out_of_bag_by_hand(forest, predict):
    """Needs only `estimators_` and `estimators_samples_`."""
    total, count = 0, 0
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        is_out = ~np.isin(np.arange(len(X)), drawn)
        total, count = total + predict(tree).T * is_out, count + is_out
    return (total / np.where(count > 0, count, np.nan)).T


@pytest.mark.parametrize("n_jobs", [2, 3, None])
def test_a_seed_fixes_the_forest_whatever_the_threads(n_jobs):
    one, many = (hb.RandomForestRegressor(20, n_jobs=n, random_state=7) for n in (1, n_jobs))
    assert_array_equal(one.fit(X, y).predict(X), many.fit(X, y).predict(X))
    assert not np.array_equal(one.predict(X), many.set_params(random_state=8).fit(X, y).predict(X))


def test_a_forest_is_the_mean_of_its_estimators():
    forest = hb.RandomForestClassifier(6, max_depth=4, random_state=0).fit(X, LABELS)
    assert [type(tree) for tree in forest] == [hb.DecisionTreeClassifier] * len(forest)
    by_tree = [tree.predict_proba(X) for tree in forest.estimators_]
    assert_allclose(forest.predict_proba(X), np.mean(by_tree, axis=0), atol=1e-6)
    assert_array_equal(forest.apply(X).T, [tree.apply(X) for tree in forest.estimators_])
    assert forest[0].max_depth == 4
    assert list(forest[0].classes_) == ["common", "rare"]


def test_a_bagged_tree_is_the_tree_of_its_sample():
    numbers = X[["number"]]
    forest = hb.BaggedTreesRegressor(3, max_depth=3, random_state=0).fit(numbers, y, WEIGHTS)
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        alone = hb.DecisionTreeRegressor(max_depth=3).fit(numbers.iloc[drawn], y[drawn])
        assert_allclose(tree.predict(numbers), alone.predict(numbers), rtol=1e-6)


def test_weights_are_the_chances_of_being_drawn():
    forest = hb.RandomForestRegressor(50, max_depth=1, random_state=0).fit(X, y, WEIGHTS)
    drawn = WEIGHTS[np.concatenate(forest.estimators_samples_)]
    assert_allclose(np.bincount(drawn) / len(drawn), [0, 1 / 6, 2 / 6, 3 / 6], rtol=0.1)


@pytest.mark.parametrize("max_samples", [None, 0.5])
def test_the_scale_of_weights_and_rows_without_any_do_not_matter(max_samples):
    forest = hb.RandomForestRegressor(5, max_samples=max_samples, random_state=0)
    expected = forest.fit(X, y, WEIGHTS).predict(X)
    kept = WEIGHTS > 0
    assert_allclose(forest.fit(X[kept], y[kept], WEIGHTS[kept] / 1000).predict(X), expected)


def test_regression_forests_try_a_third_of_the_columns():
    assert hb.RandomForestRegressor(1).fit(np.eye(7), np.arange(7)).max_features_ == 3


def test_copies_of_a_column_share_its_importance():
    forest = hb.BaggedTreesRegressor(100, random_state=0).fit(np.tile(X[["number"]], 3), y)
    assert_allclose(forest.feature_importances_, 1 / 3, atol=0.08)


@pytest.mark.parametrize("given", [{}, {"sample_weight": WEIGHTS}, {"groups": GROUPS}])
def test_out_of_bag_regression(given):
    forest = hb.RandomForestRegressor(4, oob_score=True, random_state=0).fit(X, y, **given)
    expected = out_of_bag_by_hand(forest, lambda tree: tree.predict(X))
    assert_allclose(forest.oob_prediction_, expected, rtol=1e-6)
    scored = ~np.isnan(expected) & (given.get("sample_weight", 1) > 0)
    assert forest.oob_score_ == pytest.approx(r2_score(y[scored], expected[scored]))


@pytest.mark.parametrize("groups", [None, GROUPS])
@pytest.mark.parametrize(
    "options", [{}, {"sampling": "balanced"}, {"class_weight": "balanced_subsample"}]
)
def test_out_of_bag_classification_with_a_metric_on_labels(options, groups):
    def metric(truth, predicted):
        return f1_score(truth, predicted, pos_label="rare")

    forest = hb.RandomForestClassifier(5, oob_score=metric, random_state=0, **options)
    forest.fit(X, LABELS, groups=groups)
    expected = out_of_bag_by_hand(forest, lambda tree: tree.predict_proba(X))
    assert_allclose(forest.oob_decision_function_, expected, atol=1e-6)
    scored = ~np.isnan(expected[:, 0])
    assert forest.oob_score_ == metric(LABELS[scored], forest.classes_[expected[scored].argmax(1)])


def test_out_of_bag_with_several_outputs():
    both = np.column_stack([y > 5, y > 7])
    forest = hb.RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, both)
    expected = out_of_bag_by_hand(forest, lambda tree: np.stack(tree.predict_proba(X), axis=2))
    assert_allclose(forest.oob_decision_function_, expected, atol=1e-6)
    assert forest.oob_score_ == np.mean((expected.argmax(axis=1) == both).all(axis=1))
    regressor = hb.RandomForestRegressor(30, oob_score=True, random_state=0).fit(X, both)
    assert regressor.oob_score_ == pytest.approx(r2_score(both, regressor.oob_prediction_))


def test_no_row_out_of_bag_is_no_score():
    with pytest.warns(UserWarning, match="No row was ever out of bag"):
        forest = hb.RandomForestRegressor(3, oob_score=True).fit([[0]], [1])
    assert np.isnan(forest.oob_score_)


def test_balanced_sampling_draws_equally_and_stays_honest():
    forest = hb.RandomForestClassifier(60, sampling="balanced", oob_score=True, random_state=0)
    for drawn in forest.fit(X, LABELS).estimators_samples_:
        assert np.unique(LABELS[drawn], return_counts=True)[1].tolist() == [30, 30]
    noise = np.random.default_rng(0).permutation(LABELS)
    chances = forest.fit(X, noise).oob_decision_function_[:, 1]
    assert roc_auc_score(noise, chances) < 0.65


def test_balanced_subsample_evens_out_each_tree():
    forest = hb.RandomForestClassifier(4, class_weight="balanced_subsample").fit(X, LABELS)
    for tree in forest.estimators_:
        assert_allclose(tree.tree_.value[0, 0], 0.5, atol=1e-6)


def test_whole_groups_are_drawn_so_repeated_measures_do_not_leak():
    rng = np.random.default_rng(0)
    rows, target = rng.normal(size=(40, 3))[GROUPS], rng.normal(size=40)[GROUPS]
    forest = hb.RandomForestRegressor(40, oob_score=True, random_state=0)
    assert forest.fit(rows, target).oob_score_ > 0.9
    assert forest.fit(rows, target, groups=[f"patient {g}" for g in GROUPS]).oob_score_ < 0.2
    for drawn in forest.estimators_samples_:
        counts = np.bincount(drawn, minlength=200).reshape(40, 5)
        assert (counts == counts[:, :1]).all()
        assert counts.sum() == 200


@pytest.mark.parametrize("options", [{}, {"ccp_alpha": 0.05}, {"criterion": "absolute_error"}])
def test_a_warm_start_gives_the_forest_of_one_fit(options):
    cold = hb.RandomForestRegressor(9, oob_score=True, random_state=0, **options)
    warm = clone(cold).set_params(n_estimators=4, warm_start=True).fit(X, y, WEIGHTS)
    assert len(warm.estimators_) == 4
    warm = pickle.loads(pickle.dumps(warm)).set_params(n_estimators=9).fit(X, y, WEIGHTS)
    cold.fit(X, y, WEIGHTS)
    assert_array_equal(warm.predict(X), cold.predict(X))
    assert_array_equal(warm.oob_prediction_, cold.oob_prediction_)
    assert_array_equal(warm.estimators_samples_, cold.estimators_samples_)
    assert_array_equal(warm.feature_importances_, cold.feature_importances_)


def test_a_warm_start_on_other_rows_keeps_the_earlier_trees():
    forest = hb.RandomForestRegressor(2, warm_start=True).fit(X[:150], y[:150])
    before, samples = forest.apply(X), forest.estimators_samples_
    forest.set_params(n_estimators=3, ccp_alpha=0.01).fit(X[150:], y[150:])
    assert_array_equal(forest.apply(X)[:, :2], before)
    assert_array_equal(forest.estimators_samples_[:2], samples)
    assert len(forest.estimators_samples_[2]) == 50
    with pytest.raises(ValueError, match="very rows"):
        forest.set_params(n_estimators=4, oob_score=True).fit(X[150:], y[150:])


def test_a_warm_start_refuses_what_the_earlier_trees_cannot_share():
    forest = hb.RandomForestClassifier(3, warm_start=True).fit(X, LABELS)
    with pytest.warns(UserWarning, match="does not fit new trees"):
        forest.set_params(oob_score=True).fit(X, LABELS)
    assert 0.5 < forest.oob_score_ <= 1
    with pytest.raises(ValueError, match="larger or equal"):
        forest.set_params(n_estimators=2).fit(X, LABELS)
    with pytest.raises(ValueError, match="add classes"):
        forest.set_params(n_estimators=4).fit(X, np.where(y > 5, "new", LABELS))
    with pytest.raises(ValueError, match="add levels to column 'colour'"):
        forest.fit(X.assign(colour="mauve"), LABELS)
    with pytest.raises(ValueError, match="keep the criterion"):
        forest.set_params(criterion="entropy").fit(X, LABELS)


def test_a_warm_start_ignores_the_levels_of_rows_without_weight():
    rows, weights = X.assign(colour=["mauve", *X["colour"][1:]]), np.r_[0, np.ones(199)]
    forest = hb.RandomForestRegressor(2, warm_start=True, oob_score=True, random_state=0)
    forest.fit(rows, y, weights).set_params(n_estimators=5).fit(rows, y, weights)
    assert_array_equal(forest.predict(rows), clone(forest).fit(rows, y, weights).predict(rows))


def test_the_training_rows_are_told_from_others():
    forest = hb.RandomForestRegressor(2).fit(X, y)
    assert forest._training_rows(X[X.columns[::-1]], list(y))[0].n_rows == 200
    for rows, target in [(X[::-1], y), (X, y[::-1]), (X[1:], y[1:]), (X.assign(number=0.0), y)]:
        with pytest.raises(ValueError, match="very rows"):
            forest._training_rows(rows, target)


def test_verbose_shows_a_progress_bar(capsys):
    hb.RandomForestRegressor(7).fit(X, y)
    assert capsys.readouterr().err == ""
    hb.RandomForestRegressor(7, verbose=1).fit(X, y)
    assert "7/7" in capsys.readouterr().err
