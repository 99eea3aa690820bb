import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets, ensemble
from sklearn.exceptions import NotFittedError
from support.random_trees import make_schema, random_rows, random_tree
from support.tables import as_matrix, mixed_table
from support.walk import child_taken

import hornbeam as hb
from hornbeam import _core
from hornbeam.data.encode import encode
from hornbeam.data.table import Table

SCHEMA = make_schema(
    "numeric", ("ordinal", 5), "ignored", ("nominal", 6), ("nominal", 900), "numeric"
)


def brute_force(tree, row):
    """Shapley's own formula over every coalition; and the value of the empty one."""
    n_columns = len(row)
    coalitions = np.arange(1 << n_columns)
    reach = np.ones((tree.node_count, len(coalitions)))
    for node in np.flatnonzero(~tree.is_leaf):
        column = tree.feature[node]
        taken, is_known = child_taken(tree, node, row[column]), coalitions >> column & 1
        for child in tree.children(node):
            share = tree.weight[child] / tree.weight[node]
            reach[child] = reach[node] * np.where(is_known, child == taken, share)
    worth = np.tensordot(reach[tree.is_leaf].T, tree.value[tree.is_leaf], 1)
    values = np.zeros((n_columns, *worth.shape[1:]))
    for column in range(n_columns):
        for others in coalitions[coalitions >> column & 1 == 0].tolist():
            orders = n_columns * math.comb(n_columns - 1, others.bit_count())
            values[column] += (worth[others | 1 << column] - worth[others]) / orders
    return values, worth[0]


def assert_brute_force(trees, rows, values, base):
    for row, found in zip(rows, values, strict=True):
        each, bases = zip(*(brute_force(tree, row) for tree in trees), strict=True)
        np.testing.assert_allclose(found.ravel(), np.mean(each, axis=0).ravel(), atol=1e-12)
    np.testing.assert_allclose(base.ravel(), np.mean(bases, axis=0).ravel(), atol=1e-12)


def assert_adds_up(model, X):
    found = hb.shap_values(model, X)
    expected = model.predict(X) if found.output_names is None else model.predict_proba(X)
    np.testing.assert_allclose(found.base_values + found.values.sum(axis=1), expected, atol=1e-11)
    return found


@pytest.mark.parametrize("n_rows", [2, 19])
@pytest.mark.parametrize(
    "leaves",
    [
        {},
        {"n_outputs": 2},
        {"n_classes": (2,)},
        {"n_classes": (2,), "mixing": 1},
        {"n_classes": (3,)},
        {"n_classes": (7,), "mixing": 1},
        {"n_classes": (20,)},
        {"n_classes": (129,)},
        {"n_outputs": 70},
        {"n_classes": (2, 3)},
    ],
    ids=str,
)
def test_any_tree_matches_brute_force(leaves, n_rows):
    rng = np.random.default_rng(n_rows)
    trees = [random_tree(rng, SCHEMA, size, max_children=4, **leaves) for size in (0, 1, 6, 25)]
    rows = random_rows(rng, SCHEMA, n_rows, unseen=n_rows > 2)
    buffers = hb.Model.from_trees(trees, "gini")._buffers(Table(n_rows, rows))
    assert_brute_force(trees, rows, *_core.ShapPlan(buffers[0], 1).explain(*buffers, 1))


@pytest.mark.parametrize(
    "estimator",
    [
        hb.DecisionTreeRegressor(max_depth=6),
        hb.DecisionTreeClassifier(
            criterion="gain_ratio", nominal_split="multiway", pruning="pessimistic"
        ),
        hb.CHAIDRegressor(min_samples_split=20, min_samples_leaf=8),
        hb.RandomForestClassifier(3, max_depth=5, random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_fitted_models_match_brute_force_on_raw_tables(estimator):
    X, y = mixed_table()
    y = np.digitize(y, [5, 7]) if hasattr(estimator, "predict_proba") else y
    model = estimator.fit(X, y, sample_weight=1 + np.arange(len(X)) % 3).model_
    new = X[:8].assign(colour=["mauve", None, *X.colour[2:8]])
    found = assert_adds_up(estimator, new)
    rows = as_matrix(model.schema, encode(model.schema, new))
    assert_brute_force(list(model.trees), rows, found.values, found.base_values[0])
    np.testing.assert_array_equal(found.data, rows)


@pytest.mark.parametrize("n_rows", [1, 6])
@pytest.mark.parametrize("depth", [17, 150, 600])
def test_a_long_conjunction_is_shared_equally(depth, n_rows):
    X = np.vstack([np.eye(depth), np.zeros(depth)])
    y, kept = np.arange(depth + 1) == depth, 0.999
    weights = np.append((1 - kept) * kept ** np.arange(depth), kept**depth)
    tree = hb.DecisionTreeRegressor().fit(X, y, sample_weight=weights)
    assert tree.get_depth() == depth
    # Each split keeps the same share, so the columns are interchangeable for the last row.
    found = hb.shap_values(tree, np.zeros((n_rows, depth)))
    np.testing.assert_allclose(found.values, (1 - kept**depth) / depth, rtol=1e-9)
    assert_adds_up(tree, X[-n_rows - 1 : -1])


def test_depth_3000_in_one_column_adds_up():
    x = np.arange(3001.0)[:, None]
    tree = hb.DecisionTreeClassifier().fit(x, np.arange(3001) % 2)
    assert tree.get_depth() == 3000
    assert_adds_up(tree, x[::97])


def test_sparse_rows_give_what_dense_ones_do():
    X = sparse.random_array((300, 200), density=0.03, rng=0).tocsr()
    forest = hb.RandomForestClassifier(4, random_state=0).fit(X, np.arange(300) % 5)
    dense = assert_adds_up(forest, X[:40].toarray())
    for rows in X[:40], X[:40].tocsc():
        found = hb.shap_values(forest, rows)
        np.testing.assert_array_equal(found.values, dense.values)
        np.testing.assert_array_equal(found.data, dense.data)


@pytest.mark.parametrize("n_rows", [1, 40, 600])
def test_threads_and_instruction_sets_change_no_bit(n_rows):
    X, y = datasets.load_digits(return_X_y=True)
    forest = hb.RandomForestClassifier(6 if n_rows > 1 else 90, random_state=0).fit(X, y)
    expected, best = hb.shap_values(forest, X[:n_rows], n_jobs=1), _core.instruction_set()
    try:
        for name, n_jobs in ("portable", 2), ("avx2", 3), ("avx512", 5):
            _core.limit_instruction_set(name)
            found = hb.shap_values(forest, X[:n_rows], n_jobs=n_jobs)
            np.testing.assert_array_equal(found.values, expected.values)
            np.testing.assert_array_equal(found.base_values, expected.base_values)
    finally:
        _core.limit_instruction_set(best)


@pytest.mark.parametrize(
    ("estimator", "y", "tail"),
    [
        (hb.DecisionTreeRegressor, np.arange(6), ()),
        (hb.DecisionTreeRegressor, np.arange(12).reshape(6, 2), (2,)),
        (hb.DecisionTreeClassifier, np.zeros(6), (1,)),
        (hb.DecisionTreeClassifier, list("aabbcc"), (3,)),
        (hb.DecisionTreeClassifier, np.arange(12).reshape(6, 2) % 3, (2, 3)),
    ],
)
@pytest.mark.parametrize("n_rows", [0, 1, 6])
def test_shapes(estimator, y, tail, n_rows):
    X = np.arange(24.0).reshape(6, 4)
    found = hb.shap_values(estimator().fit(X, y).model_, X[:n_rows])
    assert found.values.shape == (n_rows, 4, *tail)
    assert found.base_values.shape == (n_rows, *tail)
    assert len(found.table) == 4
    if n_rows:
        assert found.plot(row=0).get_yticklabels()[0].get_text() == "x0 = 0"


def test_summary_table_and_plots():
    X = pd.DataFrame({"$idle^$": [1, 1, 1, 1], "colour": ["red", "red", None, "blue"]})
    tree = hb.DecisionTreeClassifier().fit(X, ["yes", "yes", "no", "no"])
    found = hb.shap_values(tree, X)
    assert str(found).splitlines() == [
        "Mean absolute SHAP value, over 4 rows:",
        "  colour   0.5",
        "  $idle^$  0",
    ]
    assert found.table.to_dict("list") == {
        "feature": ["colour", "$idle^$"],
        "mean_abs_shap": [0.5, 0],
    }
    found.plot().figure.canvas.draw()
    ax = found.plot(row=2)
    assert ax.get_yticklabels()[0].get_text() == "colour = missing"
    assert ax.get_xlabel() == "What moves the probability of “no” from 0.5 to 1"


def test_bad_arguments_are_named():
    with pytest.raises(NotFittedError):
        hb.shap_values(hb.DecisionTreeRegressor(), [[1]])
    X, y = mixed_table(40)
    with pytest.raises(ValueError, match="gappy"):
        hb.shap_values(hb.DecisionTreeRegressor().fit(X, y), X.drop(columns="gappy"))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_the_shap_package_agrees_and_draws_the_result():
    shap = pytest.importorskip("shap")
    X, y = datasets.load_wine(return_X_y=True)
    forest = ensemble.RandomForestClassifier(5, random_state=0).fit(X, y)
    ours, theirs = hb.shap_values(hb.from_sklearn(forest), X), shap.TreeExplainer(forest)(X)
    np.testing.assert_allclose(ours.values, theirs.values, atol=1e-12, strict=True)
    np.testing.assert_allclose(ours.base_values, theirs.base_values, atol=1e-12, strict=True)

    X, y = mixed_table(60)
    explanation = hb.shap_values(hb.DecisionTreeRegressor().fit(X, y), X).to_explanation()
    shap.plots.beeswarm(explanation, show=False)
    ax = shap.plots.waterfall(explanation[0], show=False)
    assert any(X.colour[0] in label.get_text() for label in ax.figure.axes[0].get_yticklabels())
