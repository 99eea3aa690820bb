"""Shorter thresholds that divide the training values as the exact ones do."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Decimal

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
    exact = Decimal(repr(value))
    fewest = max(_FEWEST_DIGITS - 1 - exact.adjusted(), 0) if decimals is None else decimals
    # Rounding up serves a threshold at the low end of its gap, as in CHAID.
    return (
        float(exact.scaleb(places).to_integral_value(mode).scaleb(-places))
        for places in range(fewest, 16 - exact.adjusted())
        for mode in (ROUND_HALF_EVEN, ROUND_CEILING)
    )
