"""Reading, saving and exporting trees of growing size: ``python -m benchmarks.exports``."""

import tempfile
from functools import partial
from pathlib import Path

import hornbeam as hb
from benchmarks import workloads
from benchmarks.timing import best_time, print_table

SIZES = [20, 2_000, 20_000]


def calls(path):
    return {
        "save": lambda tree: hb.save(tree, path),
        "save and load": lambda tree: (hb.save(tree, path), hb.load(path)),
        "rules": hb.rules,
        "segments": hb.segments,
        "export_text": partial(hb.export_text, max_depth=None),
        "export_html": hb.export_html,
        "export_sql": partial(hb.export_sql, dialect="duckdb", table="diamonds"),
        "export_onnx": hb.export_onnx,
    }


def main():
    work = workloads.load("diamonds")
    trees = [
        hb.DecisionTreeRegressor(max_leaf_nodes=n).fit(work.frame_train, work.y_train)
        for n in SIZES
    ]
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            [name, *(1e3 * best_time(partial(call, tree), budget=1) for tree in trees)]
            for name, call in calls(Path(folder, "tree.hbm")).items()
        )
        print_table(["Call, ms", *(f"{n:,} leaves" for n in SIZES)], rows)


if __name__ == "__main__":
    main()
