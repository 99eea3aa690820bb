"""Every split that the builder makes, against a search of all splits."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import datasets
from sklearn import tree as sklearn_tree
from support import brute_force
from support.problems import INSTRUCTION_SETS, TASKS, assert_same_tree, make_problem
from support.walk import walk_paths

import hornbeam as hb
from hornbeam.growth.options import GrowthOptions

SHAPE = ("parent", "feature", "upper", "levels", "takes_missing", "n_node_samples")


def rows_by_node(tree, problem):
    reached = np.zeros((tree.node_count, len(problem.X)), bool)
    for row, path in enumerate(walk_paths(tree, problem.table)):
        reached[path, row] = problem.weights[row] > 0
    return reached


def assert_every_split_is_best(tree, problem, options):
    criterion = options.criterion
    nominal = [column.kind == "nominal" for column in problem.schema.columns]
    limits = options.min_samples_leaf, options.min_weight_fraction_leaf * problem.weights.sum()
    reached = rows_by_node(tree, problem)
    for node, rows in enumerate(reached):
        X, y, w = problem.X[rows], problem.target.values[rows], problem.weights[rows]
        assert tree.n_node_samples[node] == rows.sum() >= options.min_samples_leaf
        assert tree.weight[node] == pytest.approx(w.sum())
        assert tree.impurity[node] * w.sum() == pytest.approx(brute_force.loss(criterion, y, w))
        if (y == y[0]).all() or tree.depth[node] == options.max_depth:
            assert tree.is_leaf[node]
            continue
        best = brute_force.best_gain(criterion, X, nominal, y, w, *limits)
        assert tree.is_leaf[node] == (best is None)
        if best is not None:
            made = brute_force.gain(criterion, y, w, reached[node + 1][rows])
            assert made == pytest.approx(best, rel=1e-9, abs=1e-10)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("task", TASKS, ids=str)
def test_each_method_and_instruction_set_finds_the_best_splits(task, seed, use_instruction_set):
    # Subsets of levels are a heuristic for the absolute error.
    problem = make_problem(task, seed, n_rows=45, levels=task[0] != "absolute_error")
    limits = [{}, {"min_samples_leaf": 3}, {"min_weight_fraction_leaf": 0.07}][seed]
    options = GrowthOptions(task[0], **limits)
    builder = problem.builder()
    checked = builder.grow_tree(options, problem.weights)
    assert_every_split_is_best(checked, problem, options)

    for _ in filter(use_instruction_set, INSTRUCTION_SETS):
        for method in ["fastest", "network", "buckets", "sorted"]:
            tree = builder.grow_tree(replace(options, search_method=method), problem.weights)
            assert_same_tree(tree, checked)
        tree = problem.builder(as_sparse=True).grow_tree(options, problem.weights)
        assert_same_tree(tree, checked)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("task", TASKS, ids=str)
def test_large_nodes_give_the_tree_that_plain_sorting_gives(task, seed, use_instruction_set):
    """Here buckets are skipped by their bounds, and blocks of eight columns fill up."""
    problem = make_problem(task, seed, n_rows=3000, n_columns=11)
    options = GrowthOptions(task[0], max_depth=6, min_samples_leaf=[1, 1, 7][seed])
    builder = problem.builder(n_threads=2)
    plain = builder.grow_tree(replace(options, search_method="sorted"), problem.weights)
    for _ in filter(use_instruction_set, INSTRUCTION_SETS):
        assert_same_tree(builder.grow_tree(options, problem.weights), plain)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("task", [("entropy", 2, 1), ("squared_error", 0, 1)], ids=str)
def test_limits_rule_out_only_the_buckets_that_they_should(task, seed):
    problem = make_problem(task, seed, n_rows=5000, n_columns=4, levels=False)
    directions = np.array([1, -1, -1, 1], np.int8)
    options = GrowthOptions(task[0], min_weight_fraction_leaf=0.02, monotonic=directions)
    builder = problem.builder()
    plain = builder.grow_tree(replace(options, search_method="sorted"), problem.weights)
    assert plain.n_leaves > 2
    assert_same_tree(builder.grow_tree(options, problem.weights), plain)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_classes_are_parted_as_in_scikit_learn(criterion, n_classes):
    X, y = datasets.make_classification(2000, n_informative=8, n_classes=n_classes, random_state=0)
    X, weights = X.astype(np.float32), np.random.default_rng(0).exponential(size=len(y))
    settings = {"criterion": criterion, "min_samples_leaf": 40, "min_impurity_decrease": 1e-4}
    ours = hb.DecisionTreeClassifier(**settings).fit(X, y, weights)
    theirs = sklearn_tree.DecisionTreeClassifier(**settings, random_state=0).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize("limit", [{"min_samples_leaf": 10}, {"max_leaf_nodes": 40}], ids=str)
def test_numbers_are_parted_as_in_scikit_learn(limit):
    X, y = datasets.make_friedman1(3000, noise=1, random_state=0)
    X = X.astype(np.float32)
    ours = hb.DecisionTreeRegressor(**limit).fit(X, y)
    theirs = sklearn_tree.DecisionTreeRegressor(**limit, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("seed", range(4))
def test_many_levels_and_classes_come_close_to_the_best_subset(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(13, size=400)
    y = (rng.random((400, 1)) > rng.dirichlet(np.ones(4), 13).cumsum(1)[codes]).sum(1)
    tree = hb.DecisionTreeClassifier(max_depth=1, categorical_features=[0]).fit(codes[:, None], y)
    best = brute_force.best_gain("gini", codes[:, None] * 1.0, [True], y[:, None], np.ones(400))
    assert 400 * tree.tree_.root.gain >= 0.98 * best


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_tens_of_thousands_of_levels(n_classes):
    codes = np.tile(np.arange(30_000), 2)[:, None]
    y = np.random.default_rng(0).integers(n_classes or 100, size=30_000)[codes[:, 0]]
    kind = hb.DecisionTreeClassifier if n_classes else hb.DecisionTreeRegressor
    tree = kind(categorical_features=[0]).fit(codes, y)
    assert tree.get_n_leaves() == len(np.unique(y))
    np.testing.assert_array_equal(tree.predict(codes), y)


@pytest.mark.parametrize("task", TASKS, ids=str)
def test_units_do_not_change_the_tree(task):
    problem = make_problem(task, seed=1, n_rows=300)
    options = GrowthOptions(task[0])
    expected = problem.builder().grow_tree(options, problem.weights)
    for factor in [1e-150, 0.1, 3e150]:
        scaled = problem
        if not task[1]:
            shift = 0 if task[0] == "poisson" else 7
            values = (problem.target.values + shift) * factor
            scaled = replace(problem, target=replace(problem.target, values=values))
        assert_same_tree(
            scaled.builder().grow_tree(options, problem.weights * factor), expected, SHAPE
        )


@pytest.mark.parametrize("task", TASKS, ids=str)
def test_a_whole_weight_is_that_many_copies(task):
    problem = make_problem(task, seed=4, n_rows=200)
    rows = np.repeat(np.arange(200), problem.weights.astype(int))
    copies = replace(problem, X=problem.X[rows], target=problem.target.take(rows))
    weighted = problem.builder().grow_tree(GrowthOptions(task[0]), problem.weights)
    repeated = copies.builder().grow_tree(GrowthOptions(task[0]))
    assert_same_tree(weighted, repeated, SHAPE[:-1])
    np.testing.assert_allclose(weighted.value, repeated.value, atol=1e-12)
