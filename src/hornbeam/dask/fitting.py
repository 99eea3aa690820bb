"""Growing the trees of a forest on the workers of a cluster."""

import math
import warnings
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeVar

import dask
from dask.delayed import Delayed
from distributed import Client
from sklearn.base import clone, is_classifier
from sklearn.utils import check_scalar

from hornbeam._threads import thread_count
from hornbeam.dask.agreement import agree_on_schema
from hornbeam.dask.cluster import as_node, compute, count_slots, current_client
from hornbeam.dask.partitions import line_up
from hornbeam.dask.subsamples import Classes, Rows, draw_subsample, take_census
from hornbeam.data.encode import encode
from hornbeam.data.schema import Schema
from hornbeam.data.target import encode_target, read_weights
from hornbeam.estimators.ensemble import Forest
from hornbeam.estimators.plan import ForestPlan, join_forests
from hornbeam.estimators.quantile import QuantileForestRegressor
from hornbeam.model.model import Model

AnyForest = TypeVar("AnyForest", bound=Forest)

_DEFAULT_MAX_ROWS = 1_000_000
_DEFAULT_MAX_CELLS = 25_000_000
# Each task ranks the columns anew, so few are best; two a slot still even out the load.
_TASKS_A_SLOT = 2


def fit(
    estimator: AnyForest,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    client: Client | None = None,
    max_rows: int | None = None,
    n_subsamples: int = 8,
) -> AnyForest:
    """Fit a forest, with its trees spread over the workers of a Dask cluster.

    A table in memory gives the very forest that ``estimator.fit`` gives. A Dask array or data
    frame stays on the workers, which grow the trees on samples drawn across all its partitions.
    Either way the forest depends neither on the size of the cluster nor on the loss of a worker.

    Parameters
    ----------
    estimator : forest
        It is fitted in place. Its `n_jobs` is the number of threads of each task, 1 by default.
    X : table in memory, Dask array or Dask data frame
        The rows, as for ``estimator.fit``.
    y, sample_weight, groups : array-like or Dask collection
        As for ``estimator.fit``. They match the rows of `X` by position, however partitioned.
    client : distributed.Client, optional
        By default the current client or, without one, Dask's local scheduler.
    max_rows : int, optional
        The most rows in a sample of a Dask collection. By default a million, or as many as hold
        25 million cells if that is fewer.
    n_subsamples : int, default=8
        The most such samples. The trees are shared equally among them.

    Returns
    -------
    estimator
    """
    if not isinstance(estimator, Forest):
        raise TypeError(
            f"hornbeam.dask.fit spreads the trees of a Hornbeam forest; got {estimator!r:.80}."
        )
    client = client or current_client()
    given = {"X": X, "y": y, "sample_weight": sample_weight, "groups": groups}
    if not dask.is_dask_collection(X):
        for name, values in given.items():
            if dask.is_dask_collection(values):
                raise TypeError(f"X is in memory, so {name} must be too: call its compute().")
        grow = partial(_grow_on_cluster, n_jobs=estimator.n_jobs, client=client)
        return estimator._fit(X, y, sample_weight, groups, grow)

    _check_partitioned(estimator, X, y)
    if max_rows is None:
        max_rows = min(_DEFAULT_MAX_ROWS, math.ceil(_DEFAULT_MAX_CELLS / max(1, X.shape[1])))
    check_scalar(max_rows, "max_rows", Integral, min_val=1)
    check_scalar(n_subsamples, "n_subsamples", Integral, min_val=1)
    partitions = line_up({name: v for name, v in given.items() if v is not None}, client)
    return _fit_partitions(estimator, partitions, max_rows, n_subsamples, client)


def _grow_on_cluster(
    plan: ForestPlan, trees: range, n_jobs: int | None, client: Client | None
) -> Model:
    tasks = _growing_tasks(as_node(plan, "plan"), trees, n_jobs, count_slots(client))
    return join_forests(compute(client, *tasks))


def _check_partitioned(estimator: Forest, X: Any, y: Any) -> None:
    estimator._validate_params()
    if X.ndim != 2:
        raise ValueError(f"X must have rows and columns, but has {X.ndim} dimension(s).")
    if y is None:
        raise ValueError("A forest requires y to be passed, but the target y is None.")
    needs_all_rows = {
        "oob_score": estimator.oob_score,
        "A warm start": estimator.warm_start and hasattr(estimator, "model_"),
        "QuantileForestRegressor": isinstance(estimator, QuantileForestRegressor),
    }
    for feature, is_used in needs_all_rows.items():
        if is_used:
            raise ValueError(f"{feature} needs the table in memory, not a Dask collection.")


def _fit_partitions(
    estimator: AnyForest,
    partitions: list[Rows],
    max_rows: int,
    n_subsamples: int,
    client: Client | None,
) -> AnyForest:
    seed, trees = estimator._seed(), range(estimator.n_estimators)
    census = take_census(partitions, is_classifier(estimator), client)
    n_subsamples = min(n_subsamples, len(trees), math.ceil(census.counts.sum() / max_rows))
    balanced = getattr(estimator, "sampling", None) == "balanced"
    samples = [
        draw_subsample(partitions, census, max_rows, balanced, (seed, index))
        for index in range(n_subsamples)
    ]
    schema = agree_on_schema(
        [sample["X"] for sample in samples],
        estimator.categorical_features,
        estimator.ordinal_features,
    )
    unfitted = as_node(clone(estimator), "forest")
    plans = [dask.delayed(_plan)(unfitted, rows, schema, census.classes, seed) for rows in samples]
    n_slots = math.ceil(count_slots(client) / n_subsamples)
    tasks = [
        task
        for plan, share in zip(plans, _split(trees, n_subsamples), strict=True)
        for task in _growing_tasks(plan, share, estimator.n_jobs, n_slots)
    ]
    max_features, *parts = compute(client, plans[0].options.max_features, *tasks)
    model = join_forests(parts)
    if ignored := [column.name for column in model.schema.columns if column.kind == "ignored"]:
        warnings.warn(
            f"Columns {ignored} are left out: they are empty, or have a new value in nearly every "
            "row. List a column in categorical_features to use it as it is.",
            stacklevel=3,
        )
    return estimator._set_fitted(model, max_features_=max_features)


def _plan(forest: Forest, rows: Rows, schema: Schema, classes: Classes, seed: int) -> ForestPlan:
    table = encode(schema, rows["X"])
    target = encode_target(rows["y"], classes, table.n_rows)
    weights = read_weights(rows.get("sample_weight"), table.n_rows)
    return forest._plan(forest._weigh(schema, table, target, weights), rows.get("groups"), seed)


def _growing_tasks(plan: Delayed, trees: range, n_jobs: int | None, n_slots: int) -> list[Delayed]:
    shares = _split(trees, min(len(trees), _TASKS_A_SLOT * n_slots))
    return [dask.delayed(_grow_trees)(plan, share.start, share.stop, n_jobs) for share in shares]


def _grow_trees(plan: ForestPlan, start: int, stop: int, n_jobs: int | None) -> Model:
    return plan.grow(range(start, stop), thread_count(n_jobs or 1))


def _split(trees: range, n_shares: int) -> Sequence[range]:
    cuts = (len(trees) * index // n_shares for index in range(n_shares + 1))
    return [trees[start:stop] for start, stop in pairwise(cuts)]
