"""Shorter thresholds that divide the training values as the exact ones do."""

from __future__ import annotations

from collections.abc import Iterator

from hornbeam.data.schema import Column
from hornbeam.data.values import MICROSECONDS_A_DAY
from hornbeam.model.conditions import Cut
from hornbeam.model.wording import exact_cut

_FEWEST_DIGITS = 4
_TIME_STEPS = (MICROSECONDS_A_DAY, 60_000_000, 1_000_000)


def rounded_cut(column: Column, cut: Cut, decimals: int | None = None) -> str:
    """A threshold rounded as far as `decimals` and its gap allow; exact if the gap is unknown."""
    if cut.gap is not None:
        low, high = cut.gap
        within = (value for value in _roundings(column, cut.value, decimals) if low <= value < high)
        cut = cut._replace(value=next(within, cut.value))
    return exact_cut(column, cut)


def _roundings(column: Column, value: float, decimals: int | None) -> Iterator[float]:
    if column.unit != "number":
        return (value // step * step for step in _TIME_STEPS)
    if decimals is not None:
        return (round(value, places) for places in range(decimals, 17))
    fewest = max(_FEWEST_DIGITS, len(f"{abs(value):.0f}"))
    return (float(f"{value:.{digits}g}") for digits in range(fewest, 17))
