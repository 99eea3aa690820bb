"""A model as the bytes of a file. docs/file-format.md gives the layout."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable, Collection
from typing import Any, get_args

import numpy as np

from hornbeam import _core
from hornbeam.data.schema import Column, Kind
from hornbeam.model.file_trees import stored_arrays
from hornbeam.model.file_values import StoredValue, store_labels, store_values
from hornbeam.model.model import Model

Part = bytes | bytearray | memoryview

_HEADER = struct.Struct("<8sIIQ")


def file_parts(model: Model) -> list[Part]:
    """The file in pieces, which borrow the model's own memory for all that is large."""
    out = _FieldWriter()
    out.number(model.is_ensemble)
    out.number(model.schema.named)
    out.text(model.criterion)
    out.each(model.schema.columns, out.column)
    out.number(model.n_outputs)
    out.each(model.classes or (), out.classes)
    out.each(model.packed, out.block)
    out.each(model.full_trees or (), lambda tree: out.each(stored_arrays(tree).items(), out.array))
    checksum = 0
    for part in out.parts:
        checksum = zlib.crc32(part, checksum)
    return [_HEADER.pack(_core.FILE_MAGIC, _core.FILE_VERSION, checksum, out.size), *out.parts]


class _FieldWriter:
    def __init__(self) -> None:
        self._fields = bytearray()
        self._fields_start = _HEADER.size
        self.parts: list[Part] = [self._fields]

    @property
    def size(self) -> int:
        return self._fields_start + len(self._fields)

    def number(self, value: int) -> None:
        self._fields += struct.pack("<I", value)

    def text(self, value: str) -> None:
        encoded = value.encode("utf-8", "surrogatepass")
        self.number(len(encoded))
        self._fields += encoded

    def block(self, buffer: Any) -> None:
        data = np.frombuffer(buffer, np.uint8).data
        self._fields += struct.pack("<Q", len(data)) + bytes(-self.size % 8)
        self._fields_start, self._fields = self.size + len(data), bytearray()
        self.parts += [data, self._fields]

    def each(self, items: Collection[Any], write: Callable[[Any], None]) -> None:
        self.number(len(items))
        for item in items:
            write(item)

    def value(self, stored: StoredValue) -> None:
        for text in stored:
            self.text(text)

    def column(self, column: Column) -> None:
        self.text(column.name)
        self.number(get_args(Kind).index(column.kind))
        self.text(column.unit)
        self.text(column.time_zone or "")
        self.each(store_values(column.levels), self.value)

    def classes(self, labels: np.ndarray) -> None:
        dtype, values = store_labels(labels)
        self.text(dtype)
        self.each(values, self.value)

    def array(self, named: tuple[str, np.ndarray]) -> None:
        name, array = named
        self.text(name)
        self.text(array.dtype.str)
        self.each(array.shape, self.number)
        self.block(array.ravel())
