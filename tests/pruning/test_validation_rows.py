import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import LeaveOneGroupOut
from support.subtrees import assert_same_tree, node_costs, noisy_table, row_losses, smallest_best

import hornbeam as hb

CLASSES = [(hb.DecisionTreeRegressor, 0), (hb.DecisionTreeClassifier, 3)]
METHODS = [{"pruning": "cost_complexity"}, {"pruning": "reduced_error"}, {"early_stopping": True}]


@pytest.mark.parametrize("nominal_split", ["binary", "multiway"])
@pytest.mark.parametrize(("kind", "n_classes"), CLASSES)
@pytest.mark.parametrize("seed", range(6))
def test_reduced_error_gives_the_smallest_best_subtree(kind, n_classes, nominal_split, seed):
    X, y = noisy_table(80, seed, n_classes)
    X_val, y_val = noisy_table(30, seed + 100, n_classes)
    weights = np.random.default_rng(seed).integers(0, 4, 30) * 0.1
    full = kind(max_leaf_nodes=12, nominal_split=nominal_split).fit(X, y)
    pruned = clone(full).set_params(pruning="reduced_error")
    pruned.fit(X, y, X_val=X_val, y_val=y_val, sample_weight_val=weights)
    costs = node_costs(full, X_val, y_val, weights)
    best = smallest_best(full.tree_, costs)
    assert_same_tree(pruned.tree_, full.tree_.collapse(best))
    path = pruned.pruning_path_
    assert path["n_leaves"][[0, -1]].tolist() == [1, full.get_n_leaves()]
    assert path["validation_error"][path["n_leaves"] == len(best)] == pytest.approx(
        [costs[list(best)].sum()]
    )


@pytest.mark.parametrize("patience", [1, 3, 90])
@pytest.mark.parametrize(("kind", "n_classes"), CLASSES)
def test_early_stopping_equals_growing_one_split_at_a_time(kind, n_classes, patience):
    X, y = noisy_table(500, 0, n_classes)
    X_val, y_val = noisy_table(300, 1, n_classes)
    weights = np.random.default_rng(0).uniform(1, 2, 500)
    grown = [hb.prune(kind(max_depth=1).fit(X, y, weights), nodes=0)]
    errors = [row_losses(grown[0], X_val, y_val).mean()]
    while len(errors) - 1 - np.argmin(errors) < patience:
        grown.append(kind(max_leaf_nodes=len(grown) + 1).fit(X, y, weights))
        errors.append(row_losses(grown[-1], X_val, y_val).mean())
    model = kind(early_stopping=True, n_iter_no_change=patience)
    model.fit(X, y, weights, X_val=X_val, y_val=y_val)
    np.testing.assert_allclose(model.pruning_path_["validation_error"], errors)
    assert_same_tree(model.tree_, grown[np.argmin(errors)].tree_)


def test_early_stopping_goes_on_while_it_gains():
    X = np.arange(700.0)[:, None]
    model = hb.DecisionTreeRegressor(early_stopping=True)
    assert model.fit(X, X[:, 0], X_val=X, y_val=X[:, 0]).get_n_leaves() == 700
    model.set_params(max_leaf_nodes=100)
    assert model.fit(X, X[:, 0], X_val=X, y_val=X[:, 0]).get_n_leaves() == 100


@pytest.mark.parametrize("method", METHODS)
def test_validation_rows_take_the_class_weights_of_training_and_leave_growth_alone(method):
    X, y = noisy_table(300, 0, 4)
    X_val, y_val = noisy_table(200, 1, 2)
    y, y_val = (y == 3) * 1, np.where(np.arange(200) < 5, 7, y_val)
    X_val.loc[:20, "level"] = "unseen"
    model = hb.DecisionTreeClassifier(class_weight="balanced", **method)
    model.fit(X, y, X_val=X_val[X.columns[::-1]], y_val=y_val)
    full = hb.DecisionTreeClassifier(class_weight="balanced").fit(X, y)
    pairs = set(zip(full.apply(X), model.apply(X), strict=True))
    assert len(pairs) == full.get_n_leaves()
    assert model.classes_.tolist() == [0, 1]

    path, factors = model.pruning_path_, np.array([2 / 3, 2, *[1] * 6])
    chosen = path["n_leaves"] == model.get_n_leaves()
    for name, rows, labels in [("train_error", X, y), ("validation_error", X_val, y_val)]:
        error = np.average(row_losses(model, rows, labels), weights=factors[labels])
        assert path[name][chosen] == pytest.approx([error])


@pytest.mark.parametrize("method", METHODS[1:])
def test_validation_fraction_is_stratified_and_kept_from_growth(method):
    X, y = noisy_table(1000, 0, 10)
    tree = hb.DecisionTreeClassifier(**method).fit(X, y == 9).tree_
    assert tree.n_node_samples[0] == 700
    assert tree.value[0, 0] == pytest.approx([0.9, 0.1])


@pytest.mark.parametrize("method", METHODS)
def test_rows_of_no_weight_are_absent(method):
    X, y = noisy_table(300, 0)
    kept = np.random.default_rng(0).random(300) < 0.7
    model = hb.DecisionTreeRegressor(random_state=3, **method)
    assert_same_tree(clone(model).fit(X, y, kept).tree_, model.fit(X[kept], y[kept]).tree_)


@pytest.mark.parametrize("method", [*METHODS, {"pruning": "pessimistic"}])
def test_rare_classes_and_tiny_tables_fit(method):
    X, y = noisy_table(200, 0, 2)
    y[:3] = [2, 3, 3]
    model = hb.DecisionTreeClassifier(**method)
    assert model.fit(X, y).tree_.value[0].min() > 0
    assert model.fit([[0], [1], [2], [3]], [5, 5, 5, 5]).pruning_path_["n_leaves"].tolist() == [1]


@pytest.mark.parametrize("method", METHODS)
def test_sparse_rows_and_a_repeated_output_change_nothing(method):
    X, y = noisy_table(200, 0)
    X = X[["a", "b"]].to_numpy().clip(0)
    model = hb.DecisionTreeRegressor(min_samples_leaf=4, **method)
    plain = clone(model).fit(X, y).pruning_path_
    for name, values in model.fit(sparse.csr_array(X), np.c_[y, y]).pruning_path_.items():
        np.testing.assert_allclose(values, plain[name])


def test_a_refit_without_pruning_drops_the_path(hours):
    model = hb.DecisionTreeRegressor(pruning="cost_complexity").fit(*hours)
    assert model.get_n_leaves() == 2
    assert not hasattr(model.set_params(pruning=None).fit(*hours), "pruning_path_")


X_VAL = {"X_val": [[1.0], [2.0]], "y_val": [1, 2]}
EARLY = {"early_stopping": True}


@pytest.mark.parametrize(
    ("settings", "given", "message"),
    [
        ({"pruning": "reduced_error", **EARLY}, {}, "reduced_error' and early_stopping"),
        ({"pruning": "cost_complexity", "ccp_alpha": 0.1}, {}, "and ccp_alpha=0.1"),
        ({"ccp_alpha": 0.1, **EARLY}, {}, "early_stopping=True and ccp_alpha"),
        ({}, X_VAL, "X_val would go unused"),
        ({"pruning": "pessimistic"}, X_VAL, "X_val would go unused"),
        ({}, {"groups": range(8)}, "groups would go unused"),
        (EARLY, {"groups": range(8), **X_VAL}, "groups would go unused"),
        (EARLY, {"X_val": [[1.0]]}, "both X_val and y_val"),
        (EARLY, {"sample_weight_val": [1.0]}, "both X_val and y_val"),
        (EARLY, {**X_VAL, "y_val": [1]}, "y_val.*inconsistent numbers"),
        (EARLY, {**X_VAL, "y_val": ["a", "b"]}, "y_val.*none of the classes"),
        (EARLY, {**X_VAL, "X_val": [[1, 2], [3, 4]]}, "X_val.*2 features"),
        (EARLY, {**X_VAL, "sample_weight_val": [0, 0]}, "sample_weight_val.*zero"),
        (EARLY, {"X_val": np.empty((0, 1)), "y_val": []}, "no rows"),
        ({"pruning": "cost_complexity", "cv": []}, {}, "no fold"),
        ({"pruning": "cost_complexity", "cv": 1}, {}, "'cv' parameter"),
        ({"root_feature": "age"}, {}, "root_feature='age' is not among"),
        ({"root_feature": 1}, {}, "root_feature=1 is not among"),
    ],
)
def test_contradictions_are_named(hours, settings, given, message):
    with pytest.raises(ValueError, match=message):
        hb.DecisionTreeClassifier(**settings).fit(*hours, **given)


@pytest.mark.parametrize("settings", [{"pruning": "pessimistic"}, {"criterion": "gain_ratio"}])
def test_c45_is_for_classes(hours, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        hb.DecisionTreeRegressor(**settings).fit(*hours)


def test_folds_may_be_masks():
    X, y = noisy_table(90, 0)
    masks = [(np.arange(90) % 3 != fold, np.arange(90) % 3 == fold) for fold in range(3)]
    positions = [tuple(map(np.flatnonzero, fold)) for fold in masks]
    first, second = (
        hb.DecisionTreeRegressor(pruning="cost_complexity", cv=cv).fit(X, y).pruning_path_
        for cv in (masks, positions)
    )
    np.testing.assert_equal(first, second)


def test_with_fewer_groups_than_folds_each_group_is_a_fold():
    X, y = noisy_table(90, 0)
    tree, groups = hb.DecisionTreeRegressor(pruning="cost_complexity"), np.arange(90) % 3
    by_default = tree.fit(X, y, groups=groups).pruning_path_["validation_error"]
    each = tree.set_params(cv=LeaveOneGroupOut()).fit(X, y, groups=groups).pruning_path_
    np.testing.assert_allclose(by_default, each["validation_error"])
