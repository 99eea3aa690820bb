import numpy as np
import pytest
from sklearn.base import clone
from support.subtrees import assert_same_tree, noisy_table

import hornbeam as hb


@pytest.fixture
def table():
    return noisy_table(300, 0)


def test_cutting_a_level_equals_growing_to_that_depth(table):
    X, y = table
    full = hb.DecisionTreeRegressor().fit(X, y)
    shallow = hb.DecisionTreeRegressor(max_depth=2).fit(X, y)
    before = full.feature_importances_
    pruned = hb.prune(full, nodes=[node for node in full.tree_.nodes if node.depth >= 2])
    assert_same_tree(pruned.tree_, shallow.tree_)
    np.testing.assert_allclose(pruned.feature_importances_, shallow.feature_importances_)
    np.testing.assert_array_equal(pruned.apply(X), shallow.apply(X))
    assert [n.gap for n in pruned.tree_.nodes] == [n.gap for n in shallow.tree_.nodes]
    assert full.score(X, y) == 1
    np.testing.assert_array_equal(full.feature_importances_, before)
    assert_same_tree(hb.prune(full, nodes=[]).tree_, full.tree_)


def test_n_leaves_is_met_and_follows_the_path(table):
    X, y = table
    full = hb.DecisionTreeRegressor(max_leaf_nodes=25).fit(X, y)
    assert [hb.prune(full, n_leaves=n).get_n_leaves() for n in range(1, 27)] == [*range(1, 26), 25]
    for alpha in full.cost_complexity_pruning_path(X, y).ccp_alphas:
        refitted = clone(full).set_params(ccp_alpha=alpha).fit(X, y).tree_
        assert_same_tree(hb.prune(full, alpha=alpha).tree_, refitted)
        assert_same_tree(hb.prune(full, n_leaves=refitted.n_leaves).tree_, refitted)


def test_a_classifier_goes_on_along_its_own_path():
    model = hb.DecisionTreeClassifier(pruning="cost_complexity", pruning_rule="min")
    path = model.fit(*noisy_table(800, 0, 3)).pruning_path_
    sizes = [hb.prune(model, alpha=alpha).get_n_leaves() for alpha in path["alpha"]]
    assert sizes == np.minimum(path["n_leaves"], model.get_n_leaves()).tolist()


def test_a_loaded_model_prunes_to_a_model(table, tmp_path):
    X, y = table
    full = hb.DecisionTreeRegressor(nominal_split="multiway").fit(X, y)
    hb.save(full, tmp_path / "tree.hb")
    pruned = hb.prune(hb.load(tmp_path / "tree.hb"), n_leaves=9)
    assert isinstance(pruned, hb.Model)
    np.testing.assert_array_equal(pruned.predict(X), hb.prune(full, n_leaves=9).predict(X))


def test_chaid_keeps_the_tests_of_the_splits_that_stay(credit):
    full = hb.CHAIDClassifier().fit(*credit)
    pruned = hb.prune(full, nodes=full.tree_.root.children)
    assert pruned.get_n_leaves() == len(full.tree_.root.children)
    assert pruned.tree_.root.p_value == full.tree_.root.p_value
    assert hb.prune(full, n_leaves=7).get_n_leaves() <= 7 < full.get_n_leaves()


@pytest.mark.parametrize("criterion", ["squared_error", "poisson"])
def test_a_tree_of_a_forest_prunes_as_a_lone_one_does(table, criterion):
    X, y = table[0][["a", "b"]], np.exp(table[1] / 2)
    settings = {"criterion": criterion, "min_samples_leaf": 10}
    forest = hb.BaggedTreesRegressor(2, bootstrap=False, **settings).fit(X, y)
    lone = hb.DecisionTreeRegressor(ccp_alpha=0.05, **settings).fit(X, y)
    pruned = hb.prune(forest.estimators_[0], alpha=0.05)
    np.testing.assert_allclose(pruned.predict(X), lone.predict(X), rtol=1e-6)
    with pytest.raises((TypeError, ValueError), match="estimators_"):
        hb.prune(forest, n_leaves=2)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, ValueError, "exactly one"),
        ({"n_leaves": 2, "alpha": 0.1}, ValueError, "exactly one"),
        ({"nodes": [99]}, ValueError, "no node 99"),
        ({"nodes": [-1]}, ValueError, "0 or more"),
        ({"nodes": [1.5]}, TypeError, "an integer"),
        ({"n_leaves": 0}, ValueError, "n_leaves"),
        ({"alpha": float("nan")}, ValueError, "alpha"),
        ({"alpha": 1, "risk": "misclassification"}, ValueError, "classification tree"),
        ({"alpha": 1, "risk": "gini"}, ValueError, "'impurity' or"),
    ],
)
def test_bad_arguments_are_named(hours, arguments, error, message):
    with pytest.raises(error, match=message):
        hb.prune(hb.DecisionTreeRegressor().fit(*hours), **arguments)


def test_a_bare_tree_is_pruned_by_a_mask(table):
    full, shallow = (hb.DecisionTreeRegressor(max_depth=d).fit(*table).tree_ for d in (None, 2))
    assert_same_tree(hb.prune(full, nodes=full.depth == 2), shallow)
    assert hb.prune(full, n_leaves=5).n_leaves == 5
