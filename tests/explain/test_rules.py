"""Rules are read back from their text, as a user would read them."""

import operator
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from support.random_trees import make_schema, random_rows, random_tree
from support.readable import HOSTILE_LEVELS, HOSTILE_NAME, chain, hostile_tree, many_levels
from support.tables import SIZES, mixed_table

import hornbeam as hb
from hornbeam.data.table import Table

COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def matches(condition, X, known):
    """Which rows meet a rule. `known` has the training levels of each column, in order."""
    result = np.ones(len(X), dtype=bool)
    names = []
    for part in condition.split(" and "):
        test, *others = part.strip("()").split(" or ")
        name = next(word for word in test.split() if word in X.columns)
        names.append(name)
        x, levels = X[name], known.get(name)
        unseen = x.notna() & ~x.isin(levels or [])
        special = {"missing": x.isna(), "unseen": unseen, "not missing": x.notna()}
        special["any known level"] = x.notna() & ~unseen
        if test.startswith(f"{name} is "):
            met = special[test.removeprefix(f"{name} is ")]
        elif found := re.fullmatch(rf"{name} (=|!=|in|not in) \{{?(.*?)\}}?", test):
            listed = x.astype(str).isin(found[2].split(", "))
            met = x.notna() & (listed == (found[1] in ("=", "in")))
        else:
            met = compare(test.split(" "), name, x, levels)
        result &= np.logical_or.reduce([met, *(special[other] for other in others)])
    assert len(names) == len(set(names)), "conditions on one column are merged"
    return result


def compare(words, name, x, levels):
    read = pd.Timestamp if x.dtype.kind == "M" else float
    if levels:
        x, read = x.map({level: i for i, level in enumerate(levels)}).astype(float), levels.index
    terms = re.split(" (<=|<|>=|>) ", " ".join(words))
    values = [x if term == name else read(term) for term in terms[::2]]
    tests = [COMPARE[sign](*values[i : i + 2]) for i, sign in enumerate(terms[1::2])]
    return np.logical_and.reduce(tests)


def assert_each_row_meets_only_its_rule(m, X, known, leaves):
    for rule in hb.rules(m):
        met = matches(rule.condition, X, known)
        np.testing.assert_array_equal(met, leaves == rule.leaf, err_msg=rule)


FITS = {
    "cart": lambda X, y: hb.DecisionTreeRegressor(max_leaf_nodes=30).fit(X, y),
    "c45": lambda X, y: hb.DecisionTreeClassifier(
        criterion="gain_ratio", nominal_split="multiway", max_depth=4
    ).fit(X, y > np.median(y)),
    "chaid": lambda X, y: hb.CHAIDRegressor(min_samples_split=20, min_samples_leaf=5).fit(X, y),
    "forest": lambda X, y: (
        hb.RandomForestRegressor(2, max_depth=5, random_state=0).fit(X, y).estimators_[1]
    ),
}


@pytest.mark.parametrize("kind", FITS)
def test_each_row_matches_exactly_the_rule_of_its_leaf(kind):
    X, y = mixed_table(400)
    fitted = FITS[kind](X, y)
    known = {"colour": list(X["colour"].dropna().unique()), "size": SIZES}
    rng = np.random.default_rng(1)
    new = mixed_table(500, seed=1)[0].astype({"size": object, "flag": object})
    new.loc[rng.random(500) < 0.15, "colour"] = "purple"
    new.loc[rng.random(500) < 0.15, "size"] = "XXL"
    new = new.mask(rng.random(new.shape) < 0.1)
    assert_each_row_meets_only_its_rule(fitted, new, known, fitted.apply(new))
    predictions = {rule.leaf: rule.prediction for rule in hb.rules(fitted)}
    assert [predictions[leaf] for leaf in fitted.apply(new)] == fitted.predict(new).tolist()


@pytest.mark.parametrize("seed", range(8))
def test_rules_of_arbitrary_trees_hold_on_and_beside_their_thresholds(seed):
    rng = np.random.default_rng(seed)
    schema = make_schema("numeric", ("ordinal", 12), ("nominal", 4), ("nominal", 30))
    model = hb.Model.from_trees([random_tree(rng, schema, 12, max_children=3)], "squared_error")
    rows = random_rows(rng, schema, 400)
    X, known = pd.DataFrame(rows, columns=schema.names), {}
    for column in schema.columns[1:]:
        X[column.name] = [f"{code:.0f}" if code >= 0 else None for code in X[column.name]]
        known[column.name] = list(map(str, column.levels))
    assert_each_row_meets_only_its_rule(model, X, known, model.leaves(Table(400, rows), 1)[:, 0])


def test_conditions_on_a_column_are_merged():
    X = pd.DataFrame({"age": [10, 20, 30, 35, 45, 50, 60]})
    fitted = hb.DecisionTreeClassifier().fit(X, list("aabbccc"))
    assert repr(hb.rules(fitted, fallbacks=False)).splitlines() == [
        "if age <= 25 then a (100%), n = 2",
        "if 25 < age <= 40 then b (100%), n = 2",
        "if age > 40 then c (100%), n = 3",
    ]


def test_a_threshold_is_tidy_and_is_the_one_used():
    fitted = hb.DecisionTreeClassifier().fit([[0.1], [0.2]], [0, 1])
    assert hb.rules(fitted, fallbacks=False)[0].condition == "x0 <= 0.15"
    assert fitted.predict([[0.15], [np.nextafter(0.15, 1)]]).tolist() == [0, 1]


def test_gaps_replace_thresholds(hours):
    fitted = hb.DecisionTreeRegressor(max_depth=1).fit(*hours)
    first = hb.rules(fitted, gaps=True, fallbacks=False, feature_names=["hours"])[0]
    assert first == "if hours <= (between 40 and 50) then 1.5, n = 4"


def test_predictions_far_from_zero_are_told_apart():
    fitted = hb.DecisionTreeRegressor().fit([[0], [1]], 1e9 + np.array([0.25, 0.5]))
    assert [re.search("then (.*),", rule)[1] for rule in hb.rules(fitted)] == [
        "1000000000.25",
        "1000000000.5",
    ]


def test_a_lone_leaf_has_one_rule():
    assert hb.rules(hb.DecisionTreeRegressor().fit([[0], [1]], [3, 3])) == ["always 3, n = 2"]


def test_several_outputs():
    fitted = hb.DecisionTreeClassifier().fit([[0], [1]], [["a", "x"], ["b", "y"]])
    assert [rule.prediction for rule in hb.rules(fitted)] == [("a", "x"), ("b", "y")]


def test_long_lists_of_levels_are_complete():
    X, y = many_levels()
    fitted = hb.DecisionTreeRegressor(max_depth=2).fit(X, y)
    new = pd.DataFrame({"town": [*X["town"].unique(), "elsewhere", None]})
    known = {"town": list(X["town"].unique())}
    assert_each_row_meets_only_its_rule(fitted, new, known, fitted.apply(new))


def test_hostile_text_stays_on_its_line():
    text = repr(hb.rules(hostile_tree()))
    assert len(text.splitlines()) == text.count(HOSTILE_NAME) == len(HOSTILE_LEVELS)
    assert all(level.replace("\n", "\\n") in text for level in HOSTILE_LEVELS)


def test_a_very_deep_tree_has_short_rules():
    found = hb.rules(chain())
    assert len(found) == 10_001
    assert max(map(len, found)) < 70


def test_rules_survive_pickling():
    assert [rule.leaf for rule in pickle.loads(pickle.dumps(hb.rules(chain(2))))] == [
        rule.leaf for rule in hb.rules(chain(2))
    ]


def test_a_forest_and_wrong_names_are_refused(hours):
    with pytest.raises(ValueError, match="estimators_"):
        hb.rules(hb.RandomForestRegressor(2).fit(*hours))
    with pytest.raises(ValueError, match="feature_names has 2 names"):
        hb.rules(hb.DecisionTreeRegressor().fit(*hours), feature_names=["a", "b"])
