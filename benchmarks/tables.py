"""What a forest's fit and predict cost through each kind of table, against a float32 matrix."""

import sys
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa

import hornbeam as hb
from benchmarks import workloads
from benchmarks.timing import best_time, print_table


def measure(name):
    data = workloads.load(name)
    matrices, frames = (data.X_train, data.X_test), (data.frame_train, data.frame_test)
    inputs = {
        "float32": matrices,
        "float64": [X.astype(np.float64) for X in matrices],
        "float32 by column": map(np.asfortranarray, matrices),
        "pandas": frames,
        "polars": map(pl.from_pandas, frames),
        "pyarrow": map(pa.table, frames),
    }
    make = hb.RandomForestClassifier if data.is_classification else hb.RandomForestRegressor
    forest, baseline = make(n_estimators=40, random_state=0), None
    for kind, (train, test) in inputs.items():
        fit = best_time(partial(forest.fit, train, data.y_train))
        predict = best_time(partial(forest.predict, test))
        baseline = baseline or (fit, predict)
        yield name, kind, fit, fit / baseline[0], predict, predict / baseline[1]


if __name__ == "__main__":
    names = sys.argv[1:] or ["credit", "diamonds", "flights"]
    print_table(
        ["Workload", "Table", "Fit, s", "ratio", "Predict, s", "ratio"],
        (row for name in names for row in measure(name)),
    )
