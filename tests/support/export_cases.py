"""Models, each with an Arrow table of the rows that an export is most likely to get wrong."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pyarrow as pa

import hornbeam as hb
from hornbeam.data.schema import Column, Schema
from support.random_trees import random_rows, random_tree
from support.tables import mixed_table

AWKWARD_TEXT = ("it's", 'a "b"', "back\\slash", "$1 %s ? :x", "two\nlines", "*/ -- ;", "名前", "A")
MOMENT = dt.datetime(2021, 10, 31, 0, 59, 59, 999_990)
SCHEMA = Schema(
    (
        Column('x "1";\n--'),
        Column("prediction"),
        Column("it's $2", "nominal", AWKWARD_TEXT),
        Column("größe", "ordinal", ("S", "M", "L", "XL")),
        Column("code", "nominal", (-1, 0, 0.1, 7)),
        Column("account", "nominal", (2**60, 2**60 + 1, 2**60 + 2, 5)),
        Column("launch", "nominal", (MOMENT, MOMENT.date(), dt.date(1960, 1, 1))),
        Column("town", "nominal", tuple(f"town {i}" for i in range(80))),
        Column("id", "ignored"),
    ),
    named=True,
)
_UNSEEN = {"code": 3.5, "account": 2**60 + 3, "launch": dt.date(2000, 1, 1)}


def arbitrary(n_trees, n_splits, labels=None, **options):
    """Trees of any shape over every kind of level, with values on and beside the thresholds."""
    rng = np.random.default_rng(n_trees + n_splits)
    trees = [random_tree(rng, SCHEMA, n_splits, **options) for _ in range(n_trees)]
    if labels is not None:
        trees = [replace(tree, classes=(np.array(labels),)) for tree in trees]
    table = {}
    for column, values in zip(SCHEMA.columns, random_rows(rng, SCHEMA, 400).T, strict=True):
        if column.has_levels:
            levels = [*column.levels, *[_UNSEEN.get(column.name, "a")] * 2, None]
            if column.name == "launch":
                levels = np.array(levels, "M8[us]").tolist()
            chosen = np.nan_to_num(values, nan=len(levels) - 1).astype(int)
            if column.name == "account":  # ONNX has no missing integers
                chosen %= len(levels) - 1
                levels[-1] = 0
            table[column.name] = [levels[code] for code in chosen]
        else:
            table[column.name] = pa.array(values, mask=rng.random(len(values)) < 0.05)
    return hb.Model.from_trees(trees, "gini"), pa.table(table)


def fitted(estimator):
    X, y = mixed_table(600)
    y = np.where(y > np.median(y), "high", "low") if hasattr(estimator, "predict_proba") else y
    return estimator.fit(X[:400], y[:400]).model_, pa.Table.from_pandas(X)


def separating(train, probes, arrow_type):
    """A tree with a leaf for each training value, and for missing values."""
    train = pa.table({"x": pa.array([*train, None], arrow_type)})
    model = hb.DecisionTreeRegressor().fit(train, np.arange(len(train))).model_
    assert model.trees[0].n_leaves == len(train)
    return model, pa.concat_tables([train, pa.table({"x": pa.array(probes, arrow_type)})])


def times(start, step, arrow_type):
    def at(steps):
        if isinstance(start, dt.time):
            return (dt.datetime.combine(MOMENT, start) + steps * step).time()
        return start + steps * step

    return separating(map(at, [0, 3, 8, 12, 20]), list(map(at, range(-2, 23))), arrow_type)


def any_floats():
    rng = np.random.default_rng(0)
    values = np.unique(rng.normal(size=300) * 10.0 ** rng.integers(-300, 300, 300))
    values = np.unique([*values, *rng.normal(size=200), *rng.normal(size=200).round(6)])
    model, _ = separating(values, [], pa.float64())
    cuts = model.trees[0].upper[np.isfinite(model.trees[0].upper)]
    return model, pa.table({"x": [*cuts, *np.nextafter(cuts, np.inf)]})


def many_levels():
    rng = np.random.default_rng(0)
    levels = [f"level {i}" for i in range(3000)]
    schema = Schema((Column("a", "nominal", tuple(levels)), Column("b", "ordinal", tuple(levels))))
    trees = [random_tree(rng, schema, 5, max_children=3) for _ in range(2)]
    a, b = rng.choice([*levels, *["unseen", None] * 300], (2, 400)).tolist()
    return hb.Model.from_trees(trees, "squared_error"), pa.table({"a": a, "b": b})


def deep(n_rows):
    x = np.arange(float(n_rows))
    model = hb.DecisionTreeClassifier().fit(x[:, None], x % 2 == 0).model_
    return model, pa.table({"x0": x[::97]})


_MICROSECOND = dt.timedelta(microseconds=1)
CASES = {
    "one leaf": lambda: arbitrary(1, 0, n_classes=[2]),
    "multiway tree": lambda: arbitrary(1, 60, AWKWARD_TEXT, n_classes=[8], max_children=4),
    "regression tree": lambda: arbitrary(1, 80),
    "regression forest": lambda: arbitrary(7, 20, max_children=3),
    "tied classes": lambda: arbitrary(10, 8, [3, 5, 9], n_classes=[3], mixing=3),
    "many classes": lambda: arbitrary(2, 8, n_classes=[130]),
    "many levels": many_levels,
    "many trees": lambda: arbitrary(1001, 1, [False, True], n_classes=[2], mixing=1),
    "two numbers": lambda: arbitrary(3, 10, n_outputs=2),
    "two labels": lambda: arbitrary(3, 10, n_classes=[2, 3]),
    "CHAID": lambda: fitted(hb.CHAIDClassifier(min_samples_split=20, min_samples_leaf=5)),
    "forest": lambda: fitted(hb.RandomForestClassifier(6, min_samples_leaf=3, random_state=0)),
    "any floats": any_floats,
    "float32": lambda: separating([0.1, 0.2, 0.7], [0.15, 0.45, np.nan, np.inf], pa.float32()),
    "integers": lambda: separating([1_700_000_000, 1_700_000_002], [1_700_000_001], pa.int64()),
    "booleans": lambda: separating([False, True], [], pa.bool_()),
    "dates": lambda: times(dt.date(1969, 12, 25), dt.timedelta(1), pa.date32()),
    "moments": lambda: times(MOMENT, _MICROSECOND, pa.timestamp("us")),
    "zones": lambda: times(MOMENT, _MICROSECOND, pa.timestamp("us", "Europe/Berlin")),
    "times of day": lambda: times(MOMENT.time(), _MICROSECOND, pa.time64("us")),
    "durations": lambda: times(dt.timedelta(-40), dt.timedelta(9, 1, 1), pa.duration("us")),
    "deep": lambda: deep(1100),
}
