"""The target of the rows in a node, and the cells that sum it up: class counts, or moments.

In an array of cells, the first axis runs over the parts of a cell.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hornbeam._arithmetic import divide, power_of_two
from hornbeam.chaid.significance import Outcome, f_test


@dataclass(frozen=True)
class _Rows:
    values: np.ndarray
    weights: np.ndarray | None

    def take(self, rows: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, values=self.values[rows], weights=weights)

    @property
    def is_constant(self) -> bool:
        return bool(self.values.min() == self.values.max())


@dataclass(frozen=True)
class ClassResponse(_Rows):
    """Class codes. A cell is the weight of each class."""

    n_classes: int
    test: Callable[[np.ndarray], Outcome]

    def tally(self, codes: np.ndarray, n_categories: int) -> np.ndarray:
        """The cell of each category, given the category of each row."""
        size = self.n_classes * n_categories
        counts = np.bincount(self.values * np.intp(n_categories) + codes, self.weights, size)
        return counts.reshape(self.n_classes, n_categories).astype(np.float64, copy=False)

    def describe(self) -> tuple[float, np.ndarray, float]:
        """The weight, value and impurity (Gini) of a node with these rows."""
        counts = np.bincount(self.values, self.weights, self.n_classes)
        shares = counts / counts.sum()
        return counts.sum(), shares, (shares * (1 - shares)).sum()

    @staticmethod
    def weight(cells: np.ndarray) -> np.ndarray:
        return cells.sum(axis=0)

    @staticmethod
    def means(cells: np.ndarray) -> np.ndarray:
        return cells / cells.sum(axis=0)

    @staticmethod
    def pool(cells: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Join the cells that each row of `members` marks along the last axis."""
        return (cells * members).sum(axis=-1)


@dataclass(frozen=True)
class NumberResponse(_Rows):
    """Numbers, as multiples of `unit`. A cell is a weight, a mean and the squares about it.

    Sums run over distances from one of the values summed. So a constant group has exactly no
    spread, and a target far from zero loses no digits.
    """

    unit: float

    test = staticmethod(f_test)

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray | None) -> Self:
        unit = power_of_two(np.abs(values).max())
        return cls(values / unit, weights, unit)

    def tally(self, codes: np.ndarray, n_categories: int) -> np.ndarray:
        codes = codes.astype(np.intp)
        origin = np.zeros(n_categories)
        origin[codes] = self.values
        distance = self.values - origin[codes]
        weighted = distance if self.weights is None else distance * self.weights
        terms = (self.weights, weighted, weighted * distance)
        return _moments(origin, *(np.bincount(codes, term, n_categories) for term in terms))

    def describe(self) -> tuple[float, np.ndarray, float]:
        weight, mean, squares = self.tally(np.zeros(len(self.values), np.intp), 1)[:, 0].tolist()
        return weight, np.array([mean * self.unit]), squares / weight * self.unit * self.unit

    @staticmethod
    def weight(cells: np.ndarray) -> np.ndarray:
        return cells[0]

    @staticmethod
    def means(cells: np.ndarray) -> np.ndarray:
        return cells[1:2]

    @staticmethod
    def pool(cells: np.ndarray, members: np.ndarray) -> np.ndarray:
        weight, mean, squares = cells * members
        origin = np.where(members, mean, -np.inf).max(axis=-1)
        distance = mean - origin[..., None]
        terms = (weight, weight * distance, squares + weight * distance**2)
        return _moments(origin, *(term.sum(axis=-1) for term in terms))


Response = ClassResponse | NumberResponse


def _moments(
    origin: np.ndarray, weight: np.ndarray, total: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """Cells from sums of the distances to `origin`, and of their squares."""
    shift = divide(total, weight)
    return np.stack([weight, origin + shift, np.maximum(squares - shift * total, 0.0)])
