import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from support.tables import mixed_table

import hornbeam as hb

QUICK = {"random_state": 0, "n_repeats": 1, "n_trees": 3, "n_parts": 3}


def test_the_formula():
    assert hb.ensemble_variance(0.2, 100) == pytest.approx(0.208)
    assert hb.ensemble_variance(0.05, 100) == pytest.approx(0.0595)
    np.testing.assert_allclose(hb.ensemble_variance(0.5, [1, 2, np.inf], 4), [4, 3, 2])


@pytest.mark.parametrize(
    ("arguments", "name"),
    [((1.1, 5), "rho"), ((np.nan, 5), "rho"), ((0.1, 0), "n_trees"), ((0, 5, -1), "tree_variance")],
)
def test_the_formula_refuses_impossible_values(arguments, name):
    with pytest.raises(ValueError, match=name):
        hb.ensemble_variance(*arguments)


@pytest.mark.parametrize(
    "forest", [hb.RandomForestRegressor(2, max_features=6), hb.RandomForestClassifier(2)], ids=type
)
def test_against_fresh_training_sets(forest):
    def draw(n_rows, seed):
        X, y = make_friedman1(n_rows, 8, noise=1, random_state=seed)
        return X, y > 14 if hasattr(forest, "predict_proba") else y

    points, _ = draw(300, 1000)
    fits = (clone(forest).set_params(random_state=i).fit(*draw(200, i)) for i in range(300))
    pairs = np.array([[tree.predict(points) for tree in fit] for fit in fits], dtype=float)
    centred = pairs - pairs.mean(axis=(0, 1))
    variance, covariance = np.mean(centred**2), np.mean(centred[:, 0] * centred[:, 1])

    found = hb.variance_decomposition(forest, *draw(800, 2000), random_state=0)
    assert found.n_training_rows == 200
    assert found.tree_variance == pytest.approx(variance, rel=0.1)
    assert found.rho == pytest.approx(covariance / variance, rel=0.2)
    assert found.floor == pytest.approx(covariance, rel=0.25)
    assert found.variance(2) == pytest.approx(np.mean(centred.mean(axis=1) ** 2), rel=0.1)
    across_rows = np.mean([np.corrcoef(pair)[0, 1] for pair in pairs])
    assert across_rows > 2 * found.rho


def test_fewer_columns_a_node_lower_rho_and_weaken_each_tree():
    data = make_friedman1(800, 10, noise=1, random_state=0)
    few, some, every = (
        hb.variance_decomposition(hb.RandomForestRegressor(max_features=count), *data, 0)
        for count in (1, 4, 10)
    )
    assert few.rho < some.rho < every.rho
    assert few.tree_error > some.tree_error > every.tree_error
    assert few.tree_variance > every.tree_variance
    assert few.enough_trees > every.enough_trees
    size = every.enough_trees
    assert every.variance(size) <= 1.05 * every.floor < every.variance(size - 1)


def test_a_single_tree_is_bagged():
    data = make_friedman1(600, 5, noise=1, random_state=0)
    lone = hb.variance_decomposition(hb.DecisionTreeRegressor(), *data, 0, n_trees=12)
    bagged = hb.variance_decomposition(hb.BaggedTreesRegressor(), *data, 0)
    assert lone.rho == pytest.approx(bagged.rho, rel=0.25)
    assert lone.tree_variance == pytest.approx(bagged.tree_variance, rel=0.1)


@pytest.mark.parametrize(
    "estimator",
    [
        hb.DecisionTreeClassifier(pruning="cost_complexity", cv=3, max_depth=4),
        hb.DecisionTreeClassifier(
            criterion="gain_ratio", nominal_split="multiway", pruning="pessimistic"
        ),
        hb.CHAIDClassifier(max_depth=2),
        hb.ExtraTreesClassifier(),
    ],
    ids=["pruned", "c4.5", "chaid", "extra"],
)
def test_every_kind_of_tree_on_a_raw_table(estimator, credit):
    found = hb.variance_decomposition(estimator, *credit, **QUICK)
    assert 0 < found.tree_variance < 0.25
    assert 0.15 < found.tree_error < 0.35


def test_parts_may_lack_a_class_a_level_or_any_value():
    X, y = mixed_table(90)
    X["note"] = ["rare", "rare"] + [None] * 88
    labels = np.where(y > np.median(y), "high", "low").astype(object)
    labels[0] = "alone"
    forest = hb.RandomForestClassifier()
    found = hb.variance_decomposition(forest, X, labels, **QUICK)
    assert found.tree_error < 0.5
    in_polars = hb.variance_decomposition(forest, pl.from_pandas(X), pl.Series(labels), **QUICK)
    assert in_polars.table["variance"][0] == pytest.approx(found.tree_variance, rel=0.3)


def test_a_shifted_target_changes_nothing_in_any_sparse_format():
    X, y = make_friedman1(90, 5, random_state=0)
    forest, y = hb.BaggedTreesRegressor(), y.round()
    plain = hb.variance_decomposition(forest, sparse.csr_array(X), y, **QUICK)
    other = hb.variance_decomposition(forest, sparse.coo_array(X), y + 1e9, **QUICK)
    assert other.tree_variance == pytest.approx(plain.tree_variance)
    assert other.rho == pytest.approx(plain.rho)


def test_summary_table_plot_and_progress(capsys):
    found = hb.variance_decomposition(
        hb.RandomForestRegressor(), *mixed_table(), **QUICK, verbose=1
    )
    assert "1/1" in capsys.readouterr().err
    assert f"rho of {found.rho:.3g}" in str(found)
    assert found.table.variance[0] == pytest.approx(found.tree_variance)
    assert found.plot().lines[1].get_ydata()[0] == pytest.approx(found.floor)


def test_a_constant_target_has_no_variance():
    found = hb.variance_decomposition(hb.RandomForestRegressor(), np.eye(9), np.ones(9), **QUICK)
    assert (found.floor, found.variance(1), found.enough_trees) == (0, 0, 1)


def test_bad_arguments_are_named(hours):
    with pytest.raises(TypeError, match="Ridge"):
        hb.variance_decomposition(Ridge(), *hours)
    with pytest.raises(ValueError, match="at least 10 rows"):
        hb.variance_decomposition(hb.RandomForestRegressor(), *hours, n_parts=5)


def test_a_dict_of_columns():
    X, y = mixed_table(100)
    forest = hb.RandomForestRegressor()
    one, other = (hb.variance_decomposition(forest, t, y, **QUICK) for t in (X, dict(X)))
    assert one.tree_variance == other.tree_variance


def test_an_id_column_is_left_out_of_every_part():
    X, y = mixed_table(120)  # A part has too few rows to tell an id by itself.
    with_id = X.assign(id=[f"row {row}" for row in range(120)])
    tree = hb.DecisionTreeRegressor()
    with pytest.warns(UserWarning, match="'id' is left out"):
        found = hb.variance_decomposition(tree, with_id, y, **QUICK)
    assert str(found) == str(hb.variance_decomposition(tree, X, y, **QUICK))


def test_a_part_may_lack_the_only_text_among_numbers():
    X = {"code": [1, 2] * 20 + ["none"]}
    found = hb.variance_decomposition(hb.BaggedTreesRegressor(), X, [0, 1] * 20 + [1], **QUICK)
    assert found.tree_error < 0.1


@pytest.mark.parametrize("kind", [hb.DecisionTreeClassifier, hb.RandomForestClassifier])
def test_a_part_may_lack_the_one_class_that_has_a_weight(kind):
    X, y = np.arange(41)[:, None], ["common"] * 20 + ["usual"] * 20 + ["rare"]
    short, spelt_out = (
        hb.variance_decomposition(kind(class_weight=weights), X, y, **QUICK)
        for weights in ({"rare": 5}, {"common": 1, "usual": 1, "rare": 5})
    )
    assert str(short) == str(spelt_out)


def test_a_record_batch_and_an_index_of_labels():
    X, y = mixed_table(100)
    labels, forest = np.where(y > np.median(y), "high", "low"), hb.RandomForestClassifier()
    found = hb.variance_decomposition(forest, pa.record_batch(X), pd.Index(labels), **QUICK)
    assert str(found) == str(hb.variance_decomposition(forest, X, labels, **QUICK))
