"""Fitting a forest beside the peers: ``python -m benchmarks.fitting [WORKLOAD...]``."""

import sys

import sklearn.ensemble
import sklearnex.ensemble

import hornbeam as hb
from benchmarks import peers, workloads
from benchmarks.timing import best_time, print_ratios, print_table
from hornbeam import _core

PEERS = ["intelex", "intelex exact", "YDF", "scikit-learn", "ranger"]


def seconds_and_score(estimator, work):
    seconds = best_time(lambda: estimator.fit(work.X_train, work.y_train))
    return seconds, estimator.score(work.X_test, work.y_test)


def seconds_without_avx512(estimator, work):
    original = _core.instruction_set()
    _core.limit_instruction_set("avx2")
    seconds, _ = seconds_and_score(estimator, work)
    _core.limit_instruction_set(original)
    return seconds


def race(work):
    ours, our_score = seconds_and_score(peers.forest(hb, work), work)
    narrow = seconds_without_avx512(peers.forest(hb, work), work)
    binned, binned_score = seconds_and_score(peers.forest(sklearnex.ensemble, work), work)
    unbinned = peers.forest(sklearnex.ensemble, work, max_bins=len(work.y_train))
    exact, _ = seconds_and_score(unbinned, work)
    ydf = best_time(lambda: peers.fit_ydf(work))
    reference, reference_score = seconds_and_score(peers.forest(sklearn.ensemble, work), work)
    others = [binned, exact, ydf, reference, peers.ranger_seconds(work)]
    return (
        [work.name, ours, *others, min(others) / ours],
        [work.name, narrow, min(others), min(others) / narrow],
        [work.name, *(f"{score:.4f}" for score in (our_score, reference_score, binned_score))],
    )


def main(names):
    times, narrow, scores = zip(*(race(workloads.load(name)) for name in names), strict=True)
    print_ratios(["Forest fit, s", "Hornbeam", *PEERS, "Ratio"], times)
    print_ratios(["Without AVX-512, s", "Hornbeam", "Fastest peer", "Ratio"], narrow)
    print_table(["Test accuracy or R²", "Hornbeam", "scikit-learn", "intelex"], scores)


if __name__ == "__main__":
    main(sys.argv[1:] or workloads.NAMES)
