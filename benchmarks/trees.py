"""One full tree, and bagging, beside scikit-learn: ``python -m benchmarks.trees [WORKLOAD...]``."""

import sys

import sklearn.ensemble
import sklearn.tree

import hornbeam as hb
from benchmarks import peers, workloads
from benchmarks.timing import best_time, print_ratios

N_BAGGED = 8


def race(work, ours, theirs):
    times = [best_time(lambda e=e: e.fit(work.X_train, work.y_train)) for e in (ours, theirs)]
    return [work.name, *times, times[1] / times[0]]


def race_one_tree(work):
    ours = peers.estimator(hb, "DecisionTree", work, n_jobs=peers.N_THREADS)
    return race(work, ours, peers.estimator(sklearn.tree, "DecisionTree", work))


def race_bagging(work):
    """A forest that tries all columns is scikit-learn's quickest way to bag."""
    ours = peers.estimator(hb, "BaggedTrees", work, n_estimators=N_BAGGED, n_jobs=peers.N_THREADS)
    theirs = peers.forest(sklearn.ensemble, work, n_estimators=N_BAGGED, max_features=None)
    return race(work, ours, theirs)


def main(names):
    works = [workloads.load(name) for name in names]
    header = ["Hornbeam", "scikit-learn", "Ratio"]
    print_ratios(["One full tree, s", *header], map(race_one_tree, works))
    print_ratios([f"{N_BAGGED} bagged trees, s", *header], map(race_bagging, works))


if __name__ == "__main__":
    main(sys.argv[1:] or workloads.NAMES)
