"""Small models that between them use every part of the file format."""

import numpy as np

from hornbeam import Model
from support.random_trees import make_schema, random_tree

NARROW = make_schema("numeric", ("ordinal", 5), ("nominal", 6), "ignored", "numeric")
MANY_LEVELS = make_schema("numeric", ("nominal", 420), ("nominal", 40))


def small_models(n_splits=5):
    rng = np.random.default_rng(0)

    def model(schema, n_trees, in_full=False, **options):
        trees = [random_tree(rng, schema, n_splits, **options) for _ in range(n_trees)]
        full = Model.from_trees(trees, "gini" if "n_classes" in options else "squared_error")
        return full if in_full else Model(schema, full.classes, full.criterion, full.packed)

    return {
        "multiway_tree": model(NARROW, 1, in_full=True, n_classes=[3], max_children=4),
        "full_forest": model(NARROW, 2, in_full=True),
        "regression_forest": model(NARROW, 3, n_outputs=2),
        "pure_leaves": model(NARROW, 2, n_classes=[4], mixing=1),
        "sparse_leaves": model(NARROW, 2, n_classes=[12]),
        "two_outputs": model(NARROW, 2, n_classes=[2, 3]),
        "many_levels": model(MANY_LEVELS, 2, n_classes=[2]),
    }
