"""The names that the package offers, at run time and to type checkers."""

import ast
from pathlib import Path

import pytest

import hornbeam as hb


def test_the_stub_lists_each_public_name_where_it_is_defined():
    stub = ast.parse(Path(hb.__file__).with_suffix(".pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    listed = {alias.asname: node.module for node in imports for alias in node.names}
    assert listed.pop("dask") == "hornbeam"
    assert listed == {name: getattr(hb, name).__module__ for name in hb.__all__}


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'oak'"):
        _ = hb.oak
