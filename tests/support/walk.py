"""A plain walk down a `Tree`, which the scorer and the exports are checked against."""

import math

import numpy as np


def child_taken(tree, node, value):
    """The child of `node` that an encoded value (a number, or a level code) follows."""
    column = tree.schema.columns[tree.feature[node]]
    children = tree.children(node)
    if math.isnan(value) or (column.has_levels and value < 0):
        return next(child for child in children if tree.takes_missing[child])
    if column.kind == "nominal":
        takers = [child for child in children if value in tree.branch_levels(child)]
    elif column.kind == "ordinal" and value >= len(column.levels):
        takers = []
    else:
        takers = [child for child in children if value <= tree.upper[child]]
    return takers[0] if takers else next(child for child in children if tree.takes_unseen[child])


def walk_paths(tree, table):
    """For each row of an encoded `Table`, the nodes from the root to its leaf."""
    columns = {index: table.column(index).tolist() for index in set(tree.feature[~tree.is_leaf])}
    paths = [[0] for _ in range(table.n_rows)]
    for row, path in enumerate(paths):
        while not tree.is_leaf[node := path[-1]]:
            path.append(child_taken(tree, node, float(columns[tree.feature[node]][row])))
    return paths


def walk_leaves(tree, table):
    """The leaf that each row of an encoded `Table` reaches."""
    return np.array([path[-1] for path in walk_paths(tree, table)], dtype=np.intp)


def walk_mean(trees, table):
    """The mean of the leaf values, summed in tree order: (rows, outputs, classes or 1)."""
    return sum(tree.value[walk_leaves(tree, table)] for tree in trees) / len(trees)
