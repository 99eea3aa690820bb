import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support.tools import require_program, run_python

import hornbeam as hb

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    """Runs the C++ example, which is compiled against the installed headers alone."""
    program = tmp_path_factory.mktemp("embed_cpp") / "score"
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-I", hb.get_include(), "-o", program]
    subprocess.run([require_program("c++"), EXAMPLES / "embed_cpp/score.cpp", *flags], check=True)

    def run(path, frame):
        rows = frame.to_csv(sep="\t", index=False)
        return subprocess.run([program, path], input=rows, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("kind", ["RandomForestClassifier", "CHAIDClassifier"])
def test_a_cpp_program_scores_a_saved_model(kind, score, credit, tmp_path):
    X, y = credit
    estimator = getattr(hb, kind)().fit(X[:600], y[:600])
    hb.save(estimator, tmp_path / "model.hbm")
    rows = X[600:900].replace({"Home": {"rent": "houseboat"}}).iloc[:, ::-1]
    printed = score(tmp_path / "model.hbm", rows).stdout
    fields = np.array([line.split("\t") for line in printed.splitlines()])
    assert_array_equal(fields[:, 0], estimator.predict(rows))
    assert_array_equal(fields[:, 1:].astype(float), estimator.predict_proba(rows))


def test_a_cpp_program_hears_of_a_bad_file(score, hours, tmp_path):
    path, rows = tmp_path / "model.hbm", pd.DataFrame({"x0": [45.0, 46.0]})
    assert "No such file" in score(path, rows).stderr
    hb.save(hb.DecisionTreeRegressor(max_depth=1).fit(*hours), path)
    assert score(path, rows).stdout.split() == ["1.5", "6.5"]
    path.write_bytes(path.read_bytes()[:-1])
    assert "truncated" in score(path, rows).stderr


def test_a_cython_extension_scores_without_the_gil(tmp_path):
    require_program("c++")
    folder = shutil.copytree(EXAMPLES / "embed_cython", tmp_path / "example")
    run_python("setup.py", "build_ext", "--inplace", cwd=folder, CFLAGS="-O0", CXXFLAGS="-O0")

    windows = np.lib.stride_tricks.sliding_window_view(np.sin(np.arange(300) / 5), 4)
    forest = hb.RandomForestRegressor(5, random_state=0).fit(windows[:, :3], windows[:, 3])
    hb.save(forest, folder / "model.hbm")
    script = """
import hornbeam, simulate
print(*simulate.Forecaster(hornbeam.load("model.hbm")).forecast([0.0, 0.2, 0.4], 20))
"""
    series = [0.0, 0.2, 0.4]
    for _ in range(20):
        series.extend(forest.predict([series[-3:]]))
    assert list(map(float, run_python("-c", script, cwd=folder).split())) == series[3:]
