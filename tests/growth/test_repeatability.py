"""A seed fixes the model, whatever the threads and the instruction set."""

import numpy as np
import pytest
from support.problems import INSTRUCTION_SETS, TASKS, assert_same_tree, make_problem

from hornbeam.growth.options import GrowthOptions, Sampling
from hornbeam.growth.sampling import draw_counts, in_bag_bits
from hornbeam.model.model import Model


@pytest.mark.parametrize("settings", [{}, {"max_leaf_nodes": 50}, {"max_features": 3}], ids=str)
@pytest.mark.parametrize("task", [("gini", 4, 1), ("squared_error", 0, 1)], ids=str)
def test_a_lone_tree_is_the_same_on_any_number_of_threads(task, settings):
    problem = make_problem(task, seed=2, n_rows=4000, n_columns=20)
    options = GrowthOptions(task[0], **settings)
    one, three = (problem.builder(n).grow_tree(options, problem.weights) for n in (1, 3))
    assert_same_tree(one, three)


@pytest.mark.parametrize("random_thresholds", [False, True])
@pytest.mark.parametrize("task", TASKS, ids=str)
def test_a_forest_is_the_same_bit_for_bit(task, random_thresholds, use_instruction_set):
    problem = make_problem(task, seed=2, n_rows=1200, n_columns=9)
    options = GrowthOptions(
        task[0], max_features=5, random_thresholds=random_thresholds, in_ensemble=True
    )
    arguments = options, Sampling(7, n_draws=1200), problem.weights
    expected = problem.builder().grow_packed(*arguments, range(3))
    for _ in filter(use_instruction_set, INSTRUCTION_SETS):
        later = problem.builder(n_threads=2).grow_packed(*arguments, range(1, 3))
        assert [blob.tobytes() for blob in later] == [blob.tobytes() for blob in expected[1:]]


@pytest.mark.parametrize("task", TASKS, ids=str)
def test_packed_trees_score_as_full_ones_do(task):
    problem = make_problem(task, seed=2, n_rows=300)
    arguments = GrowthOptions(task[0], max_features=2), Sampling(1, 300), None, range(4)
    builder = problem.builder()
    packed = Model(problem.schema, problem.target.classes, task[0], builder.grow_packed(*arguments))
    full = Model.from_trees(builder.grow_trees(*arguments), task[0])
    np.testing.assert_array_equal(
        packed.mean_values(problem.table, 1), full.mean_values(problem.table, 1)
    )


def test_weights_are_the_chances_of_being_drawn():
    problem = make_problem(("gini", 2, 1), seed=0, n_rows=6)
    weights = np.array([0, 1, 2, 3, 0, 14.0])
    sampling = Sampling(0, n_draws=200_000)
    counts = draw_counts(sampling, problem.target, weights, tree=3)
    np.testing.assert_allclose(counts / 200_000, weights / 20, rtol=0.03)
    bits = in_bag_bits(sampling, problem.target, weights, range(3, 4), 1)
    np.testing.assert_array_equal(np.unpackbits(bits[0], count=6, bitorder="little"), weights > 0)
