"""The little that we need to know of the scheduler."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

import dask
from dask.delayed import Delayed
from dask.system import CPU_COUNT
from distributed import Client, get_client


def current_client() -> Client | None:
    """None means that one of Dask's local schedulers does the work."""
    try:
        return get_client()
    except ValueError:
        return None


def count_slots(client: Client | None) -> int:
    """How many tasks can run at once."""
    return CPU_COUNT if client is None else max(1, sum(client.nthreads().values()))


def as_node(value: Any, name: str) -> Delayed:
    """One node of the graph for a large value, which each worker fetches once."""
    return dask.delayed(value, name=f"{name}-{uuid4().hex}", traverse=False)


def send_ahead(value: Any, name: str, client: Client | None) -> Any:
    """Like `as_node`, for graphs that the user will compute: they then need not carry it."""
    if client is None:
        return as_node(value, name)
    with _large_graphs():
        return client.submit(_identity, value, key=f"{name}-{uuid4().hex}")


def compute(client: Client | None, *tasks: Any) -> tuple[Any, ...]:
    with _large_graphs():
        return dask.compute(*tasks, scheduler=client)


@contextmanager
def _large_graphs() -> Iterator[None]:
    """Dask advises to scatter large values, but those die with their workers.

    The scheduler keeps what comes in a graph, and can hand it out again.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _identity(value: Any) -> Any:
    return value
