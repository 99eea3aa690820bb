from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import Table

class TableBuffers:
    def __init__(self, table: Table) -> None: ...
    @property
    def capsule(self) -> object: ...

class ForestBuffers:
    def __init__(
        self, schema: Schema, classes: Sequence[np.ndarray] | None, packed: Sequence[Any]
    ) -> None: ...
    def score(self, table: Table, as_classes: bool) -> np.ndarray: ...
    @property
    def brief_rows(self) -> int: ...
    @property
    def n_outputs(self) -> int: ...
    @property
    def capsule(self) -> object: ...
