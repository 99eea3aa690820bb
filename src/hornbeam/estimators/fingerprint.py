"""Checksums that tell other rows, or the same in another order, from the training rows."""

import zlib

from hornbeam import _core
from hornbeam._buffers import TableBuffers
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.data.target import Target


def fingerprint(schema: Schema, table: Table, target: Target, n_threads: int) -> tuple[int, int]:
    """Of every cell of the table, whatever its dtype and layout, and of the target."""
    by_row = table.is_sparse and table.columns.format == "csr"
    cells = _core.table_checksum(TableBuffers(table), schema, by_row, n_threads)
    return cells, zlib.crc32(target.values.tobytes())
