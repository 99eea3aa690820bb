"""The docstrings of the public names, and the reference page that is built from them."""

import doctest
import inspect
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

api = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "docs/make_api.py")))
PUBLIC = api.public_objects()


def test_the_page_is_current():
    is_current = api.PAGE.read_text(encoding="utf-8") == api.render()
    assert is_current, "A docstring has changed: run `python docs/make_api.py`."


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_names_each_parameter(name):
    doc = api.parse(PUBLIC[name])
    # Tree and Node are records: their parameters are their attributes.
    entries = doc["Parameters"] or doc["Attributes"]
    described = {part.strip(" *\\") for entry in entries for part in entry.name.split(",")}
    assert any(doc["Summary"])
    assert described == set(inspect.signature(PUBLIC[name]).parameters)


@pytest.mark.parametrize("name", [name for name in PUBLIC if inspect.isclass(PUBLIC[name])])
def test_each_method_has_a_docstring(name):
    members = api.members(PUBLIC[name])
    bare = [member for member, code, is_property in members if not (code.__doc__ or is_property)]
    assert bare == []


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in PUBLIC[name].__doc__])
def test_the_examples_of_a_docstring_hold(name):
    examples = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0
