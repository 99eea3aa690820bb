"""Scoring and file size beside the peers: ``python -m benchmarks.scoring [WORKLOAD...]``.

Each library grows its own forest of full trees on the same matrix. An empty cell is a forest that
a peer refuses, or that is too large to convert for onnxruntime.
"""

import sys
import tempfile
from pathlib import Path

import onnxruntime
import polars as pl
import skl2onnx
import sklearn.ensemble
import sklearnex.ensemble

import hornbeam as hb
from benchmarks import workloads
from benchmarks.peers import N_THREADS, N_TREES, fit_ydf, forest
from benchmarks.timing import best_time, print_ratios, print_table

MOST_ONNX_NODES = 2_500_000
N_REQUESTS = 200  # different rows, so that one row's paths do not sit in the cache


def fit_forest(library, work, X):
    return forest(library, work).fit(X, work.y_train)


def onnx_predictor(work):
    fitted = fit_forest(sklearn.ensemble, work, work.X_train)
    if sum(tree.tree_.node_count for tree in fitted.estimators_) > MOST_ONNX_NODES:
        return None
    options = {"zipmap": False} if work.is_classification else None
    graph = skl2onnx.to_onnx(fitted, work.X_train[:1], options=options)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = N_THREADS
    session = onnxruntime.InferenceSession(graph.SerializeToString(), settings)
    return lambda X: session.run(None, {"X": X})


def batch_ns(predict, X):
    """Nanoseconds a row and tree."""
    return best_time(lambda: predict(X)) * 1e9 / len(X) / N_TREES


def request_us(predict, requests):
    """Microseconds a call."""
    return best_time(lambda: list(map(predict, requests))) * 1e6 / len(requests)


def ydf_batch_ns(model, X):
    try:
        return batch_ns(lambda rows: model.predict({"x": rows}, num_threads=N_THREADS), X)
    except (ValueError, RuntimeError) as refusal:
        print(f"YDF: {refusal}", file=sys.stderr)
        return None


def saved_mb(model):
    with tempfile.TemporaryDirectory() as folder:
        hb.save(model, path := Path(folder, "model.hbm"))
        return path.stat().st_size / 1e6


def race(work):
    """One row of each table, by the table's title."""
    X, frame = work.X_test, work.frame_test
    ours, on_frames = fit_forest(hb, work, work.X_train), fit_forest(hb, work, work.frame_train)
    intelex, yggdrasil = fit_forest(sklearnex.ensemble, work, work.X_train), fit_ydf(work)
    onnx = onnx_predictor(work)

    batch = batch_ns(ours.predict, X)
    peers = [batch_ns(intelex.predict, X), ydf_batch_ns(yggdrasil, X), onnx and batch_ns(onnx, X)]
    rows = [X[i : i + 1] for i in range(N_REQUESTS)]
    one, onnx_one = request_us(ours.predict, rows), onnx and request_us(onnx, rows)
    # YDF's `serialize` compresses, and so gives several times fewer bytes than its `save`.
    size, ydf_size = saved_mb(ours), len(yggdrasil.serialize()) / 1e6

    requests = [request_us(on_frames.predict_one, frame[:N_REQUESTS].to_dict("records"))]
    for table in (frame, pl.from_pandas(frame)):
        for n_rows in (1, 100):
            slices = [table[i : i + n_rows] for i in range(N_REQUESTS)]
            requests.append(request_us(on_frames.predict, slices))
    return {
        "Batch, ns a row and tree": [batch, *peers, min(filter(None, peers)) / batch],
        "One row, µs": [one, onnx_one, onnx and onnx_one / one],
        "File, MB": [size, ydf_size, ydf_size / size],
        "Requests, µs": requests,
    }


HEADERS = {
    "Batch, ns a row and tree": ["Hornbeam", "intelex", "YDF", "onnxruntime", "Ratio"],
    "One row, µs": ["Hornbeam", "onnxruntime", "Ratio"],
    "File, MB": ["Hornbeam", "YDF", "Ratio"],
    "Requests, µs": ["dict", "pandas, 1", "pandas, 100", "polars, 1", "polars, 100"],
}


def main(names):
    results = {name: race(workloads.load(name)) for name in names}
    for title, header in HEADERS.items():
        rows = [[name, *result[title]] for name, result in results.items()]
        show = print_ratios if header[-1] == "Ratio" else print_table
        show([title, *header], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or workloads.NAMES)
