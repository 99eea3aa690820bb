"""Grows trees on one table."""

from collections.abc import Callable

import numpy as np

from hornbeam import _core
from hornbeam._buffers import TableBuffers
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.data.target import Target
from hornbeam.growth.options import GrowthOptions, Sampling
from hornbeam.model.tree import Tree


class Builder:
    """Ranks the columns once, for any number of trees. A row of zero weight is absent."""

    def __init__(self, schema: Schema, table: Table, target: Target, n_threads: int) -> None:
        if table.is_sparse:
            table = Table(table.n_rows, table.columns.tocsc())
        self._schema = schema
        self._target = target
        self._core = _core.Builder(TableBuffers(table), schema, target, n_threads)

    def grow_tree(
        self, options: GrowthOptions, weights: np.ndarray | None = None, seed: int = 0
    ) -> Tree:
        """One tree, on all threads."""
        return self._to_tree(self._core.grow_tree(options, Sampling(seed), weights))

    def grow_trees(
        self,
        options: GrowthOptions,
        sampling: Sampling,
        weights: np.ndarray | None,
        trees: range,
        on_progress: Callable[[int], object] | None = None,
    ) -> list[Tree]:
        """The trees of an ensemble with these numbers, in full."""
        grown = self._core.grow_trees(options, sampling, weights, list(trees), on_progress)
        return [self._to_tree(arrays) for arrays in grown]

    def grow_packed(
        self,
        options: GrowthOptions,
        sampling: Sampling,
        weights: np.ndarray | None,
        trees: range,
        on_progress: Callable[[int], object] | None = None,
    ) -> list[np.ndarray]:
        """The same trees, with only what scoring needs."""
        return self._core.grow_packed(options, sampling, weights, list(trees), on_progress)

    def _to_tree(self, arrays: dict[str, np.ndarray]) -> Tree:
        shape = len(arrays["parent"]), self._target.values.shape[1], -1
        arrays["value"] = arrays["value"].reshape(shape)
        return Tree(self._schema, self._target.classes, **arrays, split_details={})
