"""Programs that some tests need."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hornbeam as hb


def require_program(name, search_path=None):
    """The path of a program, without which the test is skipped."""
    found = shutil.which(name, path=search_path)
    if found is None:
        pytest.skip(f"{name} is not installed")
    return found


def run_python(*arguments, cwd=None, **variables):
    """The output of a new interpreter that imports the same Hornbeam as this one."""
    environment = os.environ | {"PYTHONPATH": str(Path(hb.__file__).parent.parent)} | variables
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
