"""The cost-complexity path beside scikit-learn's, and ten-fold pruning beside rpart's."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeRegressor

import hornbeam as hb
from benchmarks.timing import best_time, print_table
from benchmarks.workloads import load

# Prints the seconds of the fit, then the leaves and the test error under the same rule as ours.
RPART = """
arguments <- commandArgs(TRUE)
train <- read.csv(arguments[1]); test <- read.csv(arguments[2]); method <- arguments[3]
control <- rpart::rpart.control(
  cp = 0, minsplit = 2, minbucket = 1, xval = 10, maxsurrogate = 0, maxcompete = 0)
set.seed(0)
time <- system.time(fit <- rpart::rpart(y ~ ., train, method = method, control = control))
table <- fit$cptable
best <- which.min(table[, "xerror"])
row <- which(table[, "xerror"] <= table[best, "xerror"] + table[best, "xstd"])[1]
fit <- rpart::prune(fit, table[row, "CP"])
error <- if (method == "class") mean(predict(fit, test, type = "class") != test$y) else
  mean((predict(fit, test) - test$y)^2)
cat(time[["elapsed"]], table[row, "nsplit"] + 1, error)
"""


def race_paths(data):
    for n_rows in (len(data.y_train) // part for part in (16, 4, 1)):
        X, y = data.X_train[:n_rows], data.y_train[:n_rows]
        ours, theirs = (
            best_time(partial(kind().cost_complexity_pruning_path, X, y))
            for kind in (hb.DecisionTreeRegressor, DecisionTreeRegressor)
        )
        n_nodes = hb.DecisionTreeRegressor().fit(X, y).tree_.node_count
        yield n_nodes, ours, 1e6 * ours / n_nodes, theirs, theirs / ours


def run_rpart(data):
    header = ",".join([*(f"x{i}" for i in range(data.X_train.shape[1])), "y"])
    with tempfile.TemporaryDirectory() as folder:
        script, train, test = (Path(folder, name) for name in ("fit.R", "train.csv", "test.csv"))
        script.write_text(RPART)
        for path, X, y in [(train, data.X_train, data.y_train), (test, data.X_test, data.y_test)]:
            np.savetxt(path, np.c_[X, y], "%.9g", ",", header=header, comments="")
        method = "class" if data.is_classification else "anova"
        printed = subprocess.check_output(["Rscript", script, train, test, method], text=True)
    seconds, n_leaves, error = map(float, printed.split())
    return seconds, int(n_leaves), error


def race_folds(name):
    data = load(name)
    kind = hb.DecisionTreeClassifier if data.is_classification else hb.DecisionTreeRegressor
    model = kind(pruning="cost_complexity")
    ours = best_time(partial(model.fit, data.X_train, data.y_train))
    misses = model.predict(data.X_test) - data.y_test
    error = float(np.mean(misses != 0 if data.is_classification else misses**2))
    theirs, their_leaves, their_error = run_rpart(data)
    return name, ours, theirs, theirs / ours, model.get_n_leaves(), their_leaves, error, their_error


def main(names):
    print("The whole cost-complexity path on diamonds, growth included\n")
    header = ["Nodes", "Hornbeam, s", "µs a node", "scikit-learn, s", "Speed-up"]
    print_table(header, race_paths(load("diamonds")))
    print("Ten-fold pruning, by the one-standard-error rule\n")
    header = ["Table", "Hornbeam, s", "rpart, s", "Speed-up", "Leaves", "rpart's"]
    print_table([*header, "Test error", "rpart's"], map(race_folds, names))


if __name__ == "__main__":
    main(sys.argv[1:] or ["digits", "credit", "diamonds"])
