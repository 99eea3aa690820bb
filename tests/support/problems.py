"""Generated problems for the builder, with ties, weights, levels and missing values."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Table
from hornbeam.data.target import Target
from hornbeam.growth.builder import Builder
from hornbeam.model.tree import NODE_ARRAYS

INSTRUCTION_SETS = ["portable", "avx2", "avx512"]

# The criterion, the number of classes (0 in regression), and the number of outputs.
TASKS = [
    ("gini", 2, 1),
    ("gini", 4, 1),
    ("gini", 30, 1),
    ("gini", 3, 2),
    ("entropy", 2, 1),
    ("entropy", 4, 1),
    ("entropy", 30, 1),
    ("entropy", 3, 2),
    ("squared_error", 0, 1),
    ("squared_error", 0, 2),
    ("poisson", 0, 1),
    ("poisson", 0, 2),
    ("absolute_error", 0, 1),
    ("absolute_error", 0, 2),
]


@dataclass
class Problem:
    schema: Schema
    X: np.ndarray
    target: Target
    weights: np.ndarray

    @property
    def table(self):
        return Table(len(self.X), self.X)

    def builder(self, n_threads=1, as_sparse=False):
        table = Table(len(self.X), sparse.csr_array(self.X)) if as_sparse else self.table
        return Builder(self.schema, table, self.target, n_threads)


def make_problem(task, seed, n_rows, n_columns=5, levels=True):
    criterion, n_classes, n_outputs = task
    rng = np.random.default_rng(seed)
    kinds = ["continuous", "tied", "mostly zero", "ordinal", "nominal"][: 5 if levels else 4]
    columns, X = [], np.empty((n_rows, n_columns))
    for index, kind in enumerate(rng.permutation(np.resize(kinds, n_columns))):
        if kind in ("ordinal", "nominal"):
            columns.append(Column(f"x{index}", kind, tuple("abcde")))
            X[:, index] = rng.integers(5, size=n_rows)
        else:
            columns.append(Column(f"x{index}"))
            x = rng.normal(size=n_rows)
            X[:, index] = {"tied": np.round(2 * x), "mostly zero": x * (abs(x) > 1)}.get(kind, x)

    signal = np.sin(X[:, :3] @ rng.normal(size=(min(3, n_columns), n_outputs)))
    signal += rng.normal(scale=0.5, size=signal.shape)
    if n_classes:
        labels = (np.floor(signal * n_classes / 2) % n_classes).astype(np.int32)
        target = Target(labels, (np.arange(n_classes),) * n_outputs)
    elif criterion == "poisson":
        target = Target(rng.poisson(np.exp(signal)).astype(float))
    else:
        target = Target(signal.round(1) if seed % 2 else signal)

    X[rng.random(X.shape) < rng.choice([0, 0.15], n_columns)] = np.nan
    weights = [np.ones(n_rows), rng.integers(4, size=n_rows), rng.exponential(size=n_rows)]
    return Problem(Schema(tuple(columns)), X, target, weights[seed % 3].astype(float))


def assert_same_tree(tree, other, names=(*NODE_ARRAYS, "level_start", "levels")):
    for name in names:
        np.testing.assert_array_equal(getattr(tree, name), getattr(other, name), err_msg=name)
