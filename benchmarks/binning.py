"""TreeBinner beside optbinning: the time to fit, and the information value on holdout rows."""

import numpy as np
import pandas as pd
from optbinning import BinningProcess

import hornbeam as hb
from benchmarks.timing import best_time, print_table
from benchmarks.workloads import load

# The same limits in the terms of each library. The least share of a bin is 5% in both.
SETTINGS = {
    "defaults": ({}, {}),
    "no trend": ({}, {"monotonic_trend": None}),
    "monotonic": ({"monotonic": "auto"}, {"monotonic_trend": "auto_asc_desc"}),
    "5 bins": ({"max_bins": 5}, {"monotonic_trend": None, "max_n_bins": 5}),
    "5 bins, monotonic": (
        {"monotonic": "auto", "max_bins": 5},
        {"monotonic_trend": "auto_asc_desc", "max_n_bins": 5},
    ),
}


def information_value(bins, y):
    """Summed over the columns. A bin that lacks a class counts half a row of it."""
    total = 0.0
    for column in np.asarray(bins).T:
        counts = pd.crosstab(column, y)
        shares = counts.clip(lower=0.5) / counts.sum()
        total += ((shares[0] - shares[1]) * np.log(shares[0] / shares[1])).sum()
    return float(total)


def rivals(X, setting):
    ours, theirs = SETTINGS[setting]
    names = list(X.columns)
    text = [name for name in names if not pd.api.types.is_numeric_dtype(X[name])]
    process = BinningProcess(
        names,
        categorical_variables=text,
        binning_fit_params=dict.fromkeys(names, theirs),
        n_jobs=-1,
    )
    return hb.TreeBinner(**ours), process


def holdout_values(data, ours, theirs):
    indices = theirs.transform(
        data.frame_test, metric="indices", metric_missing="empirical", metric_special="empirical"
    )
    our_value = information_value(ours.transform(data.frame_test), data.y_test)
    their_value = information_value(indices, data.y_test)
    return our_value, their_value, f"{our_value / their_value - 1:+.1%}"


def race(data, setting):
    X, y = data.frame_train, data.y_train
    ours, theirs = rivals(X, setting)
    our_time, their_time = best_time(lambda: ours.fit(X, y)), best_time(lambda: theirs.fit(X, y))
    times = our_time, their_time, their_time / our_time
    return data.name, setting, *times, *holdout_values(data, ours, theirs)


def main():
    header = ["Data", "Setting", "Hornbeam (s)", "optbinning (s)", "Speed-up"]
    header += ["Hornbeam's value", "optbinning's value", "Difference"]
    workloads = map(load, ["credit", "flights", "continuous"])
    print_table(header, (race(data, setting) for data in workloads for setting in SETTINGS))


if __name__ == "__main__":
    main()
