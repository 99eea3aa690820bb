"""The target and the weights."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam._limits import MAX_CLASSES, MAX_ROWS, check_limit
from hornbeam.data.raw import Labels, Numbers, Raw, read_array
from hornbeam.data.sources import as_array, open_frame, read_series
from hornbeam.data.values import FAMILY, is_missing, to_level, unit_of, units_of

# More classes than this, with fewer than two rows each, suggest a number to be predicted.
_SUSPECT_CLASSES = 1000


@dataclass(frozen=True, slots=True)
class Target:
    """`values` has one row a sample and one column an output, in C order.

    In regression they are float64 and `classes` is None. Otherwise they are int32 codes into
    `classes`, which holds the labels of each output.
    """

    values: np.ndarray
    classes: tuple[np.ndarray, ...] | None = None

    def take(self, rows: np.ndarray) -> "Target":
        return Target(self.values[rows], self.classes)


def read_classes(y: Any, n_rows: int) -> Target:
    """The target of a classifier. The classes of each output are sorted."""
    classes, codes = zip(*map(_classes_and_codes, _outputs(y, n_rows, "y")), strict=True)
    if isinstance(y, np.ndarray) and y.dtype.kind in "US":
        classes = tuple(labels.astype(y.dtype) for labels in classes)
    n_classes = max(map(len, classes))
    check_limit(n_classes, MAX_CLASSES, "classes in y (a continuous target needs a regressor)")
    if n_classes > max(_SUSPECT_CLASSES, n_rows / 2):
        warnings.warn(
            f"y has {n_classes:,} classes in {n_rows:,} rows. A number needs a regressor.",
            stacklevel=4,
        )
    values = codes[0][:, None] if len(codes) == 1 else np.stack(codes, axis=1)
    return Target(values.astype(np.int32, copy=False), classes)


def read_numbers(y: Any, n_rows: int) -> Target:
    """The target of a regressor."""
    return Target(np.stack([_finite(raw, "y") for raw in _outputs(y, n_rows, "y")], axis=1))


def encode_target(y: Any, classes: tuple[np.ndarray, ...] | None, n_rows: int) -> Target:
    """The target of new rows. A label that is not among `classes` gets the code -1."""
    if classes is None:
        return read_numbers(y, n_rows)
    outputs = _outputs(y, n_rows, "y")
    if len(outputs) != len(classes):
        raise ValueError(f"y has {len(outputs)} outputs, but the model has {len(classes)}.")
    columns = []
    for raw, known in zip(outputs, classes, strict=True):
        found, codes = _classes_and_codes(raw)
        code_of = {to_level(label): code for code, label in enumerate(known)}
        columns.append(np.array([code_of.get(to_level(label), -1) for label in found])[codes])
    return Target(np.stack(columns, axis=1).astype(np.int32), classes)


def encode_holdout_target(
    y: Any, classes: tuple[np.ndarray, ...] | None, n_rows: int, n_outputs: int
) -> Target:
    """The target of rows that judge a model, refused where it cannot be the one of training."""
    if not n_rows:
        raise ValueError("There are no rows.")
    target = encode_target(y, classes, n_rows)
    if target.values.shape[1] != n_outputs:
        raise ValueError(f"y should have {n_outputs} outputs, as in training.")
    if classes is not None and target.values.max() < 0:
        raise ValueError("y holds none of the classes of the training rows.")
    return target


def single_output(target: Target, user: str) -> np.ndarray:
    """The values of a target for `user`, which cannot take several outputs."""
    if (n_outputs := target.values.shape[1]) > 1:
        raise ValueError(f"{user} takes a target with one output, but y has {n_outputs} columns.")
    return target.values[:, 0]


def class_ranks(y: Any, classes: np.ndarray) -> np.ndarray | None:
    """The place of each class in the order that the dtype of `y` declares, if it declares one."""
    raw = frame.read(0, False) if (frame := open_frame(y)) else read_series(y)
    if not isinstance(raw, Labels) or raw.declared != "ordinal":
        return None
    rank_of = {to_level(value): rank for rank, value in enumerate(raw.values)}
    return np.array([rank_of[to_level(label)] for label in classes], dtype=np.float64)


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """The weights as a new float64 array. One number is the weight of every row."""
    if sample_weight is None:
        return None
    check_limit(n_rows, MAX_ROWS, "rows")
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    raw, *others = _outputs(sample_weight, n_rows, "sample_weight")
    if others:
        raise ValueError("sample_weight must be 1D, with one weight a row.")
    weights = _finite(raw, "sample_weight").copy()
    if (weights < 0).any():
        row = weights.argmin()
        raise ValueError(f"sample_weight must not be negative, but row {row} has {weights[row]}.")
    if n_rows and not weights.any():
        raise ValueError("sample_weight is zero for every row: at least one weight must not be.")
    with np.errstate(over="ignore"):
        if np.isinf(weights.sum()):
            raise ValueError("The sum of sample_weight is too large for float64: scale it down.")
    return weights


def _outputs(values: Any, n_rows: int, name: str) -> list[Raw]:
    """The columns of a sequence, a matrix or a data frame."""
    if values is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(values, str):
        raise ValueError(f"{name} must be a column's values, not its name: got {values!r:.60}.")
    if hasattr(type(values), "tocsr"):
        raise TypeError(f"{name} must be dense, not a sparse matrix: call its toarray().")
    if series := read_series(values):
        length, outputs = len(values), [series]
    elif frame := open_frame(values):
        length, outputs = frame.n_rows, [frame.read(i, False) for i in range(frame.n_columns)]
    else:
        array = as_array(values)
        if array.ndim not in (1, 2):
            raise ValueError(f"{name} must have one entry a row, but has the shape {array.shape}.")
        length, outputs = len(array), list(map(read_array, array.T if array.ndim == 2 else [array]))
    if length != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, but {name} has {length}."
        )
    if not outputs:
        raise ValueError(f"{name} has no columns.")
    return outputs


def _classes_and_codes(raw: Raw) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(raw, Numbers):
        _refuse_missing(raw.missing(), "y")
        classes, codes = _unique(raw.values)
    else:
        labels = _complete(raw, "y")
        used, positions = _unique(labels.rows)
        values = [labels.values[position] for position in used.tolist()]
        families = {FAMILY[unit] for unit in units_of(values)}
        if len(families) > 1:
            raise ValueError(f"Unknown label type: y mixes {' and '.join(sorted(families))}.")
        if families == {"numbers"}:
            plain = np.array([v if isinstance(v, float) else to_level(v) for v in values])
        else:
            plain = np.array(list(map(to_level, values)), object)
        classes, order = np.unique(plain, return_inverse=True)
        codes = order[positions]
    if classes.dtype.kind == "f":
        _refuse_infinite(classes, "y")
        if (fractions := classes[classes % 1 != 0]).size:
            raise ValueError(
                f"Unknown label type: continuous. y holds {fractions[0]}, but a classifier needs "
                "discrete classes. To predict a number, use a regressor."
            )
    return classes, codes


def _unique(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, by counting where the values are small whole numbers."""
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    is_whole = values.dtype.kind in "biu" and values.size
    if not is_whole or values.min() < 0 or values.max() > MAX_CLASSES:
        return np.unique(values, return_inverse=True)
    indices = values.astype(np.intp, copy=False)
    occurs = np.bincount(indices) > 0
    distinct = np.flatnonzero(occurs).astype(values.dtype)
    return distinct, (occurs.cumsum(dtype=np.int32) - 1).take(indices)


def _finite(raw: Raw, name: str) -> np.ndarray:
    if isinstance(raw, Labels):
        labels = _complete(raw, name)
        for value in labels.values:
            if not is_missing(value) and FAMILY[unit_of(value)] != "numbers":
                raise ValueError(f"{name} must hold numbers, but holds {value!r:.80}.")
        numbers = np.array(list(map(to_level, labels.values)), np.float64)[labels.rows]
    elif FAMILY[raw.unit] != "numbers":
        raise ValueError(f"{name} must hold numbers, but holds {FAMILY[raw.unit]}.")
    else:
        _refuse_missing(raw.missing(), name)
        numbers = raw.values.astype(np.float64, copy=False)
    _refuse_infinite(numbers, name)
    return numbers


def _complete(raw: Labels, name: str) -> Labels:
    labels = raw.factorized()
    _refuse_missing(labels.spread(np.fromiter(map(is_missing, labels.values), bool), True), name)
    return labels


def _refuse_missing(missing: np.ndarray, name: str) -> None:
    if missing.any():
        raise ValueError(
            f"Input {name} contains NaN. It is missing in {missing.sum():,} of {missing.size:,} "
            f"rows, first in row {missing.argmax()}: drop those rows or fill them in."
        )


def _refuse_infinite(numbers: np.ndarray, name: str) -> None:
    if np.isinf(numbers).any():
        raise ValueError(
            f"Input {name} contains infinity or a value too large for dtype('float64')."
        )
