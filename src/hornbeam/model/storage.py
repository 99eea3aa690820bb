"""Saving and loading models."""

from __future__ import annotations

import os
import stat
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam.model.file_reader import read_model
from hornbeam.model.file_writer import Part, file_parts
from hornbeam.model.model import Model, as_model
from hornbeam.model.tree import Tree


def save(m: Any, path: str | os.PathLike[str]) -> None:
    """Write a model to a file that holds its trees, columns and labels, and no code.

    The file appears whole or not at all, and processes that have loaded an earlier file at the
    same path go on using that one.

    Parameters
    ----------
    m : fitted estimator or Model
    path : str or path-like
    """
    if lost := getattr(m, "_beyond_model", None):
        warnings.warn(
            f"A model file does not hold this estimator's {lost}. Pickle the estimator to keep "
            "them, or save its model_ to go without.",
            stacklevel=2,
        )
    _replace_file(os.fsdecode(path), file_parts(as_model(m)))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a file that `save` wrote.

    The file is mapped, so processes that load it share one copy. While it is in use, replace it
    with `save` or by renaming another onto it: do not write into it.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    Model

    Raises
    ------
    ValueError
        If the file is truncated, damaged, of a newer format version, or not a model file.
    """
    try:
        return read_model(_core.map_file(os.fsdecode(path)), "pandas")
    except ValueError as error:
        error.add_note(f"The file is {os.fsdecode(path)!r}.")
        raise


def to_bytes(model: Any) -> bytes:
    """The bytes that `save` would write."""
    return b"".join(file_parts(as_model(model)))


# Pickles call the next two functions by name, so they must stay in this module.
def from_bytes(data: bytes, library: str = "pandas") -> Model:
    """The model in these bytes, which are checked as `load` checks a file.

    `library` is the data frame library in which tables about the model are returned.
    """
    return read_model(np.frombuffer(bytes(data), np.uint8), library)


def tree_from_bytes(data: bytes, library: str) -> Tree:
    return from_bytes(data, library).trees[0]


def _replace_file(path: str, parts: Iterable[Part]) -> None:
    target = os.path.realpath(path)
    if os.path.isdir(target):
        raise IsADirectoryError(f"Cannot save a model to {path!r}: it is a folder.")
    if os.path.exists(target) and not os.path.isfile(target):
        raise ValueError(f"Cannot save a model to {path!r}: it is not a regular file.")
    # Not tempfile, whose files only their owner can read.
    temporary = os.path.join(os.path.dirname(target), f".hornbeam-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        error.filename = path
        raise
    finally:
        with suppress(OSError):
            os.remove(temporary)
