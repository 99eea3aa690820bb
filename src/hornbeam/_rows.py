"""Choosing rows of a raw table, which keeps its type."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing, indexable


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """The rows at these positions. scikit-learn would take a dict's columns for its rows."""
    if isinstance(X, Mapping):
        return {name: take_rows(column, rows) for name, column in X.items()}
    # It also mistakes an Arrow record batch, or a pandas index of text, for something else.
    if hasattr(X, "take") and not isinstance(X, np.ndarray):
        return X.take(rows)
    return _safe_indexing(*indexable(X), rows)
