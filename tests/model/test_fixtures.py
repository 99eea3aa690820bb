"""Files and pickles that earlier releases wrote."""

import json
import pickle

import pyarrow.parquet as pq
import pytest
from support.write_fixtures import FIXTURES, estimators, preparers, results

import hornbeam as hb
from hornbeam._core import FILE_VERSION
from hornbeam.model.storage import to_bytes

FILES = sorted(FIXTURES.glob("v*/*.pickle"))


def test_this_format_version_has_fixtures_of_each_kind():
    found = {path.stem for path in FILES if path.parent.name == f"v{FILE_VERSION}"}
    assert found == {type(estimator).__name__ for estimator in [*estimators(), *preparers()]}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_old_files_and_pickles_predict_as_they_did(path):
    rows = pq.read_table(path.with_name("rows.parquet"))
    expected = json.loads(path.with_suffix(".json").read_text())
    assert results(pickle.loads(path.read_bytes()), rows) == expected
    if path.stem not in {type(preparer).__name__ for preparer in preparers()}:
        expected.pop("quantiles", None)
        assert results(hb.load(path.with_suffix(".hbm")), rows) == expected


@pytest.mark.parametrize(
    "estimator", list(estimators()), ids=lambda estimator: type(estimator).__name__
)
def test_a_pickle_holds_the_model_once_and_names_no_inner_class(estimator, hours):
    estimator.fit(*hours)
    for cached in "tree_", "estimators_", "feature_importances_":
        getattr(estimator, cached, None)
    pickled = pickle.dumps(estimator)
    assert pickled.count(to_bytes(estimator)) == pickled.count(b"\x89HBM") == 1
    # The estimator's own module, and that of the function that reads the bytes.
    assert pickled.count(b"hornbeam.") == 2
