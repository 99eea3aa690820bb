"""The target after encoding."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class Target:
    """`values` has one row a sample and one column an output, in C order.

    In regression they are float64 and `classes` is None. Otherwise they are int32 codes into
    `classes`, which holds the labels of each output.
    """

    values: np.ndarray
    classes: tuple[np.ndarray, ...] | None = None

    def take(self, rows: np.ndarray) -> "Target":
        return Target(self.values[rows], self.classes)
