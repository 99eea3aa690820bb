"""Errors and spreads of predictions, which have the shape (rows, outputs, classes or 1)."""

import numpy as np

from hornbeam._arithmetic import divide
from hornbeam.data.target import Target


def row_errors(predictions: np.ndarray, target: Target) -> np.ndarray:
    """Each row's squared error, averaged over the outputs, or 1 if any of its classes is wrong."""
    if target.classes is None:
        return np.square(predictions[:, :, 0] - target.values).mean(axis=1)
    return (predictions.argmax(axis=2) != target.values).any(axis=1).astype(np.float64)


def mean_of_known(values: np.ndarray) -> float:
    """The mean of what is not NaN; NaN if nothing is."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else np.nan


class RunningMoments:
    """The mean and variance of each row's predictions so far, by Welford's method."""

    def __init__(self, n_rows: int, target: Target) -> None:
        n_classes = 1 if target.classes is None else max(map(len, target.classes))
        self.counts = np.zeros(n_rows, dtype=np.int64)
        self.means = np.zeros((n_rows, target.values.shape[1], n_classes))
        self._squares = np.zeros(n_rows)

    def add(self, predictions: np.ndarray, rows: np.ndarray | slice = slice(None)) -> None:
        """Take in one more prediction for each of these distinct rows."""
        self.counts[rows] += 1
        surprise = predictions - self.means[rows]
        self.means[rows] += surprise / self.counts[rows, None, None]
        squares = surprise * (predictions - self.means[rows])
        self._squares[rows] += squares.sum(axis=2).mean(axis=1)

    @property
    def variances(self) -> np.ndarray:
        """Unbiased, summed over the classes and averaged over the outputs; NaN below two."""
        return divide(self._squares, self.counts - 1, np.nan)
