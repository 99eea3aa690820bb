"""The folders of cpp/ include one way only, in the order that docs/architecture.md gives."""

import re
from pathlib import Path

CPP = Path(__file__).parents[1] / "cpp"
LAYERS = ["hornbeam", "parallel", "simd", "data", "score", "split", "grow", "bindings"]


def test_no_folder_includes_from_a_later_one():
    sources = list(CPP.rglob("*.[ch]pp"))
    assert sources
    for source in sources:
        layer = next(part for part in source.relative_to(CPP).parts if part != "include")
        included = set(re.findall(r'#include "(\w+)/', source.read_text(encoding="utf-8")))
        assert included <= set(LAYERS[: LAYERS.index(layer) + 1]), source
