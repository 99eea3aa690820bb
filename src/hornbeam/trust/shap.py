"""How much each column adds to each prediction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from hornbeam import _core
from hornbeam._threads import thread_count
from hornbeam.data.encode import encode
from hornbeam.data.frames import make_frame
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Table
from hornbeam.data.values import decode
from hornbeam.model.model import Model, as_model
from hornbeam.model.wording import one_line, plain_labels
from hornbeam.trust.report import Report, column_lines, counted, largest_first

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MEASURE = "Mean absolute SHAP value"
# Planning costs as much as explaining a row, so a plan is kept for as long as its model lives.
_PLANS: WeakKeyDictionary[Model, _core.ShapPlan] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class ShapValues(Report):
    """What `shap_values` found. ``base_values + values.sum(axis=1)`` is the prediction.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features[, n_outputs][, n_classes])
        What each column adds. There is an axis of outputs if there are several, and one of classes
        for a classifier, whose probabilities are explained.
    base_values : ndarray of shape (n_samples[, n_outputs][, n_classes])
        The mean prediction over the training weight; the same for every row.
    output_names : list, or None
        The labels of a classifier with one output.
    """

    schema: Schema
    values: np.ndarray
    base_values: np.ndarray
    output_names: list[Any] | None
    _rows: Table

    @property
    def feature_names(self) -> list[str]:
        """The names of the columns, in the order of `values`."""
        return self.schema.names

    @property
    def data(self) -> np.ndarray:
        """The explained rows as numbers: levels are codes, and dates are microseconds."""
        columns = self._rows.columns
        matrix = columns.toarray() if self._rows.is_sparse else columns
        data = np.array(matrix, dtype=np.float64)
        data = data.T if isinstance(columns, list) else data
        for index, column in enumerate(self.schema.columns):
            if column.kind != "numeric":
                data[(data[:, index] < 0) | (column.kind == "ignored"), index] = np.nan
        return data

    @property
    def importances(self) -> np.ndarray:
        """Each column's mean absolute value, over the rows and any outputs and classes."""
        sizes = np.abs(np.moveaxis(self.values, 1, 0)).reshape(len(self.schema.columns), -1)
        return sizes.sum(axis=1) / max(sizes.shape[1], 1)

    @property
    def table(self) -> Any:
        """One row a column, with the largest mean absolute value first."""
        importances = self.importances
        order = largest_first(importances)
        names = np.array(self.feature_names, dtype=object)[order]
        return make_frame(self.schema, {"feature": names, "mean_abs_shap": importances[order]})

    def plot(self, row: int | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw the mean absolute values or, given a row, what each column adds to its prediction.

        For a classifier that is the probability of the predicted class; with several outputs it is
        the first.
        """
        from hornbeam.plot.trust import plot_bars

        if row is None:
            sizes = self.importances
            return plot_bars(self.feature_names, largest_first(sizes), sizes, _MEASURE, ax)
        values, bases = self.values[row], self.base_values[row]
        if self.output_names is None and values.ndim > 1:
            values, bases = values[:, 0], bases[0]
        subject = "the prediction"
        if values.ndim > 1:
            best = np.argmax(bases + values.sum(axis=0))
            values, bases = values[:, best], bases[best]
            label = self.output_names[best] if self.output_names else best
            subject = f"the probability of “{one_line(label)}”"
        cells = zip(self.schema.columns, self.data[row], strict=True)
        names = [f"{column.name} = {_cell_text(column, number)}" for column, number in cells]
        title = f"What moves {subject} from {bases:.3g} to {bases + values.sum():.3g}"
        return plot_bars(names, largest_first(np.abs(values)), values, title, ax)

    def to_explanation(self) -> Any:
        """The same as a `shap.Explanation`, for the plots of the shap package, which it needs."""
        from shap import Explanation

        data, shown = self.data, None
        if not self.schema.takes_numbers:
            rows = (map(_cell_text, self.schema.columns, row) for row in data)
            shown = np.array([list(row) for row in rows], dtype=object)
        return Explanation(
            self.values,
            self.base_values,
            data,
            display_data=shown,
            feature_names=self.feature_names,
            output_names=self.output_names and list(map(str, self.output_names)),
        )

    def _summary_lines(self) -> list[str]:
        sizes = self.importances
        lines = column_lines(self.feature_names, largest_first(sizes), lambda i: f"{sizes[i]:.4g}")
        return [f"{_MEASURE}, over {counted(len(self.values), 'row')}:", *lines]


def shap_values(m: Any, X: Any, *, n_jobs: int | None = None) -> ShapValues:
    """Share each prediction among the columns, by exact path-dependent TreeSHAP.

    A column that is left out follows every branch of a split, in proportion to the training weight
    that did. So no background rows are needed.

    Parameters
    ----------
    m : fitted estimator or Model
        Any tree or forest.
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
        Raw rows, as `predict` takes them.
    n_jobs : int, optional
        The threads; by default the estimator's own setting, or every core allowed. The result does
        not depend on it.

    Returns
    -------
    ShapValues
        With `values` and `base_values`, shaped as in the shap package. It prints as a summary, and
        has a `table` and a `plot()`.

    Examples
    --------
    >>> import hornbeam as hb
    >>> tree = hb.DecisionTreeRegressor().fit([[1, 5], [2, 5]], [10, 30])
    >>> hb.shap_values(tree, [[2, 5]]).values.tolist()
    [[10.0, 0.0]]
    """
    model = as_model(m)
    table = encode(model.schema, X)
    n_threads = thread_count(getattr(m, "n_jobs", None) if n_jobs is None else n_jobs)
    trees, rows = model._buffers(table)
    if model not in _PLANS:
        _PLANS[model] = _core.ShapPlan(trees, n_threads)
    values, base = _PLANS[model].explain(trees, rows, n_threads)

    outputs = [model.n_outputs] if model.n_outputs > 1 else []
    shape = (*outputs, *([len(base) // model.n_outputs] if model.classes else []))
    bases = base[None].repeat(table.n_rows, axis=0).reshape(table.n_rows, *shape)
    labels = plain_labels(model.classes[0]) if model.classes and not outputs else None
    return ShapValues(model.schema, values.reshape(*values.shape[:2], *shape), bases, labels, table)


def _cell_text(column: Column, number: float) -> str:
    if np.isnan(number):
        return "unused" if column.kind == "ignored" else "missing"
    if column.has_levels:
        return one_line(column.levels[int(number)]) if number < len(column.levels) else "unseen"
    value = decode(column, number)
    return f"{value:.6g}" if isinstance(value, float) else one_line(value)
