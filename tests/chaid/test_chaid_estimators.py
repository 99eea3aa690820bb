import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.utils.estimator_checks import check_estimator
from support.tables import mixed_table
from support.walk import walk_leaves

import hornbeam as hb
from hornbeam.data.encode import encode

SMALL = {"min_samples_split": 2, "min_samples_leaf": 1}


def assert_same_tree(first, second):
    for name in ("parent", "feature", "upper", "levels", "takes_missing", "takes_unseen"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


def rows_of(counts):
    """One column of levels and a class for each row, from counts with one row a level."""
    levels, classes = np.indices(np.shape(counts)).reshape(2, -1).repeat(np.ravel(counts), axis=1)
    return pd.DataFrame({"x": [f"level {level}" for level in levels]}), classes


@pytest.mark.parametrize(
    "chaid",
    [hb.CHAIDClassifier(), hb.CHAIDRegressor(), hb.CHAIDClassifier(exhaustive=True, **SMALL)],
)
def test_passes_the_checks_of_scikit_learn(chaid):
    results = check_estimator(chaid, on_skip=None, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("options", [{}, {"exhaustive": True}, {"alpha_resplit": 0.05}], ids=str)
def test_every_node_describes_the_rows_that_reach_it(options):
    X, y = mixed_table(2000, seed=0)
    y = np.asarray(y)
    chaid = hb.CHAIDRegressor(min_samples_leaf=20, **options).fit(X, y)
    tree, paths = chaid.tree_, chaid.decision_path(X).toarray().T.astype(bool)
    assert tree.max_depth == 3
    np.testing.assert_array_equal(chaid.apply(X), walk_leaves(tree, encode(tree.schema, X)))
    for node, rows in zip(tree.nodes, paths, strict=True):
        assert node.weight == rows.sum() >= 20
        assert [node.value, node.impurity] == pytest.approx([y[rows].mean(), y[rows].var()])
        if not node.is_leaf:
            peer = stats.f_oneway(*(y[paths[child.id]] for child in node.children))
            assert node.statistic == pytest.approx(peer.statistic)
            assert node.df == (len(node.children) - 1, rows.sum() - len(node.children))
            assert peer.pvalue * (1 - 1e-9) <= node.p_value <= 0.05


@pytest.mark.parametrize(
    ("test", "family"), [("pearson", "pearson"), ("likelihood_ratio", "log-likelihood")]
)
def test_the_nominal_multiplier_applies_unless_turned_off(test, family):
    X, y = rows_of([[80, 20], [20, 80], [78, 22], [21, 79]])
    peer = stats.chi2_contingency([[158, 42], [41, 159]], correction=False, lambda_=family)
    for bonferroni, multiplier in [(True, 7), (False, 1)]:
        root = hb.CHAIDClassifier(test=test, bonferroni=bonferroni).fit(X, y).tree_.root
        assert root.statistic == pytest.approx(peer.statistic)
        assert root.log_p_value == pytest.approx(math.log(multiplier * peer.pvalue))


@pytest.mark.parametrize(
    "declare",
    [
        lambda y, order: pd.Categorical(y, order, ordered=True),
        lambda y, order: pd.Series(pd.Categorical(y, order, ordered=True)),
        pytest.param(
            lambda y, order: pd.DataFrame({"y": pd.Categorical(y, order, ordered=True)}),
            marks=pytest.mark.filterwarnings("ignore:A column-vector y"),
        ),
        lambda y, order: pl.Series(y, dtype=pl.Enum(order)),
    ],
)
def test_an_ordered_target_gets_the_row_effects_test_in_its_own_order(declare):
    X, codes = rows_of([[20, 15, 5], [10, 20, 10], [4, 12, 24]])
    order = ["low", "medium", "high"]
    y = declare([order[code] for code in codes], order)
    chaid = hb.CHAIDClassifier(alpha_merge=1.0, **SMALL).fit(X, y)
    assert chaid.tree_.root.statistic == pytest.approx(27.59316901)
    assert chaid.tree_.root.df == 2
    assert chaid.predict(X.drop_duplicates()).tolist() == order


def test_p_values_that_underflow_still_rank():
    y = np.arange(2000) % 2
    X = pd.DataFrame({"a": y ^ (np.arange(2000) < 100), "b": y, "noise": np.arange(2000) // 2 % 2})
    root = hb.CHAIDClassifier().fit(X, y).tree_.root
    assert (root.feature, root.p_value) == ("b", 0)
    assert root.log_p_value == pytest.approx(math.log(2) + stats.norm.logsf(math.sqrt(2000)))
    assert [runner.feature for runner in root.runners_up] == ["a", "noise"]
    assert root.log_p_value < root.runners_up[0].log_p_value < -800
    assert root.runners_up[1].p_value == 1
    assert root.children[0].runners_up is None


def test_columns_that_tie_go_to_the_first():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 5, 900)
    y = x + rng.normal(size=900)
    for X in (np.c_[x, -x], np.c_[-x, x]):
        assert hb.CHAIDRegressor().fit(X, y).tree_.root.feature == "x0"


def test_means_are_tested_and_not_variances():
    X, y = [["a"]] * 40 + [["b"]] * 40, np.tile([1, 2, 3, 4], 20) + np.repeat([0, 100], 40)
    assert hb.CHAIDRegressor(**SMALL).fit(X, y).predict([["a"], ["b"]]).tolist() == [2.5, 102.5]


def test_a_thousand_levels():
    rng = np.random.default_rng(0)
    level = rng.integers(0, 1000, 40_000)
    y = rng.random(len(level)) < np.where(level % 2, 0.98, 0.02)
    chaid = hb.CHAIDClassifier(max_depth=1, categorical_features=[0]).fit(level[:, None], y)
    assert -math.inf < chaid.tree_.root.log_p_value < -10_000
    np.testing.assert_array_equal(chaid.predict(np.arange(1000)[:, None]), np.arange(1000) % 2)


def test_tens_of_thousands_of_levels():
    level = np.arange(20_000).repeat(20)[:, None]
    chaid = hb.CHAIDClassifier(max_depth=1, categorical_features=[0]).fit(level, level[:, 0] % 3)
    assert chaid.get_n_leaves() == 3
    assert chaid.score(level, level[:, 0] % 3) == 1


def test_bundles_keep_unlike_levels_apart():
    level = np.arange(4096).repeat(5)[:, None]
    y = 10.0 * (level[:, 0] % 2) + np.random.default_rng(0).normal(size=len(level))
    chaid = hb.CHAIDRegressor(max_depth=1, categorical_features=[0]).fit(level, y)
    np.testing.assert_array_equal(chaid.predict(level) > 5, level[:, 0] % 2)


def test_bundles_of_an_ordered_column_leave_missing_values_floating():
    x = np.append(np.arange(4096.0), [np.nan] * 100)[:, None]
    y = np.where(np.isnan(x), 2, x >= 2048).ravel()
    assert hb.CHAIDClassifier(max_depth=1, n_bins=5000).fit(x, y).score(x, y) == 1


@pytest.mark.parametrize("kind", [hb.CHAIDClassifier, hb.CHAIDRegressor])
def test_weights_are_frequencies(kind):
    X, y = mixed_table(400, seed=1)
    y = np.asarray(y > np.median(y) if kind is hb.CHAIDClassifier else y)
    weights = np.random.default_rng(0).integers(0, 5, len(y))
    copies = np.arange(len(y)).repeat(weights)
    weighted, repeated = (
        kind().fit(X, y, weights).tree_,
        kind().fit(X.iloc[copies], y[copies]).tree_,
    )
    assert weighted.max_depth > 1
    assert_same_tree(weighted, repeated)
    for name, values in weighted.split_details.items():
        np.testing.assert_allclose(values, repeated.split_details[name], atol=1e-9)


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-9), (0, 1e-200)])
def test_the_scale_of_the_target_does_not_matter(shift, scale):
    X, y = mixed_table(800, seed=2)
    assert_same_tree(
        hb.CHAIDRegressor().fit(X, y).tree_, hb.CHAIDRegressor().fit(X, y * scale + shift).tree_
    )


@pytest.mark.parametrize(
    ("missing_counts", "conditions"),
    [
        ((88, 12), ["x <= 0 or missing", "x > 0"]),
        ((12, 88), ["x <= 0", "x > 0 or missing"]),
        ((50, 50), ["x <= 0", "x > 0", "x is missing"]),
    ],
)
def test_missing_values_float_to_a_like_group(missing_counts, conditions):
    X = pd.DataFrame({"x": [0, 0, 1, 1, np.nan, np.nan]})
    chaid = hb.CHAIDClassifier(max_depth=1, alpha_merge=1.0)
    chaid.fit(X, [0, 1] * 3, [90, 10, 10, 90, *missing_counts])
    found = [child.condition for child in chaid.tree_.root.children]
    assert found == conditions


def test_one_value_against_missing():
    X, y = np.repeat([[7.0], [np.nan]], 3, axis=0), [0, 0, 0, 1, 1, 1]
    assert hb.CHAIDClassifier(**SMALL).fit(X, y).predict(X).tolist() == y


def test_what_a_node_never_met_follows_its_heaviest_child():
    chaid = hb.CHAIDClassifier().fit(*rows_of([[60, 0, 0], [0, 90, 0], [0, 0, 70]]))
    assert chaid.predict(pd.DataFrame({"x": ["new", None]})).tolist() == [1, 1]


def test_infinities_are_extreme_values():
    X, y = np.repeat([[-np.inf], [0], [np.inf]], 60, axis=0), np.repeat([0, 1, 2], 60)
    np.testing.assert_array_equal(hb.CHAIDClassifier().fit(X, y).predict(X), y)


def test_a_column_with_too_small_a_group_gives_way_to_the_next():
    y = np.repeat([0, 1], 100)
    X = pd.DataFrame({"rare": np.arange(200) < 49, "weak": (np.arange(200) % 5 < 3) == y})
    assert hb.CHAIDClassifier(min_samples_leaf=49).fit(X, y).tree_.root.feature == "rare"
    assert hb.CHAIDClassifier(min_samples_leaf=50).fit(X, y).tree_.root.feature == "weak"
    assert hb.CHAIDClassifier(min_samples_leaf=0.25).fit(X, y).tree_.root.feature == "weak"


@pytest.mark.parametrize(
    ("options", "n_leaves"),
    [
        ({"min_samples_split": 200}, 2),
        ({"min_samples_split": 201}, 1),
        ({"alpha_split": 0.005}, 2),
        ({"alpha_split": 0.004}, 1),
        ({"alpha_split": 0.004, "root_feature": "x"}, 2),
    ],
)
def test_stopping(options, n_leaves):
    chaid = hb.CHAIDClassifier(**options).fit(*rows_of([[60, 40], [40, 60]]))  # p = 0.0047
    assert chaid.get_n_leaves() == n_leaves


def test_root_feature_binds_the_root_alone(credit):
    free = hb.CHAIDClassifier().fit(*credit).tree_.root
    forced = hb.CHAIDClassifier(root_feature="Age").fit(*credit).tree_.root
    assert forced.feature == "Age" != free.feature
    assert forced.runners_up[0][:2] == (free.feature, free.p_value)
    assert {child.feature for child in forced.children} != {"Age"}


def test_importances_are_shares_of_the_fall_in_impurity(credit):
    chaid = hb.CHAIDClassifier().fit(*credit)
    falls = dict.fromkeys(chaid.feature_names_in_, 0.0)
    for node in chaid.tree_.nodes:
        if not node.is_leaf:
            below = sum(child.weight * child.impurity for child in node.children)
            falls[node.feature] += node.weight * node.impurity - below
    expected = np.array(list(falls.values()))
    np.testing.assert_allclose(chaid.feature_importances_, expected / expected.sum())


def test_tests_survive_saving_pickling_and_pruning(credit, tmp_path):
    chaid = hb.CHAIDClassifier().fit(*credit)
    root = chaid.tree_.root
    hb.save(chaid, tmp_path / "tree.hb")
    for tree in (
        hb.load(tmp_path / "tree.hb").trees[0],
        pickle.loads(pickle.dumps(chaid)).tree_,
        hb.prune(chaid, nodes=[1]).tree_,
    ):
        assert (tree.root.p_value, tree.root.runners_up) == (root.p_value, root.runners_up)


def test_sparse_rows_give_the_same_tree():
    rng = np.random.default_rng(0)
    X = rng.poisson(0.7, (600, 3)).astype(float)
    y = X[:, 0] * X[:, 1] + rng.normal(size=600)
    assert_same_tree(
        hb.CHAIDRegressor().fit(X, y).tree_, hb.CHAIDRegressor().fit(sparse.csr_array(X), y).tree_
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha_resplit": 0.1}, "above alpha_merge"),
        ({"alpha_resplit": 0.01, "exhaustive": True}, "never splits a group again"),
        ({"root_feature": "absent"}, "root_feature='absent' is not among"),
        ({"alpha_merge": 0}, "alpha_merge"),
        ({"test": "fisher"}, "'test' parameter"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        hb.CHAIDClassifier(**options).fit(*rows_of([[6, 4], [4, 6]]))


def test_several_outputs_are_refused():
    x = np.arange(10)[:, None]
    with pytest.raises(ValueError, match="one output"):
        hb.CHAIDRegressor().fit(x, np.c_[x, x])
