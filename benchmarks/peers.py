"""The same forest in each library: as many full trees, columns a node and threads."""

import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np

N_TREES = 40
N_THREADS = 2

_RANGER = """
a <- commandArgs(TRUE); n <- as.integer(a[-1])
d <- matrix(readBin(a[1], "double", n[1] * (n[2] + 1)), n[1])
x <- as.data.frame(d[, -1]); y <- if (n[3]) factor(d[, 1]) else d[, 1]; library(ranger)
fit <- function() system.time(ranger(x = x, y = y, num.trees = n[4], mtry = n[5], min.node.size = 1,
  num.threads = n[6], oob.error = FALSE, verbose = FALSE))[["elapsed"]]
first <- fit(); cat(if (first < 1) min(replicate(4, fit())) else first)
"""


def columns_a_node(work):
    n_columns = work.X_train.shape[1]
    return int(math.sqrt(n_columns)) if work.is_classification else math.ceil(n_columns / 3)


def estimator(library, family, work, **options):
    kind = "Classifier" if work.is_classification else "Regressor"
    return getattr(library, family + kind)(random_state=0, **options)


def forest(library, work, **options):
    """For a library with scikit-learn's interface."""
    shared = {"n_estimators": N_TREES, "max_features": columns_a_node(work), "n_jobs": N_THREADS}
    return estimator(library, "RandomForest", work, **shared | options)


def fit_ydf(work):
    import ydf

    ydf.verbose(0)
    learner = ydf.RandomForestLearner(
        label="y",
        task=ydf.Task.CLASSIFICATION if work.is_classification else ydf.Task.REGRESSION,
        num_trees=N_TREES,
        max_depth=-1,
        min_examples=1,
        num_candidate_attributes=columns_a_node(work),
        compute_oob_performances=False,
        num_threads=N_THREADS,
    )
    return learner.train({"x": work.X_train, "y": work.y_train}, verbose=0)


def ranger_seconds(work):
    """The time of the fit alone, as R measures it. Needs Debian's r-cran-ranger."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        np.column_stack([work.y_train, work.X_train]).astype(float).T.tofile(path)
        sizes = *work.X_train.shape, int(work.is_classification), N_TREES
        arguments = map(str, [path, *sizes, columns_a_node(work), N_THREADS])
        return float(subprocess.check_output(["Rscript", "-e", _RANGER, *arguments]))
