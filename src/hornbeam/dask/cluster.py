"""The little that we need to know of the scheduler."""

import warnings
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


def send_once(value: Any, name: str, client: Client | None) -> Delayed:
    """One node of the graph for a large value, which each worker fetches once.

    Dask advises to scatter such values, but those die with their workers. The scheduler keeps
    this one, and can hand it out again.
    """
    node = dask.delayed(value, name=f"{name}-{uuid4().hex}", traverse=False)
    if client is None:
        return node
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.persist(node)
