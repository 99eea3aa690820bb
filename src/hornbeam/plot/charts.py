"""Charts that judge a tree: its errors at each size, and the gains of its segments."""

from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from hornbeam.explain.labels import INK, LINE, MUTED, PALETTE
from hornbeam.explain.segments import measure_segments
from hornbeam.model.model import as_tree
from hornbeam.model.wording import one_line
from hornbeam.plot.fonts import literal_text

_TRAINING, _VALIDATION = PALETTE[:2]
_MOST_MARKERS = 40
_WIDEST_LINEAR_AXIS = 50
_BAR_INCHES, _MARGIN_INCHES = 0.26, 1.1


def plot_pruning(m: Any, *, ax: Axes | None = None) -> Axes:
    """Plot training and validation error against the number of leaves, and mark the chosen size.

    Parameters
    ----------
    m : estimator
        A tree that was fitted with `pruning` or `early_stopping`, and so has `pruning_path_`.
    ax : matplotlib Axes, optional
        Where to draw; a new figure by default.

    Returns
    -------
    matplotlib Axes
    """
    tree, path = as_tree(m), getattr(m, "pruning_path_", None)
    if path is None:
        raise ValueError(
            "plot_pruning needs an estimator with pruning_path_: "
            "fit one with pruning='cost_complexity', for example, or early_stopping=True."
        )
    ax = chart_axes(ax)
    sizes, error, se = path["n_leaves"], path["validation_error"], path["validation_se"]
    ax.plot(sizes, path["train_error"], label="Training", **_curve(_TRAINING, sizes))
    if np.isfinite(error).any():
        ax.plot(sizes, error, label="Validation ± 1 SE", **_curve(_VALIDATION, sizes))
        ax.fill_between(sizes, error - se, error + se, color=_VALIDATION, alpha=0.15, linewidth=0)
    chosen = f"Chosen: {tree.n_leaves:,} {'leaves' if tree.n_leaves > 1 else 'leaf'}"
    ax.axvline(tree.n_leaves, color=INK, linestyle="--", linewidth=1, label=chosen)

    if sizes.max() > _WIDEST_LINEAR_AXIS:
        ax.set_xscale("log")
        ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    if tree.classes is not None:
        ax.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    ax.set_xlabel("Leaves")
    ax.set_ylabel("Mean squared error" if tree.classes is None else "Misclassification rate")
    ax.legend(edgecolor="none", fontsize="small")
    return ax


def plot_gains(
    m: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    output: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Plot how much of a class, or of the target's total, the best segments hold.

    Parameters
    ----------
    m : estimator, Model or Tree
        One fitted tree.
    X, y, sample_weight, pos_label, output : optional
        As in `segments`. The gains on these rows are drawn over those of training.
    ax : matplotlib Axes, optional
        Where to draw; a new figure by default.

    Returns
    -------
    matplotlib Axes
    """
    shown = measure_segments(m, X, y, sample_weight, pos_label, output)
    curves = [("Training" if X is None else "Holdout", shown, _VALIDATION)]
    if X is not None:
        training = measure_segments(m, None, None, None, pos_label, output)
        curves.append(("Training", training, _TRAINING))

    ax = chart_axes(ax)
    for rank, (name, figures, colour) in enumerate(curves):
        share = np.append(0, figures.columns["cumulative_share"])
        gain = np.append(0, figures.columns["cumulative_gain"])
        ax.plot(share, gain, label=name, zorder=3 - rank / 2, **_curve(colour, share))
        if rank == 0:
            ax.fill_between(share, share, gain, color=colour, alpha=0.08, linewidth=0)
    ax.plot([0, 1], [0, 1], color=MUTED, linestyle="--", linewidth=1, label="Rows taken at random")

    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(ticker.PercentFormatter(1))
    ax.margins(0.015)
    whole = "the target's total" if shown.label is None else f"class “{one_line(shown.label)}”"
    ax.set_xlabel("Share of rows, best segments first")
    ax.set_ylabel(f"Share of {whole}", **literal_text(whole))
    ax.legend(loc="lower right", edgecolor="none", fontsize="small")
    return ax


def chart_axes(ax: Axes | None, height: float = 4.0) -> Axes:
    if ax is None:
        ax = plt.figure(figsize=(6.0, height), layout="tight").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(LINE)
    ax.tick_params(which="both", color=LINE)
    ax.grid(color=LINE, alpha=0.35, linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def row_axes(labels: list[str], ax: Axes | None) -> Axes:
    """Axes with a labelled row for each bar, from the top down."""
    ax = chart_axes(ax, _MARGIN_INCHES + _BAR_INCHES * len(labels))
    ax.set_yticks(range(len(labels)), labels, **literal_text("".join(labels)))
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.grid(False, axis="y")
    return ax


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _curve(colour: str, points: np.ndarray) -> dict[str, Any]:
    marker = "o" if len(points) <= _MOST_MARKERS else None
    return {"color": colour, "linewidth": 1.8, "marker": marker, "markersize": 4}
