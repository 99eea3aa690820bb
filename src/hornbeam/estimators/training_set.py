"""The rows that a fit works on."""

from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.data.target import Target
from hornbeam.estimators.class_weights import weigh_rows


@dataclass(frozen=True, slots=True)
class TrainingSet:
    """Encoded rows with their target.

    `weights` are the sample weights times the class weights, or None where there are neither.
    `class_weights` holds, for each output, the weight of each class.
    """

    schema: Schema
    table: Table
    target: Target
    weights: np.ndarray | None = None
    class_weights: list[np.ndarray] | None = None

    @property
    def n_present_rows(self) -> int:
        """The rows that take part: one of weight zero is absent."""
        return self.table.n_rows if self.weights is None else int(np.count_nonzero(self.weights))

    def with_rows(self, table: Table, target: Target, weights: np.ndarray | None) -> "TrainingSet":
        """Other rows, such as validation rows, under the same schema and class weights."""
        weights = weigh_rows(self.class_weights, target, weights)
        return replace(self, table=table, target=target, weights=weights)
