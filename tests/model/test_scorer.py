"""The scorer against a plain walk, over arbitrary trees and every layout of input."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from support.random_trees import make_schema, random_rows, random_tree
from support.walk import walk_leaves, walk_mean

from hornbeam.data.table import Table
from hornbeam.model.model import Model

SCHEMAS = {
    "one column": make_schema("numeric"),
    "numbers": make_schema(*["numeric"] * 7),
    "ordinal": make_schema("numeric", ("ordinal", 5), "ignored", ("ordinal", 300)),
    "masks": make_schema(("nominal", 3), ("nominal", 28), "numeric", ("ordinal", 4)),
    "bitsets": make_schema(*[("nominal", n) for n in (28, 29, 30, 31)], "numeric"),
    "lists": make_schema(("nominal", 400), "numeric", ("ordinal", 4), ("nominal", 6)),
    "mostly unread": make_schema(*["numeric"] * 2000),
}
MIXED = SCHEMAS["lists"]


def as_table(rows):
    return Table(rows.shape[0], rows)


def forest(rng, schema, n_trees=4, n_splits=40, **options):
    trees = [random_tree(rng, schema, n_splits, **options) for _ in range(n_trees)]
    return Model.from_trees(trees, "gini")


def assert_scores_as_walked(model, table, walked=None):
    walked = walked or table
    leaves = np.column_stack([walk_leaves(tree, walked) for tree in model.trees])
    assert_array_equal(model.leaves(table, 1), leaves)
    assert_array_equal(model.mean_values(table, 1), walk_mean(model.trees, walked))


@pytest.mark.parametrize("name", SCHEMAS)
@pytest.mark.parametrize(("missing", "unseen"), [(0, False), (0, True), (0.2, False), (0.2, True)])
@pytest.mark.parametrize("max_children", [2, 5])
def test_rows_reach_the_leaves_of_a_plain_walk(name, missing, unseen, max_children):
    rng = np.random.default_rng(0)
    model = forest(rng, SCHEMAS[name], n_trees=2, max_children=max_children)
    model.validate()
    rows = random_rows(rng, model.schema, 270, missing=missing, unseen=unseen)
    assert_scores_as_walked(model, as_table(rows))


@pytest.mark.parametrize(
    "options",
    [
        {"n_outputs": 6},
        {"n_classes": (1,)},
        {"n_classes": (2,)},
        {"n_classes": (3,), "mixing": 1},
        {"n_classes": (7,), "mixing": 9},
        {"n_classes": (300,), "mixing": 1},
        {"n_classes": (300,), "mixing": 3},
        {"n_classes": (2, 20, 3)},
    ],
    ids=str,
)
def test_every_kind_of_leaf_is_averaged_exactly(options):
    rng = np.random.default_rng(1)
    model = forest(rng, MIXED, n_splits=150, **options)
    model.validate()
    assert_scores_as_walked(model, as_table(random_rows(rng, MIXED, 50)))


LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda rows: rows[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    "unaligned": lambda rows: np.ndarray(rows.shape, rows.dtype, b"." + rows.tobytes(), 1),
    "columns": lambda rows: list(rows.T.copy()),
    "csr": scipy.sparse.csr_array,
    "csc": scipy.sparse.csc_array,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["numbers", "lists"])
def test_the_layout_of_a_table_makes_no_difference(layout, name):
    rng = np.random.default_rng(2)
    model = forest(rng, SCHEMAS[name])
    # The first blocks are complete, so the scorer meets its first missing value on the way.
    rows = np.vstack([random_rows(rng, model.schema, 3000, missing=m) for m in (0, 0.1, 0)])
    table = Table(len(rows), LAYOUTS[layout](rows))
    assert_array_equal(model.leaves(table, 1), model.leaves(as_table(rows), 1))
    sample = np.arange(0, len(rows), 100)
    assert_array_equal(
        model.mean_values(table, 1)[sample], walk_mean(model.trees, as_table(rows[sample]))
    )


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4"])
@pytest.mark.parametrize("order", "CF")
def test_every_dtype_is_compared_as_float64(dtype, order):
    rng = np.random.default_rng(3)
    model = forest(rng, MIXED, n_trees=2)
    values = [-3, -1, 0, 1, 2, 3, 100, 101, 1_700_000_005, 1_700_000_006]
    rows = rng.choice(values, (70, 4))
    if dtype == "f4":
        rows = np.where([False, True, False, False], rows / 10, rows)
    assert_scores_as_walked(model, as_table(rows.astype(dtype, order=order)))


def test_every_nan_is_missing():
    model = forest(np.random.default_rng(4), SCHEMAS["one column"])
    bits = [0x7FF8 << 48, 0xFFF8 << 48, 2**63 - 1, 2**64 - 1, (0x7FF0 << 48) + 1]
    assert_scores_as_walked(model, as_table(np.array(bits, np.uint64).view(float)[:, None]))


def test_results_do_not_depend_on_threads_or_batch_size():
    rng = np.random.default_rng(5)
    model = forest(rng, MIXED, n_trees=300, n_splits=3)
    rows = random_rows(rng, MIXED, 2000)
    whole = model.mean_values(as_table(rows), 1)
    assert_array_equal(whole[:5], walk_mean(model.trees, as_table(rows[:5])))
    for n_threads in (2, 7):
        assert_array_equal(model.mean_values(as_table(rows), n_threads), whole)
    for size in (0, 1, 2, 3, 100, 129, 256, 257):
        assert_array_equal(model.mean_values(as_table(rows[:size]), 3), whole[:size])


def test_trees_with_wide_links_mix_with_others():
    rng = np.random.default_rng(6)
    # 18 bits name a column, which leaves 12 for the distance to a child.
    schema = make_schema(*["ignored"] * 2**17, "numeric", ("nominal", 400), ("ordinal", 9))
    small, large = (random_tree(rng, schema, n_splits) for n_splits in (10, 7000))
    model = Model.from_trees([small, large, large, small], "squared_error")
    model.validate()
    assert len(model.packed[1]) > 12 * large.node_count
    rows = np.zeros((40, len(schema.columns)))
    rows[:, -3:] = random_rows(rng, make_schema("numeric", ("nominal", 400), ("ordinal", 9)), 40)
    assert_scores_as_walked(model, as_table(scipy.sparse.csr_array(rows)), as_table(rows))


def test_a_column_may_have_very_many_levels():
    rng = np.random.default_rng(9)
    model = forest(rng, make_schema(("nominal", 70_000), "numeric"), n_trees=2, n_splits=6)
    assert_scores_as_walked(model, as_table(random_rows(rng, model.schema, 60)))


@pytest.mark.parametrize("n_threads", [1, 3])
def test_trees_are_left_out_for_their_own_rows(n_threads):
    rng = np.random.default_rng(7)
    model = forest(rng, MIXED, n_trees=3, n_classes=(3,))
    table = as_table(random_rows(rng, MIXED, 30_001))
    in_bag = rng.random((3, table.n_rows)) < 0.6
    leaves = model.leaves(table, 1)
    values = np.array([tree.value[leaves[:, i]] for i, tree in enumerate(model.trees)])
    counts = np.where(in_bag.all(axis=0), np.nan, (~in_bag).sum(axis=0))
    expected = (values * ~in_bag[..., None, None]).sum(axis=0) / counts[:, None, None]
    bits = np.packbits(in_bag, axis=1, bitorder="little")
    assert_array_equal(model.mean_values(table, n_threads, in_bag=bits), expected)
    with pytest.raises(ValueError, match="one bit for each row"):
        model.mean_values(table, n_threads, in_bag=bits[:, 1:])


def test_a_table_that_does_not_fit_is_refused():
    model = forest(np.random.default_rng(8), SCHEMAS["numbers"])
    with pytest.raises(ValueError, match="number of columns"):
        model.mean_values(as_table(np.zeros((2, 3))), 1)
    matrix = scipy.sparse.csr_array(np.eye(7))
    matrix.indices[3] = 7
    with pytest.raises(ValueError, match="outside its shape"):
        model.mean_values(as_table(matrix), 1)
