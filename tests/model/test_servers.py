"""One model under threads, forks and worker processes."""

import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from numpy.testing import assert_array_equal
from support.tables import mixed_table
from support.tools import run_python

import hornbeam as hb
from hornbeam._threads import thread_count

# Large enough that fitting and scoring both start threads.
FORKING_SERVER = """
import multiprocessing, sys
import numpy as np
import hornbeam as hb

X = np.random.default_rng(0).normal(size=(20_000, 4))
y = X.sum(axis=1)

def fit():
    return hb.RandomForestRegressor(8, max_depth=6, random_state=0, n_jobs=2).fit(X, y)

def work(_):
    return forest.predict(X), fit().predict(X)

if sys.argv[1] == "scikit-learn":
    from sklearn.ensemble import HistGradientBoostingRegressor
    HistGradientBoostingRegressor(max_iter=2).fit(X, y)
elif sys.argv[1] == "the same runtime":
    import ctypes, hornbeam._core
    runtime = ctypes.CDLL(hb._core.__file__)
    if hasattr(runtime, "GOMP_parallel"):
        runtime.GOMP_parallel(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None), None, 2, 0)

forest = fit()
expected = forest.predict(X)
with multiprocessing.get_context("fork").Pool(2) as pool:
    results = pool.map_async(work, range(2)).get(timeout=120)
print(bool((np.array(results) == expected).all()))
"""

JOBLIB_WORKERS = """
import joblib
from hornbeam._threads import thread_count

workers = joblib.Parallel(joblib.cpu_count() + 1)
print(*workers(joblib.delayed(thread_count)(n_jobs) for n_jobs in (None, -1)))
"""


def test_many_threads_share_one_model(tmp_path):
    X, y = mixed_table(2000)
    forest = hb.RandomForestClassifier(20, random_state=0).fit(X, y > y.mean())
    expected = forest.predict_proba(X), forest.apply(X), forest.predict(X)
    hb.save(forest, tmp_path / "model.hbm")
    # A new model, so that the threads also race to fill its caches.
    model = hb.load(tmp_path / "model.hbm")
    tasks = [slice(start, start + size) for start in range(16) for size in (1, 50, 2000)]
    frames = [X[rows] for rows in tasks]

    def serve(frame):
        record = frame.iloc[0].to_dict()
        return model.predict_proba(frame, 2), model.apply(frame), model.predict_one(record)

    with ThreadPoolExecutor(8) as pool:
        for rows, (shares, leaves, label) in zip(tasks, pool.map(serve, frames), strict=True):
            assert_array_equal(shares, expected[0][rows])
            assert_array_equal(leaves, expected[1][rows])
            assert label == expected[2][rows.start]


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
@pytest.mark.parametrize("openmp_user", ["scikit-learn", "the same runtime"])
def test_a_forked_child_fits_and_scores_after_its_parent_used_openmp(openmp_user):
    assert run_python("-c", FORKING_SERVER, openmp_user, OMP_NUM_THREADS="2").strip() == "True"


def test_joblib_workers_that_fill_the_cores_take_one_thread_each(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert run_python("-c", JOBLIB_WORKERS).split() == ["1", "1"]


def test_joblib_threads_share_the_cores():
    cores = thread_count(None)
    workers = joblib.Parallel(2, backend="threading")
    shares = workers(joblib.delayed(thread_count)(n_jobs) for n_jobs in (None, -1, 3))
    assert shares == [max(1, cores // 2), max(1, cores // 2), 3]
