"""What the rows in each bin say about the target.

The *sums* of some bins have one column a bin, and add up when bins are joined. Their rows are the
weight of each class or, for a continuous target, the weight and the weighted sum about the mean.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import rel_entr

from hornbeam._arithmetic import divide
from hornbeam.data.target import Target
from hornbeam.model.wording import plain_labels
from hornbeam.prepare.columns import Sample


@dataclass(frozen=True)
class Classes:
    """Any number of classes."""

    labels: np.ndarray

    def tally(self, sample: Sample, bins: np.ndarray, n_bins: int) -> np.ndarray:
        cells = sample.target.values[:, 0] * np.intp(n_bins) + bins
        return np.bincount(cells, sample.weights, len(self.labels) * n_bins).reshape(-1, n_bins)

    def weight(self, sums: np.ndarray) -> np.ndarray:
        return sums.sum(axis=0)

    def mean(self, sums: np.ndarray) -> np.ndarray:
        """The mean class code, which puts bins with the same main class side by side."""
        return np.average(np.indices(sums.shape)[0], axis=0, weights=sums)

    def merit(self, sums: np.ndarray) -> np.ndarray:
        """What each bin adds to the worth of a binning: here, minus its entropy."""
        return rel_entr(sums, sums.sum(axis=0)).sum(axis=0)

    def figures(self, sums: np.ndarray) -> dict[str, np.ndarray]:
        rates = sums / sums.sum(axis=0)
        return {f"rate_{label}": rate for label, rate in zip(self.labels, rates, strict=True)}


@dataclass(frozen=True)
class Events(Classes):
    """Two classes: non-events and events. `filler` goes into any bin that lacks one of them."""

    totals: np.ndarray
    filler: np.ndarray
    event: int

    @classmethod
    def of(cls, labels: np.ndarray, totals: np.ndarray, lightest: float, event: int) -> Self:
        # Half a row of the rarer class, and the other in proportion: smoothing then always moves
        # the evidence towards none, and never past it.
        return cls(labels, totals, totals / totals.min() * min(lightest, 1.0) / 2, event)

    def mean(self, sums: np.ndarray) -> np.ndarray:
        return sums[self.event] / sums.sum(axis=0)

    def merit(self, sums: np.ndarray) -> np.ndarray:
        """The information value."""
        shares = sums / self.totals[:, None]
        return (shares[1 - self.event] - shares[self.event]) * self._weight_of_evidence(sums)

    def figures(self, sums: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "non_events": sums[1 - self.event],
            "events": sums[self.event],
            "rate": self.mean(sums),
            "woe": self._weight_of_evidence(sums),
            "iv": self.merit(sums),
        }

    def _weight_of_evidence(self, sums: np.ndarray) -> np.ndarray:
        shares = (sums + self.filler[:, None] * (sums <= 0).any(axis=0)) / self.totals[:, None]
        return np.log(shares[1 - self.event] / shares[self.event])


@dataclass(frozen=True)
class Amounts:
    """A continuous target, summed about `centre` so that a large mean costs no digits."""

    centre: float

    def tally(self, sample: Sample, bins: np.ndarray, n_bins: int) -> np.ndarray:
        distance = sample.target.values[:, 0] - self.centre
        terms = (sample.weights, distance if sample.weights is None else distance * sample.weights)
        return np.stack([np.bincount(bins, term, n_bins) for term in terms])

    def weight(self, sums: np.ndarray) -> np.ndarray:
        return sums[0]

    def mean(self, sums: np.ndarray) -> np.ndarray:
        return self.centre + sums[1] / sums[0]

    def merit(self, sums: np.ndarray) -> np.ndarray:
        """The sum of squares that each bin explains."""
        return divide(sums[1] ** 2, sums[0])

    def figures(self, sums: np.ndarray) -> dict[str, np.ndarray]:
        return {"mean": self.mean(sums)}


Evidence = Classes | Amounts


def evidence_for(target: Target, weights: np.ndarray | None, pos_label: Any) -> Evidence:
    values = target.values[:, 0]
    if target.classes is not None:
        (labels,) = target.classes
        totals = np.bincount(values, weights, len(labels))
        if len(labels) == 2 and totals.all():
            lightest = 1.0 if weights is None else weights.min()
            return Events.of(labels, totals, lightest, _event_code(plain_labels(labels), pos_label))
    if pos_label is not None:
        raise ValueError("pos_label needs a target with two classes.")
    if target.classes is None:
        return Amounts(float(np.average(values, weights=weights)))
    return Classes(target.classes[0])


def _event_code(labels: list[Any], pos_label: Any) -> int:
    if pos_label is not None and pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not one of the classes {labels}.")
    return 1 if pos_label is None else labels.index(pos_label)
