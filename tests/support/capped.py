"""Runs a test's body in a new interpreter, where a crash, a hang or a cap harms no other test."""

import functools
import inspect
import os
import runpy
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.tools import run_python

MEGABYTE = 2**20
MOST_CPU_SECONDS = 120
_CHILD = "import sys; sys.path.insert(0, sys.argv[1]); from support.capped import main; main()"


def in_capped_process(test):
    """The test's parameters must be literals."""

    @pytest.mark.unsanitized
    @pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
    @functools.wraps(test)
    def run(**parameters):
        tests = Path(__file__).parent.parent
        arguments = tests, inspect.getfile(test), test.__name__, repr(parameters)
        # With one arena, the address space follows what is in use.
        run_python("-c", _CHILD, *arguments, MALLOC_ARENA_MAX="1", OPENBLAS_NUM_THREADS="1")

    return run


def main():
    import ast
    import resource

    path, name, parameters = sys.argv[2:]
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    body = inspect.unwrap(runpy.run_path(path)[name])
    with spare_memory(2000):
        body(**ast.literal_eval(parameters))


def address_space():
    """In bytes."""
    return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")


@contextmanager
def spare_memory(megabytes):
    """Lets the process grow by no more than this."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (address_space() + megabytes * MEGABYTE, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
