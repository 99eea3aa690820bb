"""`Model` as its users meet it."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.exceptions import NotFittedError
from support.random_trees import make_schema, random_rows, random_tree
from support.walk import walk_mean, walk_paths

import hornbeam as hb
from hornbeam.data.encode import encode
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Table
from hornbeam.model.model import Model, as_model, as_tree

SCHEMA = make_schema(*["numeric"] * 4)
X = random_rows(np.random.default_rng(0), SCHEMA, 60)
TABLE = Table(len(X), X)


def make_model(n_trees=3, classes=None, schema=SCHEMA, **options):
    rng, n_classes = np.random.default_rng(1), tuple(map(len, classes or ()))
    trees = [random_tree(rng, schema, 20, n_classes=n_classes, **options) for _ in range(n_trees)]
    labels = classes and tuple(map(np.array, classes))
    return Model.from_trees([replace(tree, classes=labels) for tree in trees], "gini")


def without_full_trees(model):
    return Model(model.schema, model.classes, model.criterion, model.packed)


@pytest.mark.parametrize("n_copies", [1, 500])
def test_predict_is_the_first_most_probable_class(n_copies):
    model, rows = make_model(classes=[["a", "b", "c"]]), np.tile(X, (n_copies, 1))
    shares = model.predict_proba(rows)
    assert_array_equal(shares[-len(X) :], walk_mean(model.trees, TABLE)[:, 0])
    assert_array_equal(model.predict(rows), model.classes[0][shares.argmax(axis=1)])


def test_several_outputs_take_the_shapes_of_scikit_learn():
    regressor = make_model(n_outputs=2)
    assert_array_equal(regressor.predict(X), walk_mean(regressor.trees, TABLE)[..., 0])

    model = make_model(classes=[["no", "yes"], [10, 20, 30]])
    first, second = model.predict_proba(X)
    means = walk_mean(model.trees, TABLE)
    assert_array_equal(first, means[:, 0, :2])
    assert_array_equal(second, means[:, 1])
    expected = [[["no", "yes"][a], 10 * (b + 1)] for a, b in means.argmax(axis=2)]
    assert model.predict(X).tolist() == expected


def test_a_record_a_frame_and_encoded_rows_agree():
    columns = Column("age"), Column("pet", "nominal", ("ant", "bee", "cat"))
    model = make_model(schema=Schema(columns, named=True))
    frame = pd.DataFrame({"pet": ["cat", None, "dog", "ant"], "age": [0.1, 3, np.nan, -1]})
    encoded = np.column_stack([frame["age"], [2, -1, 3, 0]])
    expected = walk_mean(model.trees, Table(4, encoded)).ravel()
    assert_array_equal(model.predict(frame), expected)
    singles = [model.predict_one(record) for record in frame.to_dict("records")]
    assert singles == expected.tolist()
    assert {type(single) for single in singles} == {float}


@pytest.mark.parametrize("to_sparse", [scipy.sparse.csr_matrix, scipy.sparse.csc_array])
def test_sparse_rows_score_as_dense_ones(to_sparse):
    model = make_model()
    assert_array_equal(model.predict(to_sparse(X)), model.predict(X))
    assert_array_equal(model.apply(to_sparse(X)), model.apply(X))


@pytest.mark.parametrize("max_children", [2, 4])
def test_decision_path_marks_the_nodes_of_a_plain_walk(max_children):
    model = make_model(max_children=max_children)
    indicator, starts = model.decision_path(X)
    assert_array_equal(np.diff(starts), [tree.node_count for tree in model.trees])
    for i, tree in enumerate(model.trees):
        paths, lone = walk_paths(tree, TABLE), model.tree_model(i)
        assert indicator[:, starts[i] : starts[i + 1]].tolil().rows.tolist() == paths
        assert lone.decision_path(X).tolil().rows.tolist() == paths
        assert lone.apply(X).tolist() == [path[-1] for path in paths]


def test_a_selection_is_a_forest_of_those_trees():
    model = without_full_trees(make_model(4))
    assert_array_equal(model.select([3, 1]).predict(X), walk_mean(model.trees[::-2], TABLE).ravel())
    assert model.select([2]).apply(X).shape == (len(X), 1)
    assert model.select([2]).packed[0] is model.packed[2]
    with pytest.raises(IndexError):
        model.tree_model(4)
    with pytest.raises(ValueError, match="got 0 trees"):
        model.select([])


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_importances_and_impurities_are_derived_as_scikit_learn_stores_them(criterion, n_outputs):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 4))
    y = np.digitize(rows[:, :n_outputs] + rng.normal(size=(300, 1)), [-1, 0, 1]).squeeze() + 1
    is_classifier = criterion in ("gini", "entropy")
    kind = ensemble.RandomForestClassifier if is_classifier else ensemble.RandomForestRegressor
    peer = kind(5, criterion=criterion, min_samples_leaf=3, random_state=0).fit(rows, y)
    model = without_full_trees(hb.from_sklearn(peer))
    assert_allclose(model.feature_importances(), peer.feature_importances_)
    impurity = peer.estimators_[0].tree_.impurity
    assert_allclose(model.trees[0].impurity, impurity if is_classifier else np.nan, atol=1e-12)
    kept = Model.from_trees(model.trees, criterion)
    assert_allclose(kept.feature_importances(), peer.feature_importances_)


def test_threads_may_share_a_model():
    model = without_full_trees(make_model(20))
    batches = [np.tile(X, (n_copies, 1))[1:] for n_copies in (1, 2, 100)] * 8
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda rows: (model.predict(rows), model.apply(rows)), batches))
    for rows, (predictions, leaves) in zip(batches, results, strict=True):
        assert_array_equal(predictions, model.predict(rows, n_jobs=1))
        assert_array_equal(leaves, model.apply(rows, n_jobs=1))


def test_a_model_is_freed_without_the_garbage_collector():
    model = without_full_trees(make_model())
    assert model.apply(X).max() < max(tree.node_count for tree in model.trees)
    blob = weakref.ref(model.packed[0])
    gc.disable()
    try:
        del model
        assert blob() is None
    finally:
        gc.enable()


def test_mistakes_are_named():
    model = make_model()
    with pytest.raises(ValueError, match="no class probabilities"):
        model.predict_proba(X)
    with pytest.raises(ValueError, match="n_jobs=0"):
        model.predict(X, n_jobs=0)
    with pytest.raises(ValueError, match=r"forest\.estimators_\[i\]"):
        as_tree(model)
    with pytest.raises(NotFittedError):
        as_model(hb.DecisionTreeClassifier())
    with pytest.raises(TypeError, match="from_sklearn"):
        as_model(ensemble.RandomForestClassifier())
    assert as_tree(model.tree_model(1)) is as_tree(model.trees[1]) is model.trees[1]


@pytest.mark.parametrize("kind", ["RandomForestClassifier", "ExtraTreesClassifier"])
def test_a_fitted_forest_scores_a_raw_table_as_its_trees_do(kind, credit):
    frame, y = credit
    model = getattr(hb, kind)(3, random_state=0).fit(frame, y).model_
    model.validate()
    rows = frame[:200]
    walked = walk_mean(model.trees, encode(model.schema, rows))
    assert_array_equal(model.predict_proba(rows), walked[:, 0])


def test_a_very_deep_tree_is_scored_and_unpacked():
    x = np.arange(3000.0)[:, None]
    tree = hb.DecisionTreeClassifier().fit(x, np.arange(3000) % 2)
    model = without_full_trees(tree.model_)
    assert model.trees[0].max_depth == 2999
    assert_array_equal(model.trees[0].upper, tree.tree_.upper)
    assert_array_equal(model.predict(x), np.arange(3000) % 2)
    assert_array_equal(model.decision_path(x[-1:]).sum(), 3000)
