"""What survives packing, how much room it takes, and what the structural check refuses."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.random_trees import make_schema, random_rows, random_tree
from support.walk import walk_leaves

from hornbeam.data.table import Table
from hornbeam.model.model import Model

SCHEMA = make_schema("numeric", ("ordinal", 6), ("nominal", 5), ("nominal", 400), "ignored")
HEADER_BYTES = 32


def packed_only(trees, criterion="gini"):
    model = Model.from_trees(trees, criterion)
    return Model(model.schema, model.classes, criterion, model.packed)


@pytest.mark.parametrize(
    "options",
    [{}, {"n_outputs": 3}, {"n_classes": (2,)}, {"n_classes": (40,)}, {"n_classes": (3, 5)}],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_unpacking_gives_back_the_tree(options, seed):
    tree = random_tree(np.random.default_rng(seed), SCHEMA, 200, **options)
    unpacked = packed_only([tree]).trees[0]
    for name in ("parent", "feature", "upper", "takes_missing", "n_node_samples"):
        assert_array_equal(getattr(unpacked, name), getattr(tree, name))
    for name in ("weight", "value"):
        assert_array_equal(getattr(unpacked, name)[tree.is_leaf], getattr(tree, name)[tree.is_leaf])
        assert_allclose(getattr(unpacked, name), getattr(tree, name), atol=1e-13)
    for node in range(1, tree.node_count):
        if SCHEMA.columns[tree.feature[tree.parent[node]]].has_levels:
            assert unpacked.takes_unseen[node] == tree.takes_unseen[node]
        listed = [] if tree.takes_unseen[node] else tree.branch_levels(node)
        assert_array_equal(unpacked.branch_levels(node), listed)


def test_apply_gives_the_ids_of_the_unpacked_trees():
    rng = np.random.default_rng(0)
    model = packed_only([random_tree(rng, SCHEMA, 30, max_children=4) for _ in range(3)])
    table = Table(200, random_rows(rng, SCHEMA, 200))
    walked = np.column_stack([walk_leaves(tree, table) for tree in model.trees])
    assert_array_equal(model.leaves(table, 1), walked)


def test_a_tree_may_be_a_single_leaf():
    tree = random_tree(np.random.default_rng(0), SCHEMA, 0)
    model = packed_only([tree], "squared_error")
    model.validate()
    assert_array_equal(model.mean_values(Table(2, np.zeros((2, 5))), 1), tree.value[[0, 0]])
    assert model.trees[0].node_count == 1
    assert_array_equal(model.feature_importances(), np.zeros(5))


def test_a_thousand_classes_do_not_cost_a_thousand_numbers_a_leaf():
    rng = np.random.default_rng(0)
    for mixing, most_bytes_a_leaf in [(1, 32), (3, 64)]:
        tree = random_tree(rng, make_schema("numeric"), 500, n_classes=(1000,), mixing=mixing)
        assert len(packed_only([tree]).packed[0]) < most_bytes_a_leaf * tree.n_leaves


def test_a_test_of_few_levels_among_many_is_small():
    rng = np.random.default_rng(0)
    tree = random_tree(rng, make_schema(("nominal", 16)), 300)
    tree = replace(tree, schema=make_schema(("nominal", 50_000)), levels=tree.levels * 3000)
    assert len(packed_only([tree]).packed[0]) < 64 * tree.n_leaves


def test_equal_leaves_are_stored_once():
    tree = random_tree(np.random.default_rng(0), make_schema(("ordinal", 9)), 2000, n_classes=(2,))
    assert len(packed_only([tree]).packed[0]) < 8 * tree.node_count + 300


def test_leaves_stay_right_beyond_the_reach_of_the_index_that_shares_them():
    tree = random_tree(np.random.default_rng(0), make_schema("numeric"), 6000)
    for decimals in (3, 15):
        rounded = replace(tree, value=tree.value.round(decimals))
        unpacked = packed_only([rounded]).trees[0]
        assert_array_equal(unpacked.value[tree.is_leaf], rounded.value[tree.is_leaf])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("parent", lambda parent: parent[::-1], "preorder"),
        ("feature", lambda feature: feature + 7, "column that does not exist"),
        ("levels", lambda levels: levels + 400, "level that does not exist"),
        ("upper", lambda upper: upper * np.nan, "no upper bound"),
        ("weight", lambda weight: weight[1:], "differ in length"),
    ],
)
def test_arrays_that_are_no_tree_are_refused(name, change, message):
    tree = random_tree(np.random.default_rng(0), SCHEMA, 30)
    with pytest.raises(ValueError, match=message):
        Model.from_trees([replace(tree, **{name: change(getattr(tree, name))})], "gini")


def test_a_blob_must_fit_its_model():
    model = packed_only([random_tree(np.random.default_rng(0), SCHEMA, 9, n_classes=(3,))])
    blob = bytes(model.packed[0])
    for length in range(len(blob)):
        with pytest.raises(ValueError, match="damaged"):
            Model(SCHEMA, model.classes, "gini", [blob[:length]])
    for schema, classes in [(make_schema("numeric"), model.classes), (SCHEMA, (np.arange(2),))]:
        with pytest.raises(ValueError, match="not those of its model"):
            Model(schema, classes, "gini", [blob])


@pytest.mark.parametrize(
    ("key", "link", "message"),
    [
        (2**31, 0b0_0_001_0, "do not form a tree"),
        (2**31, 0b11_0_001_0, "do not form a tree"),
        (2**31, 0b1_0_110_0, "column that does not exist"),
        (2**31, 0b1_0_101_0, "does not suit its column"),
        (2**31, 0b1_1_001_0, "does not suit its column"),
        (0, 0b1_0_001_0, "not a number"),
        (2**20 + 1, 0b1_0_010_0, "outside the levels"),
        (2**20, 0b1_1_011_0, "level set does not suit"),
        (2**31 + 1, 0b1_1_011_0, "level set does not suit"),
        (2**20 + 1, 0b1_1_100_0, "level set does not suit"),
        (2**20, 0b1_1_100_0, "outside its pool"),
        (2**20, 0, "outside its table"),
        (1, 0, "cannot be reached"),
    ],
)
def test_a_damaged_root_is_named(key, link, message):
    blob = bytearray(packed_only([random_tree(np.random.default_rng(0), SCHEMA, 30)]).packed[0])
    struct.pack_into("<II", blob, HEADER_BYTES, key, link)
    with pytest.raises(ValueError, match=message):
        Model(SCHEMA, None, "squared_error", [blob]).validate()


@pytest.mark.parametrize("options", [{}, {"n_classes": (40,)}, {"n_classes": (3,), "mixing": 1}])
def test_whatever_passes_the_check_scores_as_it_unpacks(options):
    rng = np.random.default_rng(0)
    sound = packed_only([random_tree(rng, SCHEMA, 12, **options)])
    table, n_passed = Table(10, random_rows(rng, SCHEMA, 10)), 0
    for position in range(len(sound.packed[0])):
        blob = sound.packed[0].copy()
        blob[position] ^= 1 << rng.integers(8)
        try:
            model = Model(SCHEMA, sound.classes, "gini", [blob])
            model.validate()
        except ValueError:
            continue
        n_passed += 1
        assert_array_equal(model.leaves(table, 1)[:, 0], walk_leaves(model.trees[0], table))
    assert 0 < n_passed < len(blob)
