"""Declaring estimators so that each parameter is written once.

A parameter is a dataclass field, with its constraints in `_parameter_constraints` and its text in
the docstring of the class that introduces it. Subclasses inherit all three, and may give the field
another default.
"""

import inspect
import re
from dataclasses import dataclass
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type[Any])

_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+) : (.*)((?:\n+ +.*)*)", re.MULTILINE)


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator(cls: Class) -> Class:
    """Give a class its `__init__`, and the constraints and documentation of all its bases."""
    cls._own_doc = inspect.cleandoc(cls.__doc__ or "")
    cls._own_constraints = vars(cls).get("_parameter_constraints", {})
    dataclass(kw_only=True, eq=False, repr=False, match_args=False)(cls)

    declared = [vars(base) for base in reversed(cls.__mro__) if "_own_doc" in vars(base)]
    cls._parameter_constraints = {
        name: allowed for base in declared for name, allowed in base["_own_constraints"].items()
    }
    cls.__doc__ = _merged_doc(cls, [_sections(base["_own_doc"]) for base in declared])
    return cls


def _sections(doc: str) -> dict[str, str]:
    """The sections of a numpydoc string by their headings; the summary has none."""
    summary, *rest = _HEADING.split(doc)
    return {"": summary, **dict(zip(rest[::2], rest[1::2], strict=True))}


def _merged_doc(cls: type, docs: list[dict[str, str]]) -> str:
    def entries(heading: str) -> dict[str, tuple[str, str]]:
        found = (entry for doc in docs for entry in _ENTRY.findall(doc.get(heading, "")))
        return {name: (kind, text) for name, kind, text in found}

    described = entries("Parameters")
    parameters = [
        f"{name} : {described[name][0]}, default={parameter.default!r}{described[name][1]}"
        for name, parameter in inspect.signature(cls).parameters.items()
        if name in described
    ]
    attributes = [f"{name} : {kind}{text}" for name, (kind, text) in entries("Attributes").items()]
    merged = {"Parameters": "\n".join(parameters), "Attributes": "\n".join(attributes)}
    merged |= {heading: text for heading, text in docs[-1].items() if heading not in merged}
    summary = merged.pop("").strip()
    sections = (f"{name}\n{'-' * len(name)}\n{text.strip()}" for name, text in merged.items())
    return "\n\n".join([summary, *sections]) + "\n"
