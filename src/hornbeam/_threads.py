"""How many threads a call may use."""

import math
import sys
import threading
from functools import cache
from pathlib import Path

from hornbeam import _core


def thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: None and -1 are every core allowed, -2 is all but one, and so on."""
    if n_jobs == 0:
        raise ValueError("n_jobs=0 has no meaning: give None or -1 for every core, or a count.")
    if n_jobs is not None and n_jobs > 0:
        return int(min(n_jobs, _core.MAX_THREADS))
    allowed = min(_core.allowed_threads(), _quota_cores()) // _pool_size()
    return max(1, allowed + 1 + (n_jobs or -1))


def _pool_size() -> int:
    """How many workers share the cores, if this thread is one of joblib's threading backend.

    That is multiprocessing's ThreadPool. Worker processes get their share through OMP_NUM_THREADS.
    """
    pools = sys.modules.get("multiprocessing.dummy")
    worker = getattr(pools, "DummyProcess", None)
    if worker is None or not isinstance(threading.current_thread(), worker):
        return 1
    return sum(isinstance(thread, worker) for thread in threading.enumerate())


@cache
def _quota_cores() -> int:
    """The CPU quota of a Linux container, which OpenMP does not see."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        files = [Path("/sys/fs/cgroup", name) for name in names]
        if all(file.exists() for file in files):
            quota, period = " ".join(file.read_text() for file in files).split()
            if quota.isdigit():
                return math.ceil(int(quota) / int(period))
    return _core.MAX_THREADS
