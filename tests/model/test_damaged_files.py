import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from support.random_trees import random_rows
from support.small_models import small_models
from support.walk import walk_leaves

import hornbeam as hb
from hornbeam.data.table import Table
from hornbeam.model.conditions import leaf_conditions
from hornbeam.model.storage import from_bytes, to_bytes

MODELS = small_models()
FILE = to_bytes(MODELS["pure_leaves"])


def resealed(data):
    """The bytes with a size and a checksum that match, as docs/file-format.md defines them."""
    return bytes(data[:12]) + struct.pack("<IQ", zlib.crc32(data[24:]), len(data)) + data[24:]


def test_every_truncation_is_refused():
    for length in range(len(FILE)):
        with pytest.raises(ValueError, match="truncated"):
            from_bytes(FILE[:length])
    for length in range(24, len(FILE)):
        with pytest.raises(ValueError, match="damaged"):
            from_bytes(resealed(FILE[:length]))


def test_every_changed_byte_is_refused():
    for position in range(len(FILE)):
        data = bytearray(FILE)
        data[position] ^= 1 << position % 8
        with pytest.raises(ValueError, match="damaged"):
            from_bytes(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "truncated"),
        (b"age,income\n" * 9, "not a Hornbeam model"),
        (FILE + b"\0", "longer"),
        (FILE[:8] + struct.pack("<I", 2) + FILE[12:], "version 2, which is newer"),
    ],
    ids=["empty", "foreign", "extended", "newer"],
)
def test_load_says_what_is_wrong(tmp_path, data, message):
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(ValueError, match=message):
        hb.load(tmp_path / "model")


@pytest.mark.parametrize("name", MODELS)
def test_damage_behind_a_good_checksum_is_refused_or_harmless(name):
    rng = np.random.default_rng(0)
    original = to_bytes(MODELS[name])
    rows = Table(20, random_rows(rng, MODELS[name].schema, 20))
    refusals = []
    for position in rng.integers(24, len(original), 300):
        data = bytearray(original)
        data[position] = rng.choice([0, 1, 255, data[position] ^ 1 << int(rng.integers(8))])
        try:
            model = from_bytes(resealed(data))
        except ValueError as error:
            refusals.append(str(error))
            continue
        model.mean_values(rows, 1)
        for tree in model.trees:
            assert len(list(leaf_conditions(tree))) == tree.n_leaves
            assert tree.is_leaf[walk_leaves(tree, rows)].all()
            with suppress(ValueError):
                hb.Model.from_trees([tree], model.criterion).mean_values(rows, 1)
    assert refusals
    assert all("damaged" in message for message in refusals)


@pytest.mark.parametrize(
    ("array", "index", "value", "message"),
    [
        ("parent", 1, 2, "before its parent"),
        ("feature", 0, -2, "number of children"),
        ("feature", 0, 99, "no column"),
        ("feature", 0, 3, "ignored column"),
        ("takes_missing", slice(None), False, "no one child"),
        ("level_start", 3, 99, "overlap"),
        ("levels", 0, 99, "lacks"),
    ],
)
def test_a_full_tree_is_checked_too(array, index, value, message):
    model = small_models(n_splits=20)["multiway_tree"]
    changed = getattr(model.trees[0], array).copy()
    changed[index] = value
    tree = replace(model.trees[0], **{array: changed})
    data = to_bytes(hb.Model(model.schema, model.classes, "gini", model.packed, [tree]))
    with pytest.raises(ValueError, match=message):
        from_bytes(data)
