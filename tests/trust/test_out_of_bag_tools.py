import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils import Bunch
from support.tables import mixed_table

import hornbeam as hb

TOOLS = [hb.oob_curve, hb.oob_permutation_importance]


def out_of_bag_means(forest, X, n_trees=None):
    """From each tree's own predictions, for the rows that it did not draw; masked for no tree."""
    each = []
    for tree, drawn in list(zip(forest, forest.estimators_samples_, strict=True))[:n_trees]:
        values = np.ma.array(getattr(tree, "predict_proba", tree.predict)(X))
        values[drawn] = np.ma.masked
        each.append(values.reshape(len(X), -1))
    means = np.ma.stack(each).mean(axis=0)
    return means.data, ~np.ma.getmaskarray(means)[:, 0]


def out_of_bag_score(forest, X, y):
    means, scored = out_of_bag_means(forest, X)
    if hasattr(forest, "classes_"):
        return np.mean((forest.classes_[means.argmax(axis=1)] == y)[scored])
    return r2_score(y[scored], means[scored])


@pytest.mark.parametrize("task", ["numbers", "two outputs", "classes"])
def test_importances_match_shuffling_and_scoring_in_full(task):
    X, y = mixed_table(400)
    y = {
        "numbers": y,
        "two outputs": np.column_stack([y, 100 * X.number]),
        "classes": np.array(list("abcde"))[np.digitize(y, [4, 5.5, 7, 8])],
    }[task]
    kind = hb.RandomForestClassifier if task == "classes" else hb.RandomForestRegressor
    forest = kind(5, random_state=0).fit(X, y)
    found = hb.oob_permutation_importance(forest, X, y, random_state=3, n_repeats=2)

    random, before = np.random.RandomState(3), out_of_bag_score(forest, X, y)
    for falls in found.importances.T:
        donors = X.iloc[random.permutation(len(X))].reset_index(drop=True)
        after = [out_of_bag_score(forest, X.assign(**{name: donors[name]}), y) for name in X]
        np.testing.assert_allclose(falls, before - np.array(after), atol=1e-12)


def test_a_noise_column_earns_nothing_for_its_many_values():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"signal": rng.random(8000) < 0.5, "noise": rng.random(8000)})
    y = X.signal + rng.normal(size=8000)
    forest = hb.RandomForestRegressor(20, random_state=0).fit(X, y)
    signal, noise = hb.oob_permutation_importance(forest, X, y, 0).importances_mean
    assert forest.feature_importances_[1] > 0.7
    assert abs(noise) < 0.15 * signal


def test_the_result_is_a_bunch_with_a_summary_a_table_and_a_plot(capsys):
    X, y = mixed_table()
    forest = hb.RandomForestRegressor(20, random_state=0).fit(X, y)
    found = hb.oob_permutation_importance(forest, X, y, 0, verbose=True)
    assert "5/5" in capsys.readouterr().err
    assert isinstance(found, Bunch)
    assert set(found) == {"importances", "importances_mean", "importances_std"}
    assert found["importances"].shape == (6, 5)
    np.testing.assert_array_equal(found.importances_std, found.importances.std(axis=1))
    best = X.columns[found.importances_mean.argmax()]
    assert found.table.feature[0] == str(found).splitlines()[1].split()[0] == best
    assert found.plot().get_yticklabels()[0].get_text() == best
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


def test_sparse_rows_on_any_number_of_threads():
    X = sparse.random_array((900, 30), density=0.3, rng=0).tocsc()
    y = X @ np.arange(30.0)
    forest = hb.RandomForestRegressor(12, n_jobs=1, random_state=0).fit(X, y)
    alone = hb.oob_permutation_importance(forest, X, y, 0).importances
    shared = hb.oob_permutation_importance(forest.set_params(n_jobs=3), X, y, 0).importances
    np.testing.assert_array_equal(alone, shared)

    shuffled = X.toarray()
    shuffled[:, -1] = np.random.RandomState(0).permutation(shuffled[:, -1])
    fall = out_of_bag_score(forest, X.toarray(), y) - out_of_bag_score(forest, shuffled, y)
    assert alone[-1, 0] == pytest.approx(fall)


def test_the_curve_is_the_error_of_each_first_few_trees():
    X, y = mixed_table()
    forest = hb.RandomForestRegressor(8, random_state=0).fit(X, y)
    curve = hb.oob_curve(forest, X, y)
    for size, error, n_rows in curve.table.itertuples(index=False):
        means, scored = out_of_bag_means(forest, X, size)
        assert error == pytest.approx(np.mean((means[:, 0] - y)[scored] ** 2))
        assert n_rows == scored.sum()
    assert f"8 trees  {curve.error[-1]:.4g}" in str(curve)
    np.testing.assert_array_equal(curve.plot().lines[0].get_ydata(), curve.error)


def test_the_curve_ends_at_the_oob_score(credit):
    weights = np.arange(len(credit[1])) % 3
    forest = hb.RandomForestClassifier(15, oob_score=True, random_state=0).fit(*credit, weights)
    curve = hb.oob_curve(forest, *credit)
    assert curve.error[-1] == pytest.approx(1 - forest.oob_score_)
    assert curve.error[-1] < curve.error[0]


@pytest.mark.parametrize("tool", TOOLS)
def test_other_rows_are_an_error(tool):
    X, y = mixed_table(100)
    forest = hb.RandomForestRegressor(5).fit(X, y)
    for rows in mixed_table(100, seed=1), (X[:50], y[:50]), (X[::-1], y[::-1]), (X, y + 1):
        with pytest.raises(ValueError, match="rows that the forest was fitted on"):
            tool(forest, *rows)


@pytest.mark.parametrize(
    "settings",
    [{}, {"sampling": "balanced"}, {"class_weight": "balanced_subsample"}, {"ccp_alpha": 1e-3}],
    ids=str,
)
@pytest.mark.parametrize("groups", [None, np.arange(500) // 4], ids=["rows", "groups"])
def test_a_few_edited_rows_are_an_error_under_any_sampling(settings, groups):
    X, y = mixed_table(500)
    forest = hb.RandomForestClassifier(8, oob_score=True, random_state=0, **settings)
    forest.fit(X, y > 7, np.arange(500) % 3, groups=groups)
    assert hb.oob_curve(forest, X, y > 7).error[-1] == pytest.approx(1 - forest.oob_score_)
    X.loc[[1, 2, 5, 7], "number"] += 3
    with pytest.raises(ValueError, match="very rows"):
        hb.oob_curve(forest, X, y > 7)


@pytest.mark.parametrize("tool", TOOLS)
def test_models_without_bags_are_an_error(tool, hours):
    with pytest.raises(NotFittedError):
        tool(hb.RandomForestRegressor(), *hours)
    with pytest.raises(ValueError, match="bootstrap=True"):
        tool(hb.ExtraTreesRegressor(3).fit(*hours), *hours)
    with pytest.raises(TypeError, match="forest estimator"):
        tool(hb.RandomForestRegressor(3).fit(*hours).model_, *hours)
    with pytest.raises(ValueError, match="No row was ever out of bag"):
        tool(hb.RandomForestRegressor(3).fit([[1]], [1]), [[1]], [1])


@pytest.mark.parametrize("form", [np.asfortranarray, np.float32, sparse.csc_array, pd.DataFrame])
def test_the_training_rows_are_known_in_any_form_and_to_the_last_cell(form):
    X = np.random.default_rng(0).integers(-2, 3, (9000, 3)).astype(float)
    X[::7, 1], y = np.nan, X[:, 0] > 0
    forest = hb.RandomForestClassifier(2, max_depth=1, max_features=None).fit(X, y)
    assert hb.oob_permutation_importance(forest, form(X), y).importances_mean.argmax() == 0
    X[8999, 2] += 1  # No tree uses this column.
    with pytest.raises(ValueError, match="very rows"):
        hb.oob_permutation_importance(forest, form(X), y)


def test_a_column_that_was_left_out_may_hold_anything():
    X = pd.DataFrame({"x": np.arange(50.0), "empty": np.nan})
    forest = hb.RandomForestRegressor(5, random_state=0).fit(X, X["x"])
    expected = hb.oob_curve(forest, X, X["x"]).error[-1]
    assert hb.oob_curve(forest, X.fillna(1).to_numpy(), X["x"]).error[-1] == expected
