"""Scoring the partitions of a Dask collection, lazily."""

from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from hornbeam.dask.cluster import current_client, send_ahead
from hornbeam.dask.partitions import whole_rows
from hornbeam.model.model import Model, as_model


def predict(m: Any, X: Any) -> Any:
    """Predict for each row of a Dask collection. Each worker fetches the model once.

    Parameters
    ----------
    m : fitted estimator or Model
    X : Dask array or Dask data frame

    Returns
    -------
    Dask array, or Dask series with the index of `X`
        Not yet computed. Several outputs give a column each.
    """
    model = as_model(m)
    return _map_rows(model, _send(model, X), X, output=None)


def predict_proba(m: Any, X: Any) -> Any:
    """Predict the probability of each class for each row of a Dask collection.

    Parameters
    ----------
    m : fitted classifier or its Model
    X : Dask array or Dask data frame

    Returns
    -------
    Dask array, or Dask data frame with the index of `X` and the classes as columns
        Not yet computed. Several outputs give a list of them.
    """
    model = as_model(m)
    if model.classes is None:
        raise ValueError("predict_proba needs a classifier, but this model is a regressor.")
    sent = _send(model, X)
    by_output = [_map_rows(model, sent, X, output) for output in range(len(model.classes))]
    return by_output if len(by_output) > 1 else by_output[0]


def _send(model: Model, X: Any) -> Any:
    if not isinstance(X, da.Array | dd.DataFrame) or X.ndim != 2:
        raise TypeError(
            f"X must be a Dask data frame or a 2-D Dask array; got a {type(X).__name__}. "
            "The model's own predict scores a table in memory."
        )
    return send_ahead(model, "model", current_client())


def _map_rows(model: Model, sent: Any, X: Any, output: int | None) -> Any:
    """Scoring no rows here gives the form of the result, and finds absent columns at once."""
    if isinstance(X, dd.DataFrame):
        empty = _score_frame(dd.utils.make_meta(X), model, output)
        return X.map_partitions(_score_frame, sent, output, meta=empty)
    X = whole_rows(X)
    empty = _score(np.empty((0, X.shape[1]), X.dtype), model, output)
    shape: Any = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (X.chunks[0], empty.shape[1:])}
    return X.map_blocks(_score, sent, output, meta=empty, **shape)


def _score(rows: Any, model: Model, output: int | None) -> np.ndarray:
    """The predictions or, given an output, its probabilities. Dask supplies the parallelism."""
    if output is None:
        return model.predict(rows, n_jobs=1)
    proba = model.predict_proba(rows, n_jobs=1)
    return proba[output] if isinstance(proba, list) else proba


def _score_frame(rows: pd.DataFrame, model: Model, output: int | None) -> Any:
    values = _score(rows, model, output)
    if values.ndim == 1:
        return pd.Series(values, rows.index, values.dtype, "prediction")
    labels = None if output is None or model.classes is None else model.classes[output]
    return pd.DataFrame(values, rows.index, labels, values.dtype)
