"""Quantile regression forests."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from hornbeam._core import QuantileIndex
from hornbeam._threads import thread_count
from hornbeam.data.encode import encode
from hornbeam.data.table import Table
from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.draws import DrawRecord
from hornbeam.estimators.forests import RandomForestRegressor
from hornbeam.estimators.training_set import TrainingSet
from hornbeam.model.model import Model

_LEAVES_A_BATCH = 2**23


@estimator
class QuantileForestRegressor(RandomForestRegressor):
    """A random forest that also predicts quantiles of the target, for prediction intervals.

    Each tree shares a weight of one among the training rows in the leaf that a new row reaches,
    and quantiles are those of the training targets under the summed weights (Meinshausen, 2006).
    Intervals come out too narrow with very small leaves: try a `min_samples_leaf` of 5 to 20.

    Notes
    -----
    The estimator keeps the training targets, and the leaf of each row in each tree. A pickle holds
    them. `model_` does not, so a model file or an export predicts the mean only.

    Examples
    --------
    >>> import hornbeam as hb
    >>> forest = hb.QuantileForestRegressor(random_state=0).fit([[0]] * 5, [1, 2, 3, 4, 5])
    >>> forest.predict([[0]], quantiles=[0.1, 0.5, 0.9]).tolist()
    [[1.0, 3.0, 5.0]]
    """

    _beyond_model: ClassVar[str] = "quantiles"

    def predict(self, X: Any, quantiles: Any = None) -> np.ndarray:
        """Predict the mean of the target, or its quantiles.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows. The columns of a data frame match by name.
        quantiles : float or sequence of float, optional
            Between 0 and 1. Without them the prediction is the mean, as in a random forest.

        Returns
        -------
        ndarray of shape (n_samples[, n_outputs][, n_quantiles])
            A quantile is always one of the training targets: the least one at which the
            cumulative weight reaches it.
        """
        if quantiles is None:
            return self.model_.predict(X, self.n_jobs)
        wanted = _read_quantiles(quantiles)
        table = encode(self.model_.schema, X)
        indexes = self._cached("quantile_indexes", self._make_indexes)
        n_threads = thread_count(self.n_jobs)
        result = np.empty((table.n_rows, len(indexes), wanted.size))
        for rows, leaves in _leaves_in_batches(self.model_, table, n_threads):
            for output, index in enumerate(indexes):
                result[rows, output] = index.predict(leaves, wanted.ravel().tolist(), n_threads)
        outputs = (len(indexes),) if len(indexes) > 1 else ()
        return result.reshape(table.n_rows, *outputs, *wanted.shape)

    def _attributes(
        self, model: Model, data: TrainingSet, records: list[DrawRecord]
    ) -> dict[str, Any]:
        batches = [
            leaves.T.astype(np.min_scalar_type(leaves.max()), order="C")
            for _, leaves in _leaves_in_batches(model, data.table, thread_count(self.n_jobs))
        ]
        present = slice(None) if data.weights is None else data.weights > 0
        training_rows = {
            "leaves": np.concatenate(batches, axis=1)[:, present],
            "targets": data.target.values[present],
            "weights": None if data.weights is None else data.weights[present],
        }
        return {**super()._attributes(model, data, records), "_rows_": training_rows}

    def _make_indexes(self) -> list[QuantileIndex]:
        rows = vars(self)["_rows_"]
        return [
            QuantileIndex(rows["leaves"], targets, rows["weights"], thread_count(self.n_jobs))
            for targets in rows["targets"].T
        ]


def _read_quantiles(quantiles: Any) -> np.ndarray:
    wanted = np.asarray(quantiles)
    if wanted.dtype.kind not in "iuf" or wanted.ndim > 1 or not np.all(abs(wanted - 0.5) <= 0.5):
        raise ValueError(f"quantiles must be a number or numbers from 0 to 1; got {quantiles!r}.")
    return wanted.astype(np.float64)


def _leaves_in_batches(
    model: Model, table: Table, n_threads: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    size = _LEAVES_A_BATCH // model.n_trees + 1
    for start in range(0, table.n_rows, size):
        rows = np.arange(start, min(start + size, table.n_rows))
        yield rows, model.leaves(table if size >= table.n_rows else table.take(rows), n_threads)
