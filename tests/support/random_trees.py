"""Arbitrary trees, and rows that try their edges, made without the builder."""

import numpy as np

from hornbeam.data.schema import Column, Schema
from hornbeam.model.tree import Tree

_ROUND = [-2.5, -1.0, 0.0, 0.5, 1.0, 3.0, 100.0]
_AWKWARD = [-np.inf, -1e300, -0.1, -5e-324, 5e-324, 1e-9, 0.1, 1 + 2**-52, 1.7e9 + 5, 1.7e9 + 15]
THRESHOLDS = np.array(sorted(_ROUND + _AWKWARD))


def make_schema(*kinds):
    """From "numeric", "ignored" and pairs such as ("nominal", 5), whose levels are 0 to 4."""
    pairs = [(kind, 0) if isinstance(kind, str) else kind for kind in kinds]
    return Schema(
        tuple(Column(f"x{i}", kind, tuple(range(n))) for i, (kind, n) in enumerate(pairs))
    )


def random_tree(rng, schema, n_splits, *, n_classes=(), n_outputs=1, max_children=2, mixing=2):
    """A tree of any shape. A leaf holds up to `mixing` of the classes of each output."""
    parent, pending, branches, feature = [], [(-1, n_splits, {})], [], []
    usable = [i for i, column in enumerate(schema.columns) if column.kind != "ignored"]
    while pending:
        above, budget, branch = pending.pop()
        parent.append(above)
        branches.append(branch)
        feature.append(usable[rng.integers(len(usable))] if budget else -2)
        if budget:
            below = _branches(rng, schema.columns[feature[-1]], rng.integers(2, max_children + 1))
            budgets = rng.multinomial(budget - 1, rng.dirichlet(np.ones(len(below))))
            pending += [(len(parent) - 1, *pair) for pair in zip(budgets, below, strict=True)][::-1]

    parent, feature = np.array(parent, np.int32), np.array(feature, np.int32)
    n_rows = rng.integers(1, 4, len(parent)) * (feature < 0)
    weight = n_rows * rng.choice([1.0, 300.0, 0.37])
    value = _leaf_values(rng, len(parent), n_classes, n_outputs, mixing)
    mass = value * weight[:, None, None]
    for node in range(len(parent) - 1, 0, -1):
        for array in (n_rows, weight, mass):
            array[parent[node]] += array[node]
    value[feature >= 0] = (mass / weight[:, None, None])[feature >= 0]
    levels = [branch.get("levels", []) for branch in branches]
    unknown = np.full(len(parent), np.nan)
    return Tree(
        schema,
        tuple(np.arange(n) for n in n_classes) or None,
        parent,
        feature,
        upper=np.array([branch.get("upper", np.nan) for branch in branches]),
        gap_low=unknown,
        gap_high=unknown,
        level_start=np.cumsum([0, *map(len, levels)]),
        levels=np.concatenate(levels).astype(np.int32),
        takes_missing=np.array([branch.get("missing", False) for branch in branches]),
        takes_unseen=np.array([branch.get("unseen", False) for branch in branches]),
        met_missing=np.zeros(len(parent), bool),
        weight=weight,
        n_node_samples=n_rows,
        value=value,
        impurity=unknown,
    )


def random_rows(rng, schema, n_rows, *, missing=0.1, unseen=True):
    """An encoded float64 matrix of values on and beside the thresholds."""
    numbers = np.concatenate(
        [THRESHOLDS, np.nextafter(THRESHOLDS, 1), np.nextafter(THRESHOLDS, -1), [-0.0, np.inf]]
    )
    rows = rng.choice(numbers, (n_rows, len(schema.columns)))
    for i, column in enumerate(schema.columns):
        if column.has_levels:
            rows[:, i] = rng.integers(-(missing > 0), len(column.levels) + 2 * unseen, n_rows)
    rows[rng.random(rows.shape) < missing] = np.nan
    return rows


def _branches(rng, column, count):
    n_levels = len(column.levels)
    if column.kind == "nominal":
        size = rng.choice([min(n_levels, 8), n_levels // 2])
        codes, takers = rng.permutation(n_levels)[:size], rng.integers(count, size=size)
        branches = [{"levels": np.sort(codes[takers == i])} for i in range(count)]
    else:
        bounds = THRESHOLDS if column.kind == "numeric" else np.arange(n_levels - 1)
        parts_missing = rng.random() < 0.15
        cuts = np.sort(rng.permutation(bounds)[: count - 1 - parts_missing])
        branches = [{"upper": upper} for upper in [*cuts, np.inf]]
        if parts_missing:
            branches.append({"missing": True})
    if not branches[-1].get("missing"):
        branches[rng.integers(len(branches))]["missing"] = True
    branches[rng.integers(len(branches))]["unseen"] = True
    return branches


def _leaf_values(rng, n_nodes, n_classes, n_outputs, mixing):
    if not n_classes:
        return rng.normal(size=(n_nodes, n_outputs, 1))
    counts = np.zeros((n_nodes, len(n_classes), max(n_classes)))
    for output, n in enumerate(n_classes):
        for _ in range(mixing):
            counts[np.arange(n_nodes), output, rng.integers(n, size=n_nodes)] += 1
    return counts / mixing
