"""The chart behind `TreeBinner.plot`."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from hornbeam.explain.labels import MUTED, PALETTE
from hornbeam.explain.outcomes import percent
from hornbeam.model.wording import one_line
from hornbeam.plot.charts import row_axes, shortened
from hornbeam.plot.fonts import literal_text

_LONGEST_LABEL = 48


def plot_bins(figures: Mapping[str, np.ndarray], ax: Axes | None) -> Axes:
    """A bar for each row of a table of bins, named by its label and its share of the rows."""
    labels = [
        f"{shortened(label, _LONGEST_LABEL)} ({percent(share)})"
        for label, share in zip(figures["label"], figures["share"], strict=True)
    ]
    ax, rows = row_axes(labels, ax), figures["bin"]
    if "woe" in figures:
        ax.barh(rows, figures["woe"], color=np.where(figures["woe"] < 0, *PALETTE[:2]))
        ax.axvline(0, color=MUTED, linewidth=0.8)
        ax.set_xlabel(f"Weight of evidence (IV {figures['iv'].sum():.3g})")
    elif "mean" in figures:
        ax.barh(rows, figures["mean"], color=PALETTE[1])
        ax.set_xlabel("Mean")
    else:
        _stack_classes(ax, figures)
    return ax


def _stack_classes(ax: Axes, figures: Mapping[str, np.ndarray]) -> None:
    columns = [name for name in figures if name.startswith("rate_")]
    left, bars = np.zeros(len(figures["bin"])), []
    for name, colour in zip(columns, cycle(PALETTE), strict=False):
        bars.append(ax.barh(figures["bin"], figures[name], left=left, color=colour))
        left = left + figures[name]
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    ax.set_xlabel("Share of each class")
    names = [one_line(name.removeprefix("rate_")) for name in columns]
    legend = ax.legend(bars, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    look = literal_text("".join(names))
    for text in legend.get_texts():
        text.set(**look)
