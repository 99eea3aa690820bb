"""Ranking columns by their best split."""

import math
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils._param_validation import StrOptions, validate_params

from hornbeam.growth.options import GrowthOptions
from hornbeam.prepare.columns import TARGET_TYPES, Sample, is_missing, map_columns, read_data


@validate_params(
    {
        "corrected": ["boolean"],
        "target_type": [StrOptions(TARGET_TYPES)],
        "n_jobs": [Integral, None],
    },
    prefer_skip_nested_validation=True,
)
def information_gain(
    X: Any,
    y: Any,
    *,
    corrected: bool = False,
    sample_weight: Any = None,
    target_type: str = "auto",
    categorical_features: Any = None,
    ordinal_features: Any = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Score each column by the gain of its best split in two, as `SelectKBest` expects.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
        Raw rows: text, categories, dates and missing values need no preparation.
    y : array-like of shape (n_samples,)
        Classes or numbers.
    corrected : bool, default=False
        Charge each column log2(its candidate splits) / rows, as C4.5 does, so that having many
        values earns it nothing. Weights then count as rows. No gain falls below 0.
    sample_weight : array-like of shape (n_samples,), optional
    target_type : {"auto", "classes", "continuous"}, default="auto"
        "auto" takes `y` for continuous if it has fractions or more than 32 distinct numbers.
    categorical_features, ordinal_features, n_jobs
        As in `DecisionTreeClassifier`.

    Returns
    -------
    ndarray of shape (n_features,)
        The fall in entropy, in bits; for a continuous target, the fall in variance.

    Examples
    --------
    >>> import hornbeam as hb
    >>> hb.information_gain([["a", 1], ["a", 2], ["b", 1], ["b", 2]], [0, 0, 1, 1]).tolist()
    [1.0, 0.0]
    """
    data = read_data(
        X,
        y,
        sample_weight,
        target_type,
        categorical_features=categorical_features,
        ordinal_features=ordinal_features,
    )
    return np.array(map_columns(partial(_best_gain, corrected=corrected), data, n_jobs))


def _best_gain(sample: Sample, corrected: bool) -> float:
    stump = sample.builder().grow_tree(GrowthOptions(sample.criterion, max_depth=1), sample.weights)
    if stump.is_leaf[0] or not corrected:
        return float(stump.gain[0])
    nats = math.log(_count_splits(sample)) / sample.total_weight
    # Under a normal model, a small fall in variance is worth half its share of the whole, in nats.
    charge = 2 * nats * stump.impurity[0] if sample.target.classes is None else nats / math.log(2)
    return max(float(stump.gain[0] - charge), 0.0)


def _count_splits(sample: Sample) -> int:
    missing = is_missing(sample.column, sample.values)
    n_values, any_missing = len(np.unique(sample.values[~missing])), int(missing.any())
    if sample.column.kind == "nominal":
        return 2 ** (n_values + any_missing - 1) - 1
    # Missing values may go to either side of each cut, or stand alone.
    return 2 * n_values - 1 if any_missing else n_values - 1
