"""SHAP values beside shap and shapiq, on the same scikit-learn trees.

The peers' explainers are built before the clock starts, and they run on one thread.
"""

import numpy as np
import shap
import shapiq
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import hornbeam as hb
from benchmarks.timing import best_time, print_table
from benchmarks.workloads import load

WORKLOADS = ["digits", "credit", "diamonds", "flights", "continuous"]
N_TREES, MOST_TRAINING_ROWS, BATCH = 10, 20_000, 128
DEPTHS = [6, None]


def grow(data, max_depth):
    kind = RandomForestClassifier if data.is_classification else RandomForestRegressor
    forest = kind(N_TREES, max_depth=max_depth, n_jobs=-1, random_state=0)
    return forest.fit(data.X_train[:MOST_TRAINING_ROWS], data.y_train[:MOST_TRAINING_ROWS])


def shapiq_row_time(forest, row):
    """shapiq explains one class of one row at a time, so this flatters it for many classes."""
    explainer = shapiq.TreeExplainer(forest, max_order=1, min_order=1, index="SV")
    return best_time(lambda: explainer.explain(row), repeats=1)


def race(name, forest, rows, shapiq_time):
    model, explainer = hb.from_sklearn(forest), shap.TreeExplainer(forest)
    theirs = best_time(lambda: explainer.shap_values(rows, check_additivity=False))
    one_thread = best_time(lambda: hb.shap_values(model, rows, n_jobs=1))
    ours = best_time(lambda: hb.shap_values(model, rows))
    values = hb.shap_values(model, rows[:4]).values
    difference = np.abs(values - explainer.shap_values(rows[:4], check_additivity=False)).max()

    n_leaves = sum(tree.get_n_leaves() for tree in forest.estimators_)
    times = [ours, one_thread, theirs, shapiq_time * len(rows)]
    ns_each = [1e9 * seconds / n_leaves / len(rows) for seconds in times]
    depth = max(tree.get_depth() for tree in forest.estimators_)
    return name, depth, len(rows), *ns_each, theirs / ours, theirs / one_thread, difference


def races():
    for data in map(load, WORKLOADS):
        for max_depth in DEPTHS:
            forest = grow(data, max_depth)
            shapiq_time = shapiq_row_time(forest, data.X_test[0])
            for n_rows in 1, BATCH:
                yield race(data.name, forest, data.X_test[:n_rows], shapiq_time)


def main():
    header = ["Data", "Depth", "Rows", "Hornbeam (ns a leaf and row)", "On one thread", "shap"]
    header += ["shapiq", "Speed-up over shap", "On one thread", "Largest difference"]
    print_table(header, races())


if __name__ == "__main__":
    main()
