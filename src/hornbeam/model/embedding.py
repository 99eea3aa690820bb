"""What other extensions and C++ programs need in order to score."""

from pathlib import Path


def get_include() -> str:
    """The folder to put on a compiler's include path, for ``<hornbeam/model_file.hpp>``.

    Returns
    -------
    str
    """
    return str(Path(__file__).resolve().parent.parent / "include")
