"""Odd tables, and one CSV through every library, from `fit` to `predict`."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from pyarrow import csv

import hornbeam as hb

CLASSIFIERS = [
    hb.DecisionTreeClassifier,
    partial(hb.RandomForestClassifier, n_estimators=5, bootstrap=False, random_state=0),
    partial(hb.CHAIDClassifier, min_samples_split=2, min_samples_leaf=1),
]
CSV_READERS = [
    pd.read_csv,
    partial(pd.read_csv, dtype_backend="numpy_nullable"),
    partial(pd.read_csv, dtype_backend="pyarrow"),
    partial(pl.read_csv, infer_schema_length=None),
    partial(csv.read_csv, convert_options=csv.ConvertOptions(strings_can_be_null=True)),
]
X, Y = pd.DataFrame({"a": [1.0, 2.0] * 20}), ["no", "yes"] * 20

pytestmark = pytest.mark.parametrize("make", CLASSIFIERS, ids=["tree", "forest", "chaid"])


def test_one_csv_gives_one_model_through_every_library(make, credit, tmp_path):
    features, y = credit
    features.convert_dtypes().to_csv(tmp_path / "credit.csv", index=False)
    tables = [read(tmp_path / "credit.csv")[:1000] for read in CSV_READERS]
    first, *others = [make().fit(table, y[:1000]) for table in tables]
    for model in (other.model_ for other in others):
        assert model.schema.columns == first.model_.schema.columns
        assert list(map(bytes, model.packed)) == list(map(bytes, first.model_.packed))
    expected = first.predict_proba(features[:1000])
    for table in tables:
        assert_array_equal(others[-1].predict_proba(table), expected)
        assert_array_equal(others[-1].predict_proba(table[29:30]), expected[29:30])


@pytest.mark.parametrize(
    ("table", "y"),
    [
        pytest.param(X[:1], Y[:1], id="one row"),
        pytest.param(X, ["no"] * 40, id="one class"),
        pytest.param(X.assign(b=np.nan, c=None), Y, id="all-missing columns"),
        pytest.param(X.assign(a=None), ["no"] * 40, id="nothing but missing values"),
        pytest.param(X.assign(a=[1, "one"] * 20), Y, id="mixed types"),
        pytest.param(X.assign(a=[-np.inf, np.inf] * 20), Y, id="infinities"),
    ],
)
def test_an_odd_table_is_fitted(make, table, y):
    assert list(make().fit(table, y).predict(table)) == y


def test_no_rows_give_no_predictions(make):
    assert make().fit(X, Y).predict_proba(X[:0]).shape == (0, 2)


@pytest.mark.parametrize(
    ("table", "y", "weights", "message"),
    [
        (X[:0], [], None, "empty"),
        (X[:0], [], [], "empty"),
        (X[[]], Y, None, "empty"),
        (X[["a", "a"]], Y, None, "duplicate columns named 'a'"),
        (X, [None, *Y[1:]], None, "missing"),
        (X, np.linspace(0, 1, 40), None, "continuous"),
        (X, Y[1:], None, "40 rows, but y has 39"),
        (X, Y, np.ones(39), "sample_weight has 39"),
        (X, Y, -np.ones(40), "negative"),
        (X, Y, np.zeros(40), "zero"),
    ],
)
def test_an_impossible_fit_names_the_cause(make, table, y, weights, message):
    with pytest.raises(ValueError, match=message):
        make().fit(table, y, sample_weight=weights)


def test_rows_of_zero_weight_do_not_change_the_model(make, credit):
    features, y = (part[:600] for part in credit)
    kept = np.arange(600) % 3 > 0
    features = features.assign(Home=features["Home"].where(kept, "absent"))
    weighted = make().fit(features, y, sample_weight=kept)
    expected = make().fit(features[kept], y[kept]).predict_proba(features)
    assert_array_equal(weighted.predict_proba(features), expected)
