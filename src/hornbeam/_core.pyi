from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam._buffers import ForestBuffers, TableBuffers
from hornbeam.data.schema import Schema
from hornbeam.data.target import Target
from hornbeam.growth.options import GrowthOptions, Sampling
from hornbeam.model.tree import Tree

FILE_MAGIC: bytes
FILE_VERSION: int
MAX_THREADS: int

class Builder:
    def __init__(
        self, table: TableBuffers, schema: Schema, target: Target, n_threads: int, /
    ) -> None: ...
    def grow_tree(
        self, options: GrowthOptions, sampling: Sampling, weights: np.ndarray | None, /
    ) -> dict[str, np.ndarray]: ...
    def grow_trees(
        self,
        options: GrowthOptions,
        sampling: Sampling,
        weights: np.ndarray | None,
        trees: list[int],
        on_progress: Callable[[int], object] | None,
        /,
    ) -> list[dict[str, np.ndarray]]: ...
    def grow_packed(
        self,
        options: GrowthOptions,
        sampling: Sampling,
        weights: np.ndarray | None,
        trees: list[int],
        on_progress: Callable[[int], object] | None,
        /,
    ) -> list[np.ndarray]: ...

class ShapPlan:
    def __init__(self, forest: ForestBuffers, n_threads: int, /) -> None: ...
    def explain(
        self, forest: ForestBuffers, rows: TableBuffers, n_threads: int, /
    ) -> tuple[np.ndarray, np.ndarray]: ...

class QuantileIndex:
    def __init__(
        self, leaves: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, n_threads: int, /
    ) -> None: ...
    def predict(
        self, leaves: np.ndarray, quantiles: list[float], n_threads: int, /
    ) -> np.ndarray: ...

def allowed_threads() -> int: ...
def instruction_set() -> str: ...
def limit_instruction_set(name: str, /) -> None: ...
def factorize_text(column: Any, /) -> tuple[list[str], np.ndarray]: ...
def factorize_objects(values: np.ndarray, /) -> tuple[list[Any], np.ndarray]: ...
def table_checksum(table: TableBuffers, schema: Schema, by_row: bool, n_threads: int, /) -> int: ...
def draw_counts(
    sampling: Sampling, target: Target, weights: np.ndarray | None, tree: int, /
) -> np.ndarray: ...
def in_bag_bits(
    sampling: Sampling,
    target: Target,
    weights: np.ndarray | None,
    trees: list[int],
    n_threads: int,
    /,
) -> np.ndarray: ...
def map_file(path: str, /) -> np.ndarray: ...
def parse_model_file(data: np.ndarray, /) -> dict: ...
def pack_tree(tree: Tree, n_outputs: int, n_classes: int, /) -> np.ndarray: ...
def unpack_tree(forest: ForestBuffers, index: int, criterion: str, /) -> dict: ...
def validate_forest(forest: ForestBuffers, /) -> None: ...
def column_gains(
    forest: ForestBuffers, first: int, end: int, criterion: str, n_threads: int, /
) -> np.ndarray: ...
def leaf_numbers(forest: ForestBuffers, index: int, ids: np.ndarray | None, /) -> np.ndarray: ...
def mean_values(
    forest: ForestBuffers, rows: TableBuffers, n_threads: int, in_bag: np.ndarray | None, /
) -> np.ndarray: ...
def shuffled_loss_rises(
    forest: ForestBuffers,
    rows: TableBuffers,
    donors: TableBuffers,
    in_bag: np.ndarray,
    truth: np.ndarray,
    output_scales: np.ndarray,
    n_threads: int,
    /,
) -> np.ndarray: ...
def best_classes(forest: ForestBuffers, rows: TableBuffers, n_threads: int, /) -> np.ndarray: ...
def leaves(
    forest: ForestBuffers, rows: TableBuffers, n_threads: int, numbers: list[np.ndarray], /
) -> np.ndarray: ...
