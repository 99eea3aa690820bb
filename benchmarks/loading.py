"""Starting up, and memory on Linux: ``python -m benchmarks.loading [WORKLOAD...]``."""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import hornbeam as hb
from benchmarks.timing import print_table
from benchmarks.workloads import load

N_TREES = 40

COLD_START = """
import pickle, sys, time
import numpy as np
start = time.perf_counter()
path, n_columns = sys.argv[1], int(sys.argv[2])
if path.endswith(".hbm"):
    import hornbeam
    model = hornbeam.load(path)
else:
    model = pickle.load(open(path, "rb"))
model.predict(np.zeros((1, n_columns)))
print(1000 * (time.perf_counter() - start))
"""

MEMORY_AFTER_FIT = """
import os, pickle, sys
from sklearn.base import clone
def resident_mb():
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
forest, X, y = pickle.load(open(sys.argv[1], "rb"))
clone(forest).fit(X[:100], y[:100])
before = resident_mb()
forest.fit(X, y)
print(resident_mb() - before)
"""


def in_new_process(script, *arguments):
    return float(subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)]))


def measure(name, folder):
    work = load(name)
    X, y = work.X_train, work.y_train
    peer = RandomForestClassifier if work.is_classification else RandomForestRegressor
    ours = getattr(hb, peer.__name__)(N_TREES, random_state=0)
    theirs = peer(N_TREES, max_features="sqrt" if work.is_classification else 1 / 3, n_jobs=-1)
    memory = []
    for forest in ours, theirs:
        (folder / "job").write_bytes(pickle.dumps((forest, X, y)))
        memory.append(in_new_process(MEMORY_AFTER_FIT, folder / "job"))
    files = folder / "ours.hbm", folder / "theirs.pickle"
    hb.save(ours.fit(X, y), files[0])
    files[1].write_bytes(pickle.dumps(theirs.fit(X, y).set_params(n_jobs=1)))
    starts = [min(in_new_process(COLD_START, file, X.shape[1]) for _ in range(3)) for file in files]
    return name, files[0].stat().st_size / 1e6, *memory, *starts


if __name__ == "__main__":
    header = ["Workload", "File, MB", "Memory after fit, MB", "scikit-learn"]
    header += ["Import, load and predict after NumPy, ms", "scikit-learn"]
    with tempfile.TemporaryDirectory() as folder:
        names = sys.argv[1:] or ["credit", "diamonds", "flights"]
        print_table(header, (measure(name, Path(folder)) for name in names))
