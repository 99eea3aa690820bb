"""The peak memory that a fit adds, on Linux: ``python -m benchmarks.memory [WORKLOAD...]``."""

import ctypes
import multiprocessing
import re
import sys
from importlib import import_module
from pathlib import Path

from benchmarks import peers, workloads
from benchmarks.timing import print_ratios


def status_mb(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def added_mb(library, name):
    work = workloads.load(name)
    forest = peers.forest(import_module(library), work)
    # A small fit first, so that code that loads on first use is not counted.
    forest.fit(work.X_train[:200], work.y_train[:200])
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status_mb("VmRSS")
    forest.fit(work.X_train, work.y_train)
    return status_mb("VmHWM") - before


def race(name):
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        ours, theirs = (
            pool.apply(added_mb, (lib, name)) for lib in ("hornbeam", "sklearn.ensemble")
        )
    return [name, ours, theirs, ours / theirs]


def main(names):
    print_ratios(["Peak memory added, MB", "Hornbeam", "scikit-learn", "Share"], map(race, names))


if __name__ == "__main__":
    main(sys.argv[1:] or workloads.NAMES)
