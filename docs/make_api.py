"""Writes the API reference from the docstrings: ``python docs/make_api.py``."""

import inspect
import re
from functools import cached_property
from pathlib import Path

from numpydoc.docscrape import NumpyDocString

import hornbeam as hb

PAGE = Path(__file__).with_name("api.md")
HEADINGS = {
    "estimators": "Estimators",
    "pruning": "Editing",
    "model": "Models and files",
    "explain": "Reading",
    "export": "Exports",
    "plot": "Pictures",
    "trust": "Trusting",
    "prepare": "Preparing data",
    "dask": "Clusters",
}
INTRODUCTION = """# API reference

Every name is importable from `hornbeam`. Estimators also have scikit-learn's own methods, such as
`score` and `get_params`. What several classes share is described at the first of them.
`python docs/make_api.py` writes this page from the docstrings."""


def public_objects():
    """Each public class and function by its name, in the order in which the package lists them."""
    top = {name: getattr(hb, name) for name in hb._MODULE_OF}
    return top | {f"dask.{name}": getattr(hb.dask, name) for name in hb.dask.__all__}


def members(cls):
    """The functions behind the public methods and properties of a class, less scikit-learn's."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        is_property = isinstance(member, property | cached_property)
        function = getattr(member, "fget", None) or getattr(member, "func", None)
        function = function if is_property else getattr(cls, name, None)
        if name[0] != "_" and inspect.isroutine(function) and is_ours(function):
            yield name, function, is_property


def is_ours(function):
    return function.__module__.startswith("hornbeam")


def parse(documented):
    return NumpyDocString(inspect.cleandoc(documented.__doc__ or ""))


def call(name, function):
    """The signature, without `self` and the annotations."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def prose(lines):
    """reStructuredText as Markdown, with what would read as a tag escaped."""
    pieces = re.split("(`[^`]*`)", "\n".join(lines).replace("``", "`").strip())
    pieces[::2] = [re.sub(r"<(?=\w)", r"\\<", piece) for piece in pieces[::2]]
    return "".join(pieces)


def cell(lines):
    return " ".join(prose(lines).split()).replace("|", r"\|")


def link(name):
    return f"[`{name}`](#{name.lower().replace('.', '')})"


class Reference:
    """Writes blocks of Markdown, and remembers which class first showed each shared entry."""

    def __init__(self):
        self._first_shown = {}

    def describe(self, name, documented):
        yield f"### {name}"
        yield f"`{call(name, documented)}`"
        is_class = inspect.isclass(documented)
        yield from self._docstring(parse(documented), name if is_class else None)
        if is_class:
            yield from self._members(name, documented)

    def _docstring(self, doc, owner=None):
        yield prose([*doc["Summary"], "", *doc["Extended Summary"]])
        for section, heading in [("Parameters", "Parameter"), ("Attributes", "Attribute")]:
            rows = [(e.name, f"| {cell([e.type])} | {cell(e.desc)} |") for e in doc[section]]
            rows, references = self._unshown(owner, section, rows)
            if rows:
                lines = (f"| `{name}` {text}" for name, text in rows)
                yield "\n".join([f"| {heading} | Type | Meaning |", "|---|---|---|", *lines])
            yield from references
        for section in ["Returns", "Raises"]:
            for entry in doc[section]:
                name = f"`{entry.name}`, " if entry.name else ""
                yield f"**{section}** {name}{cell([entry.type + '.', *entry.desc])}"
        if doc["Notes"]:
            yield prose(doc["Notes"])
        if doc["Examples"]:
            yield "\n".join(["```pycon", *doc["Examples"], "```"])

    def _members(self, owner, cls):
        documented = [(name, *rest) for name, *rest in members(cls) if rest[0].__doc__]
        unshown, references = self._unshown(owner, "Members", documented)
        properties = [
            f"| `{name}` | {cell([function.__doc__])} |"
            for name, function, is_property in unshown
            if is_property
        ]
        if properties:
            yield "\n".join(["| Property | Meaning |", "|---|---|", *properties])
        yield from references
        for name, function, is_property in unshown:
            if not is_property:
                yield f"#### `{call(f'{owner}.{name}', function)}`"
                yield from self._docstring(parse(function))

    def _unshown(self, owner, section, entries):
        """The entries that no earlier class has shown, and a line that points to the others."""
        if owner is None:
            return entries, []
        by_class = {}
        for entry in entries:
            first = self._first_shown.setdefault((section, entry), owner)
            by_class.setdefault(first, []).append(entry)
        unshown = by_class.pop(owner, [])
        return unshown, [
            f"{section} as in {link(first)}: {', '.join(f'`{name}`' for name, *_ in shared)}."
            for first, shared in by_class.items()
        ]


def render():
    topics = {heading: {} for heading in HEADINGS.values()}
    for name, documented in public_objects().items():
        topics[HEADINGS[documented.__module__.split(".")[1]]][name] = documented
    index = [f"| {heading} | {', '.join(map(link, names))} |" for heading, names in topics.items()]
    blocks, reference = (
        [INTRODUCTION, "\n".join(["| Job | Names |", "|---|---|", *index])],
        Reference(),
    )
    for heading, names in topics.items():
        blocks.append(f"## {heading}")
        for name, documented in names.items():
            blocks.extend(reference.describe(name, documented))
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
