import copy
import datetime as dt
import errno
import os
import pickle
import stat
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.random_trees import make_schema, random_rows, random_tree
from support.small_models import NARROW, small_models
from support.tools import run_python

import hornbeam as hb
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Table
from hornbeam.model.storage import from_bytes, to_bytes
from hornbeam.model.tree import NODE_ARRAYS

MODELS = small_models(n_splits=30)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def scores(model):
    rows = Table(200, random_rows(np.random.default_rng(1), model.schema, 200))
    return np.hstack([model.mean_values(rows, 1).reshape(200, -1), model.leaves(rows, 1)])


def assert_same_tree(tree, other):
    for name in (*NODE_ARRAYS, "level_start", "levels"):
        assert_array_equal(getattr(tree, name), getattr(other, name))
    np.testing.assert_equal(dict(tree.split_details), dict(other.split_details))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.hbm"


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_whole(name, path):
    model = MODELS[name]
    hb.save(model, path)
    for loaded in hb.load(path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert_array_equal(scores(loaded), scores(model))
        assert loaded.schema == model.schema
        assert (loaded.criterion, loaded.is_ensemble) == (model.criterion, model.is_ensemble)
        assert_same_tree(loaded.trees[-1], model.trees[-1])
        assert to_bytes(loaded) == path.read_bytes()


def test_a_pickle_is_the_file_and_little_else():
    model = MODELS["full_forest"]
    pickled = pickle.dumps(model)
    assert to_bytes(model) in pickled
    assert len(pickled) < len(to_bytes(model)) + 100


def test_a_tree_pickles_with_its_details():
    tree = MODELS["multiway_tree"].trees[0]
    n = tree.node_count
    tree = replace(tree, split_details={"df": np.arange(n, dtype=float), "p": np.ones((n, 3))})
    assert_same_tree(pickle.loads(pickle.dumps(tree)), tree)


def test_a_pickle_remembers_the_data_frame_library_and_a_file_does_not():
    tree = random_tree(np.random.default_rng(0), replace(NARROW, library="polars"), 3)
    model = hb.Model.from_trees([tree], "squared_error")
    assert pickle.loads(pickle.dumps(model)).schema.library == "polars"
    assert from_bytes(to_bytes(model)).schema.library == "pandas"


def test_levels_keep_their_types():
    moment = dt.datetime(2020, 2, 29, 1, 2, 3, 4)
    levels = ("", "1", "a\0\n'ž\ud800", b"\xff", True, 2, 2**80, 0.1, -np.inf)
    levels += (moment, moment.date(), moment.time(), dt.timedelta(-1, 2, 3))
    columns = Column("名", "nominal", levels), Column("at", unit="datetime", time_zone="Asia/Tokyo")
    tree = random_tree(np.random.default_rng(0), Schema(columns, named=True), 3)
    loaded = from_bytes(to_bytes(hb.Model.from_trees([tree], "squared_error")))
    assert repr(loaded.schema) == repr(tree.schema)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-3, 7], np.int8),
        np.array([0, 2**64 - 1], np.uint64),
        np.array([1, 2], np.float32),
        np.array([1, 2], np.longdouble),
        np.array(["a", "žž"], "U9"),
        np.array([b"a", b"\xff"]),
        np.array(["a", "b\0"], object),
        np.array([dt.date(2020, 1, 1), dt.date(2021, 1, 1)]),
        np.array(["2020-01-01T00:00:00.000000001", "2021"], "M8[ns]"),
        np.array([1, 2], "m8[D]"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_dtype(labels):
    tree = random_tree(np.random.default_rng(0), NARROW, 3, n_classes=[2])
    model = hb.Model.from_trees([replace(tree, classes=(labels,))], "gini")
    assert_array_equal(from_bytes(to_bytes(model)).classes[0], labels, strict=True)


def test_an_absent_file_is_named(path):
    with pytest.raises(FileNotFoundError, match=r"model\.hbm"):
        hb.load(path)
    with pytest.raises(FileNotFoundError, match=r"model\.hbm"):
        hb.save(MODELS["pure_leaves"], path / "model.hbm")


@posix_only
def test_only_regular_files_are_replaced(path):
    with pytest.raises(IsADirectoryError):
        hb.save(MODELS["pure_leaves"], path.parent)
    with pytest.raises(IsADirectoryError):
        hb.load(path.parent)
    os.mkfifo(path)
    with pytest.raises(ValueError, match="not a regular file"):
        hb.save(MODELS["pure_leaves"], path)


@posix_only
def test_saving_keeps_links_and_permissions(path):
    path.touch()
    path.chmod(0o640)
    link = path.with_name("current")
    link.symlink_to(path)
    hb.save(MODELS["pure_leaves"], link)
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert path.read_bytes() == to_bytes(MODELS["pure_leaves"])


@posix_only
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(path):
    hb.save(MODELS["full_forest"], path)
    script = """
import resource, sys, hornbeam as hb
model = hb.load(sys.argv[1]).select([0])
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
try:
    hb.save(model, sys.argv[1])
except OSError as error:
    print(error.errno)
"""
    assert int(run_python("-B", "-c", script, path)) == errno.EFBIG
    assert path.read_bytes() == to_bytes(MODELS["full_forest"])
    assert list(path.parent.iterdir()) == [path]


def test_a_process_that_dies_while_saving_leaves_the_old_file(path):
    hb.save(MODELS["full_forest"], path)
    script = """
import os, sys, hornbeam as hb
os.fsync = lambda descriptor: os._exit(0)
hb.save(hb.load(sys.argv[1]).select([0]), sys.argv[1])
sys.exit(1)
"""
    run_python("-c", script, path)
    assert path.read_bytes() == to_bytes(MODELS["full_forest"])


def test_saving_over_a_file_in_use_does_not_disturb_it(path):
    hb.save(MODELS["full_forest"], path)
    in_use = hb.load(path)
    hb.save(MODELS["pure_leaves"], path)
    assert_array_equal(scores(in_use), scores(MODELS["full_forest"]))
    assert_array_equal(scores(hb.load(path)), scores(MODELS["pure_leaves"]))


@linux_only
def test_a_file_is_mapped_while_it_is_used_and_holds_no_descriptor(path):
    hb.save(MODELS["regression_forest"], path)
    n_descriptors = len(os.listdir("/proc/self/fd"))
    one_tree = hb.load(path).tree_model(1)
    assert str(path) in Path("/proc/self/maps").read_text()
    assert len(os.listdir("/proc/self/fd")) <= n_descriptors
    assert_array_equal(scores(one_tree), scores(MODELS["regression_forest"].tree_model(1)))
    del one_tree
    assert str(path) not in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize("n_trees", [1, 2])
def test_loading_and_scoring_import_numpy_alone(path, n_trees):
    schema = make_schema("numeric", ("nominal", 3))
    tree = random_tree(np.random.default_rng(0), schema, 5, n_classes=[2])
    hb.save(hb.Model.from_trees([tree] * n_trees, "gini"), path)
    script = """
import sys, numpy
before = set(sys.modules)
import hornbeam
hornbeam.load(sys.argv[1]).predict(numpy.zeros((3, 2)))
print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    imported = run_python("-c", script, path).split()
    assert {name for name in imported if "cython" not in name} <= {"hornbeam", "numpy"}
