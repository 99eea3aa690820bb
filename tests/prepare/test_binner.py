import math
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks
from support.tables import mixed_table

import hornbeam as hb

METHODS = ["cart", "chaid"]


@pytest.fixture(scope="module")
def valley():
    """A rate that falls a little and then rises a lot."""
    rng = np.random.default_rng(0)
    x = rng.integers(0, 100, 4000).astype(float)
    return x[:, None], (rng.random(4000) < 0.1 + ((x - 30) / 80) ** 2).astype(int)


def information_value(bins, y):
    shares = pd.crosstab(bins, y, normalize="columns")
    return ((shares[0] - shares[1]) * np.log(shares[0] / shares[1])).sum()


@pytest.mark.parametrize("method", METHODS)
def test_passes_the_checks_of_scikit_learn(method):
    results = estimator_checks.check_estimator(
        hb.TreeBinner(method=method), on_skip=None, on_fail=None
    )
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("method", METHODS)
def test_weights_count_as_rows(credit, method):
    X, y = credit
    weights = np.random.default_rng(0).integers(0, 3, len(y))
    copies = np.arange(len(y)).repeat(weights)
    binner = hb.TreeBinner(method=method, max_bins=6, encode="woe")
    expected = binner.fit(X.iloc[copies], y.iloc[copies]).transform(X)
    np.testing.assert_allclose(binner.fit(X, y, weights).transform(X), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("continuous", [False, True])
def test_the_table_agrees_with_transform(method, continuous):
    X, y = mixed_table(1500, seed=0)
    y = np.asarray(y if continuous else y > np.median(y), dtype=float)
    binner = hb.TreeBinner(method=method, max_bins=4, min_bin_share=0.08).fit(X, y)
    columns = {"ordinal": "bin", "label": "label"}
    columns |= {"mean": "mean"} if continuous else {"mean": "rate", "woe": "woe"}
    encoded = {encode: binner.set_params(encode=encode).transform(X) for encode in columns}
    for position, name in enumerate(X):
        table, bins = binner.table(name), encoded["ordinal"][:, position]
        np.testing.assert_array_equal(table["count"], np.bincount(bins))
        np.testing.assert_allclose(table[columns["mean"]], pd.Series(y).groupby(bins).mean())
        for encode, column in columns.items():
            np.testing.assert_array_equal(encoded[encode][:, position], table[column][bins])
        missing = X[name].isna().to_numpy()
        assert set(bins[missing]).isdisjoint(bins[~missing])
        assert len(set(bins[~missing])) <= 4
        assert table["share"][bins[~missing]].min() >= 0.08
        assert table["label"].is_unique
        if not continuous:
            assert binner.information_values_[position] == pytest.approx(table["iv"].sum())
            assert table["iv"].sum() == pytest.approx(information_value(bins, y.astype(int)))


def test_the_missing_bin_has_its_own_weight_of_evidence():
    X = np.repeat([[np.nan], [1.0]], [10, 30], axis=0)
    y = np.repeat([1, 0, 1, 0], [8, 2, 12, 18])
    binner = hb.TreeBinner(encode="woe").fit(X, y)
    expected = [math.log(0.9 / 0.6), math.log(0.1 / 0.4)]
    assert binner.table(0)["woe"].tolist() == pytest.approx(expected)
    assert binner.transform([[1.0], [np.nan]]).ravel().tolist() == pytest.approx(expected)
    flipped = hb.TreeBinner(encode="woe", pos_label=0).fit(X, y)
    np.testing.assert_allclose(flipped.transform(X), -binner.transform(X))


def test_only_a_bin_with_a_zero_count_is_smoothed():
    X, y = np.repeat([[0], [1], [1]], [10, 10, 20], axis=0), np.repeat([0, 0, 1], [10, 10, 20])
    found = hb.TreeBinner().fit(X, y).table(0)["woe"]
    assert found.tolist() == pytest.approx([math.log(10.5 / 0.5), math.log(10 / 20)])


def test_with_room_for_all_the_bins_are_the_leaves_of_scikit_learns_tree(valley):
    peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=200).fit(*valley).tree_
    cuts = hb.TreeBinner().fit(*valley).cuts_[0]
    np.testing.assert_array_equal(cuts, np.sort(peer.threshold[peer.feature >= 0]))


def test_fewer_bins_keep_the_cuts_with_the_most_information(valley):
    X, y = valley
    fine = hb.TreeBinner(min_bin_share=0.1).fit(X, y).cuts_[0]
    best = max(combinations(fine, 2), key=lambda c: information_value(np.digitize(X[:, 0], c), y))
    assert tuple(hb.TreeBinner(max_bins=3, min_bin_share=0.1).fit(X, y).cuts_[0]) == best


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("trend", "sign"), [("increasing", 1), ("decreasing", -1), ("auto", 1)])
@pytest.mark.parametrize("pos_label", [0, 1])
def test_rates_follow_the_trend(valley, method, trend, sign, pos_label):
    X, y = valley
    y = y if pos_label else 1 - y
    X = -X if trend == "decreasing" else X
    free = hb.TreeBinner(method=method, pos_label=pos_label).fit(X, y).table(0)
    bound = hb.TreeBinner(method=method, pos_label=pos_label, monotonic=trend).fit(X, y).table(0)
    assert (sign * np.diff(free["rate"]) < 0).any()
    assert (sign * np.diff(bound["rate"]) > 0).all()
    assert bound["iv"].sum() > 0.9 * free["iv"].sum()


def test_a_trend_by_name_binds_the_mean_of_that_column_alone(valley):
    X, y = pd.DataFrame({"a": valley[0][:, 0], "b": valley[0][:, 0]}), valley[1] + 0.5
    binner = hb.TreeBinner(monotonic={"a": "increasing"}).fit(X, y)
    assert binner.table("a")["mean"].is_monotonic_increasing
    assert not binner.table("b")["mean"].is_monotonic_increasing


@pytest.mark.parametrize("method", METHODS)
def test_labels_special_values_and_what_was_never_met(method):
    size = pd.Categorical(["S", "M", "L", "?", "S"], ["S", "M", "L", "XL", "?"], ordered=True)
    X = pd.DataFrame({"n": [1, 2, 8, -9, 1], "text": [*"abc?a"], "size": size})
    binner = hb.TreeBinner(method=method, special_values=[-9, -8, "?"], encode="label")
    binner.fit(X, [1, 1, 0, 0, 1], sample_weight=[20, 20, 30, 1, 20])
    cut = {"cart": 5, "chaid": 2}[method]
    assert [binner.table(name)["label"].tolist() for name in X] == [
        [f"n <= {cut}", f"n > {cut}", "n = -9"],
        ["text = c", "text in {a, b}", "text = ?"],
        ["size in {S, M}", "size in {L, XL}", "size = ?"],
    ]
    new = pd.DataFrame({"size": ["XXL", None], "text": ["z", None], "n": [-8, None]})
    assert (
        binner.transform(new).tolist() == [[f"n <= {cut}", "text in {a, b}", "size in {S, M}"]] * 2
    )


def test_a_special_value_is_found_in_float32():
    X = np.array([[0.1], [0.1], [0.0], [0.2]], dtype=np.float32)
    binner = hb.TreeBinner(special_values={0: [0.1]}).fit(X, [1, 1, 0, 0])
    assert binner.transform(X).ravel().tolist() == [1, 1, 0, 0]


def test_chaid_leaves_noise_in_one_bin():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 1)), rng.integers(0, 2, 2000)
    assert hb.TreeBinner(method="chaid").fit(X, y).n_bins_.tolist() == [1]


@pytest.mark.parametrize("method", METHODS)
def test_columns_with_nothing_to_split_get_one_bin(method):
    y = np.arange(200) % 2
    X = pd.DataFrame({"id": [f"n{i}" for i in range(200)], "same": 1, "none": np.nan, "code": -1})
    with pytest.warns(UserWarning, match="'id' is left out"):
        binner = hb.TreeBinner(method=method, special_values=[-1], encode="woe").fit(X, y)
    assert binner.n_bins_.tolist() == [1, 1, 1, 1]
    assert [len(binner.table(name)) for name in X] == [1, 1, 1, 1]
    assert not binner.transform(X.assign(none=3.0, code=3)).any()
    assert not hb.TreeBinner(method=method).fit_transform(np.full((200, 1), np.nan), y).any()


def test_more_classes_get_a_rate_each():
    X, y = np.arange(90)[:, None], np.repeat([*"abc"], 30)
    table = hb.TreeBinner().fit(X, y).table("x0")
    np.testing.assert_array_equal(table[["rate_a", "rate_b", "rate_c"]], np.eye(3))


@pytest.mark.parametrize("encode", ["ordinal", "label", "woe"])
@pytest.mark.parametrize("library", [pd, pl])
def test_frames_in_and_out(library, encode):
    X = library.DataFrame({"n": [1, 2, 8, 9], "text": [*"abab"]})
    binner = hb.TreeBinner(encode=encode).fit(X, [0, 0, 1, 1])
    plain = binner.transform(X)
    frame = binner.set_output(transform=library.__name__).transform(X)
    assert isinstance(frame, library.DataFrame)
    assert isinstance(binner.table("n"), library.DataFrame)
    assert list(frame.columns) == binner.get_feature_names_out().tolist() == ["n", "text"]
    assert frame["n"].dtype != pl.Object if library is pl else frame.index.equals(X.index)
    assert frame["n"].to_list() == plain[:, 0].tolist()


def test_a_scorecard_on_raw_columns(credit):
    X, y = credit
    scorecard = make_pipeline(hb.TreeBinner(encode="woe", monotonic="auto"), LogisticRegression())
    scorecard.fit(X[::2], y[::2])
    assert roc_auc_score(y[1::2], scorecard.predict_proba(X[1::2])[:, 1]) > 0.82


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"encode": "woe"}, [0, 1, 2, 2], "exactly two classes"),
        ({"encode": "mean"}, [*"abcc"], "encode='mean' needs"),
        ({"monotonic": "auto"}, [*"abcc"], "monotonic needs"),
        ({"monotonic": {"text": "auto"}}, [0, 0, 1, 1], "'text' is nominal"),
        ({"monotonic": {"n": "up"}}, [0, 0, 1, 1], "gives 'n' 'up'"),
        ({"special_values": {"m": [1]}}, [0, 0, 1, 1], "special_values lists 'm'"),
        ({"special_values": {"n": ["?"]}}, [0, 0, 1, 1], "cannot hold the special value"),
        ({"pos_label": 2}, [0, 0, 1, 1], "not one of the classes"),
        ({"pos_label": 2}, [0, 1, 2, 2], "pos_label needs"),
        ({}, [[0, 1]] * 4, "one output"),
    ],
)
def test_bad_options_are_named(options, y, message):
    with pytest.raises(ValueError, match=message):
        hb.TreeBinner(**options).fit(pd.DataFrame({"n": [1, 2, 3, 4], "text": [*"abab"]}), y)


@pytest.mark.parametrize("library", [pd, pl])
def test_one_table_holds_the_bins_of_all_columns(library):
    X = library.DataFrame({"n": [1, 2, 8, 9], "text": ["a", "b", "a", None]})
    binner = hb.TreeBinner().fit(X, [0, 0, 1, 1])
    whole = binner.table()
    assert list(whole["feature"]) == ["n"] * 2 + ["text"] * 3
    for name in ("label", "woe"):
        assert list(whole[name]) == [*binner.table("n")[name], *binner.table("text")[name]]


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pd.DataFrame.to_numpy])
def test_one_row_is_binned_as_in_a_batch(convert):
    X, y = mixed_table(300)
    binner = hb.TreeBinner().fit(X, y)
    rows = X[:30].assign(colour=["mauve", None, *X["colour"][2:30]])
    alone = [binner.transform(convert(rows.iloc[[i]]))[0] for i in range(30)]
    assert np.array_equal(alone, binner.transform(rows))


def test_a_dict_of_columns_with_weights():
    X, y = mixed_table(300)
    weights = np.arange(300) % 3
    binned = hb.TreeBinner().fit(dict(X), y, weights).transform(X)
    assert np.array_equal(binned, hb.TreeBinner().fit(X, y, weights).transform(X))
