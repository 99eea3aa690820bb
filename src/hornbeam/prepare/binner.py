"""Supervised binning, or coarse classification, by a tree on each column."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from hornbeam.data.declarations import column_positions
from hornbeam.data.encode import encode
from hornbeam.data.frames import make_frame
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import FAMILY, is_missing, to_level, to_number, unit_of
from hornbeam.estimators.declaration import estimator
from hornbeam.prepare.bins import BinRules, Bins, find_bins
from hornbeam.prepare.columns import MAX_NUMBERED_CLASSES, TARGET_TYPES, map_columns, read_data
from hornbeam.prepare.evidence import Amounts, Events, Evidence, evidence_for
from hornbeam.prepare.partitions import Ranges

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TRENDS: dict[Any, tuple[int, ...]] = {
    None: (0,),
    "increasing": (1,),
    "decreasing": (-1,),
    "auto": (1, -1),
}
_TRENDS |= {False: _TRENDS[None], True: _TRENDS["auto"]}


@estimator
class TreeBinner(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Cut each column into the bins that a tree on that column alone finds for the target.

    Missing values and each special value get a bin of their own. What training never met goes to
    the heaviest ordinary bin.

    Parameters
    ----------
    max_bins : int
        The most bins a column, besides those of missing and special values.
    min_bin_share : float
        The least share of all the rows, or of their weight, in an ordinary bin.
    method : {"cart", "chaid"}
        "cart" splits as long as the limits allow. "chaid" keeps only bins that differ
        significantly, and reads weights as frequencies.
    monotonic : {"increasing", "decreasing", "auto"}, bool, dict or None
        The trend of the event rate or the mean over the bins of numeric and ordinal columns;
        "auto", or True, takes the direction that fits better. A dict gives it by column.
    special_values : list, dict or None
        Codes such as -999 that stand outside the order of a column. A dict gives them by column.
    encode : {"ordinal", "label", "mean", "woe"}
        What `transform` gives: the number of the bin, its condition as text, its event rate or
        mean, or its weight of evidence, ln(share of non-events / share of events).
    pos_label : label or None
        The event, of two classes; by default the one that sorts last.
    target_type : {"auto", "classes", "continuous"}
        "auto" takes `y` for continuous if it has fractions or more than 32 distinct numbers; more
        than two are enough where `encode` or `monotonic` asks for a mean.
    categorical_features : list of str or int, boolean mask or None
        Further columns to treat as nominal.
    ordinal_features : dict or None
        Columns with a given order of levels, such as ``{"size": ["S", "M", "L"]}``.
    n_jobs : int or None
        How many columns are binned at once. None and -1 are every core allowed.

    Attributes
    ----------
    n_bins_ : ndarray of shape (n_features,)
        The bins of each column, with those of missing and special values.
    cuts_ : list of ndarray or None
        For each numeric column, the highest number in each ordinary bin but the last.
    information_values_ : ndarray of shape (n_features,)
        The information value of each column. Only with two classes.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they had any.

    Examples
    --------
    >>> import hornbeam as hb
    >>> binner = hb.TreeBinner(encode="label").fit([[1], [2], [8], [9], [None]], [0, 0, 1, 1, 1])
    >>> binner.transform([[3], [None]]).tolist()
    [['x0 <= 5'], ['x0 is missing']]
    """

    max_bins: int = 20
    min_bin_share: float = 0.05
    method: str = "cart"
    monotonic: str | bool | Mapping[Any, str | None] | None = None
    special_values: Any = None
    encode: str = "ordinal"
    pos_label: Any = None
    target_type: str = "auto"
    categorical_features: Any = None
    ordinal_features: Any = None
    n_jobs: int | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "max_bins": [Interval(Integral, 2, None, closed="left")],
        "min_bin_share": [Interval(Real, 0.0, 0.5, closed="both")],
        "method": [StrOptions({"cart", "chaid"})],
        "monotonic": [StrOptions({"increasing", "decreasing", "auto"}), "boolean", Mapping, None],
        "special_values": ["array-like", Mapping, None],
        "encode": [StrOptions({"ordinal", "label", "mean", "woe"})],
        "pos_label": "no_validation",
        "target_type": [StrOptions(TARGET_TYPES)],
        "categorical_features": "no_validation",
        "ordinal_features": "no_validation",
        "n_jobs": [Integral, None],
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the bins.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows: text, categories, dates and missing values need no preparation.
        y : array-like of shape (n_samples,)
            Classes or numbers.
        sample_weight : array-like of shape (n_samples,), optional
            An integer weight counts as that many copies of the row, and zero as none.

        Returns
        -------
        self
        """
        self._validate_params()
        needs_mean = self.encode == "mean" or bool(self.monotonic)
        data = read_data(
            X,
            y,
            sample_weight,
            self.target_type,
            2 if needs_mean else MAX_NUMBERED_CLASSES,
            categorical_features=self.categorical_features,
            ordinal_features=self.ordinal_features,
        )
        evidence = evidence_for(data.target, data.weights, self.pos_label)
        _check_encoding(self.encode, evidence)
        if self.monotonic and not isinstance(evidence, Events | Amounts):
            raise ValueError("monotonic needs a target with two classes, or a continuous one.")
        rules = self._rules(data.schema)
        self._bins = map_columns(
            lambda sample: find_bins(sample, evidence, rules[sample.column.name]), data, self.n_jobs
        )
        self._schema, self._evidence = data.schema, evidence
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Replace each value by the entry of its bin that `encode` names.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows. The columns of a data frame match by name.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        entries = [self._entries(bins) for bins in self._fitted_bins]
        table = encode(self._schema, X).by_columns()
        result = np.empty((table.n_rows, len(entries)), entries[0].dtype, order="F")
        for index, bins in enumerate(self._bins):
            result[:, index] = entries[index].take(bins.locate(table.column(index)))
        return result

    def table(self, column: str | int | None = None) -> Any:
        """Describe the bins of one column, by its name or position, on the training rows.

        Returns
        -------
        data frame
            One row a bin, with `bin`, `label`, `count` and `share`. Two classes add `non_events`,
            `events`, `rate`, `woe` and `iv`, whose sum is the column's information value. A
            continuous target adds `mean`, and more classes the rate of each. Without a `column`,
            the bins of all columns, with a `feature` that names each.
        """
        check_is_fitted(self)
        if column is not None:
            return make_frame(self._schema, self._figures(self._bins_of(column)))
        parts = [self._figures(bins) for bins in self._fitted_bins]
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        features = np.repeat(self._schema.names, self.n_bins_).tolist()
        return make_frame(self._schema, {"feature": features, **joined})

    def plot(self, column: str | int, *, ax: "Axes | None" = None) -> "Axes":
        """Chart the bins of one column: their weight of evidence, mean, or mix of classes."""
        from hornbeam.plot.bins import plot_bins

        return plot_bins(self._figures(self._bins_of(column)), ax)

    @property
    def n_bins_(self) -> np.ndarray:
        return np.array([bins.sums.shape[1] for bins in self._fitted_bins])

    @property
    def cuts_(self) -> list[np.ndarray | None]:
        partitions = (bins.partition for bins in self._fitted_bins)
        return [one.cuts.copy() if isinstance(one, Ranges) else None for one in partitions]

    @property
    def information_values_(self) -> np.ndarray:
        merits = [self._evidence.merit(bins.sums).sum() for bins in self._fitted_bins]
        if not isinstance(self._evidence, Events):
            raise AttributeError("information_values_ needs a target with two classes.")
        return np.array(merits)

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted_bins)

    @property
    def feature_names_in_(self) -> np.ndarray:
        check_is_fitted(self)
        if not self._schema.named:
            raise AttributeError("The training columns had no names, so no feature_names_in_.")
        return np.array(self._schema.names, dtype=object)

    @property
    def _fitted_bins(self) -> list[Bins]:
        check_is_fitted(self)
        return self._bins

    def _bins_of(self, column: str | int) -> Bins:
        return self._fitted_bins[column_positions([column], self._schema.names, "column")[0]]

    def _figures(self, bins: Bins) -> dict[str, np.ndarray]:
        count = self._evidence.weight(bins.sums)
        names = {"bin": np.arange(len(count)), "label": bins.labels()}
        sizes = {"count": count, "share": count / count.sum()}
        return names | sizes | self._evidence.figures(bins.sums)

    def _entries(self, bins: Bins) -> np.ndarray:
        _check_encoding(self.encode, self._evidence)
        if self.encode == "ordinal":
            return np.arange(bins.sums.shape[1])
        if self.encode == "label":
            return bins.labels()
        if self.encode == "mean":
            return self._evidence.mean(bins.sums)
        return self._evidence.figures(bins.sums)["woe"]

    def _rules(self, schema: Schema) -> dict[str, BinRules]:
        trends = _by_column(self.monotonic, schema, "monotonic")
        specials = _by_column(self.special_values, schema, "special_values")
        return {
            column.name: BinRules(
                self.method,
                self.max_bins,
                self.min_bin_share,
                _trends(column, trend, isinstance(self.monotonic, Mapping)),
                _encoded_specials(column, values, isinstance(self.special_values, Mapping)),
            )
            for column, trend, values in zip(schema.columns, trends, specials, strict=True)
        }

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_bins")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _check_encoding(encode: str, evidence: Evidence) -> None:
    if encode == "woe" and not isinstance(evidence, Events):
        raise ValueError("encode='woe' needs a target with exactly two classes.")
    if encode == "mean" and not isinstance(evidence, Events | Amounts):
        raise ValueError("encode='mean' needs a target with two classes, or a continuous one.")


def _by_column(setting: Any, schema: Schema, parameter: str) -> list[Any]:
    """A setting for each column, from one for all or from a dict."""
    if not isinstance(setting, Mapping):
        return [setting] * len(schema.columns)
    positions = column_positions(setting, schema.names, parameter)
    given = dict(zip(positions, setting.values(), strict=True))
    return [given.get(position) for position in range(len(schema.columns))]


def _trends(column: Column, trend: Any, by_name: bool) -> tuple[int, ...]:
    if trend not in list(_TRENDS):
        raise ValueError(f"monotonic gives {column.name!r} {trend!r}, not one of {list(_TRENDS)}.")
    if column.kind == "nominal" and trend and by_name:
        raise ValueError(
            f"Column {column.name!r} is nominal, so monotonic has no order to follow. Give its "
            "order in ordinal_features."
        )
    return _TRENDS[None if column.kind == "nominal" else trend]


def _encoded_specials(column: Column, values: Any, by_name: bool) -> np.ndarray:
    """A list for all columns may hold text for some and numbers for others."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    found = []
    for value in values:
        if is_missing(value) or column.kind == "ignored":
            continue
        if FAMILY[unit_of(value)] not in column.families:
            if by_name:
                raise ValueError(f"Column {column.name!r} cannot hold the special value {value!r}.")
        elif not column.has_levels:
            found.append(to_number(value))
        elif to_level(value) in column.codes:
            found.append(column.codes[to_level(value)])
    return np.array(list(dict.fromkeys(found)), dtype=np.float64)
