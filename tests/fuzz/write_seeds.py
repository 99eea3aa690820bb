"""Writes the fuzzer's first inputs into the folder that is given."""

import sys
from pathlib import Path

from support.small_models import small_models

import hornbeam as hb

if __name__ == "__main__":
    for name, model in small_models().items():
        hb.save(model, Path(sys.argv[1], f"{name}.hbm"))
