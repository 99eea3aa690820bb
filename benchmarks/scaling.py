"""What ten times the work costs, and what threads save: ``python -m benchmarks.scaling``."""

import os

import numpy as np

import hornbeam as hb
from benchmarks.timing import best_time, print_table

BASE = {"n_rows": 30_000, "n_columns": 20, "n_levels": 100, "n_estimators": 32}


def fit_seconds(n_rows, n_columns, n_levels, **options):
    """One column of levels and the rest numbers; four are tried at a node."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns)).astype(np.float32)
    codes = rng.integers(n_levels, size=n_rows)
    y = X[:, 1:].mean(axis=1) * n_columns**0.5 + rng.normal(size=n_levels)[codes] > 0
    X[:, 0] = codes
    forest = hb.RandomForestClassifier(max_features=4, categorical_features=[0], **options)
    return best_time(lambda: forest.fit(X, y))


def main():
    base = fit_seconds(**BASE)
    times = {size: fit_seconds(**BASE | {size: 10 * BASE[size]}) for size in BASE}
    print_table(["Ten times", "Fit, s", "Cost"], [[size, t, t / base] for size, t in times.items()])

    counts = [2**power for power in range(os.cpu_count().bit_length())]
    times = {n: fit_seconds(**BASE | {"n_rows": 300_000}, n_jobs=n) for n in counts}
    print_table(["Threads", "Fit, s", "Speed-up"], [[n, t, times[1] / t] for n, t in times.items()])


if __name__ == "__main__":
    main()
