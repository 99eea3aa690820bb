"""The charts behind the `plot()` of the results in `hornbeam.trust`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from hornbeam.explain.labels import INK, MUTED, PALETTE
from hornbeam.model.wording import one_line
from hornbeam.plot.charts import chart_axes, row_axes, shortened
from hornbeam.plot.fonts import literal_text

_MOST_BARS = 20
_LONGEST_NAME = 32
_NEGATIVE, _POSITIVE = PALETTE[:2]


def plot_bars(
    names: Sequence[str],
    order: np.ndarray,
    values: np.ndarray,
    measure: str,
    ax: Axes | None,
    spreads: np.ndarray | None = None,
) -> Axes:
    """A bar for each of the first columns in `order`."""
    ax, shown = _rows_of_columns(names, order, ax)
    ax.barh(
        range(len(shown)),
        values[shown],
        xerr=None if spreads is None else spreads[shown],
        color=[_NEGATIVE if value < 0 else _POSITIVE for value in values[shown]],
        error_kw={"ecolor": INK, "elinewidth": 1},
    )
    ax.axvline(0, color=MUTED, linewidth=0.8)
    ax.use_sticky_edges = bool(values[shown].min() >= 0)
    ax.set_xlabel(measure, **literal_text(measure))
    return ax


def plot_shares(
    names: Sequence[str], order: np.ndarray, shares: Mapping[str, np.ndarray], ax: Axes | None
) -> Axes:
    """Two bars for each of the first columns in `order`: a whole, and a part drawn over it."""
    ax, shown = _rows_of_columns(names, order, ax)
    for (label, values), alpha in zip(shares.items(), (0.3, 1.0), strict=True):
        ax.barh(range(len(shown)), values[shown], color=_POSITIVE, alpha=alpha, label=label)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    ax.set_xlabel("Share of the refitted trees")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, borderaxespad=0)
    return ax


def plot_variance(variance: Callable[[Any], Any], enough_trees: int, ax: Axes | None) -> Axes:
    """The variance of an ensemble against its size, with its floor."""
    ax = chart_axes(ax)
    sizes, floor = np.geomspace(1, max(1000, 2 * enough_trees), 200), variance(np.inf)
    ax.plot(sizes, variance(sizes), color=_POSITIVE, linewidth=1.8, label="Variance")
    ax.axhline(floor, color=_NEGATIVE, linestyle="--", linewidth=1, label=f"Floor: {floor:.3g}")
    enough = f"Enough trees: {enough_trees:,}"
    ax.plot(enough_trees, variance(enough_trees), "o", color=INK, markersize=5, label=enough)
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set_ylim(bottom=0)
    ax.set_xlabel("Trees")
    ax.set_ylabel("Variance of a prediction")
    ax.legend(frameon=False)
    return ax


def plot_errors(n_trees: np.ndarray, errors: np.ndarray, measure: str, ax: Axes | None) -> Axes:
    """The error of an ensemble against its size."""
    ax = chart_axes(ax)
    ax.plot(n_trees, errors, color=_POSITIVE, linewidth=1.8, marker="o", markevery=[-1])
    ax.xaxis.set_major_locator(ticker.MaxNLocator(steps=[1, 2, 5], integer=True, min_n_ticks=1))
    ax.set_xlabel("Trees")
    ax.set_ylabel(measure)
    return ax


def _rows_of_columns(
    names: Sequence[str], order: np.ndarray, ax: Axes | None
) -> tuple[Axes, np.ndarray]:
    """Axes that name the first columns from the top down, and those columns."""
    shown = order[:_MOST_BARS]
    ax = row_axes([shortened(one_line(names[index]), _LONGEST_NAME) for index in shown], ax)
    if len(order) > len(shown):
        ax.set_ylabel(f"The first {len(shown)} of {len(order):,} columns")
    return ax, shown
