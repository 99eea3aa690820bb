"""A picture of a tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from hornbeam.explain.labels import INK, LINE, Colours, wrap
from hornbeam.explain.outcomes import Outcomes, labelled, renamed_tree
from hornbeam.explain.outline import Outline, check_count
from hornbeam.explain.rounding import rounded_cut
from hornbeam.model.conditions import branch_condition
from hornbeam.model.tree import Tree
from hornbeam.model.wording import Wording, cut_as_gap
from hornbeam.plot.cards import Card, Content, match_widths
from hornbeam.plot.layout import tidy_positions
from hornbeam.plot.sheet import Sheet

_MOST_LEAVES_WHOLE, _MOST_LEAVES_CUT, _DEEPEST = 32, 16, 10
_LABEL_WIDTH, _LEGEND_WIDTH = 22, 60  # in characters; the rest are in points
_GUTTER = 12.0
_STEM = 12.0
_MARGIN = 10.0
_SWATCH = 8.0


def plot_tree(
    m: Any,
    *,
    max_depth: int | None = None,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | bool | None = None,
    label: str = "all",
    filled: bool = True,
    impurity: bool = False,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = True,
    precision: int | None = None,
    ax: Axes | None = None,
    fontsize: float | None = None,
    gaps: bool = False,
    max_levels: int | None = 5,
) -> Axes:
    """Draw a tree with matplotlib.

    Each node shows its prediction, a bar of its classes or its mean, its size, and in CHAID the
    test of its split. Branches are as thick as their share of the rows. Thresholds are rounded,
    but never out of the gap between the training values.

    Parameters
    ----------
    m : estimator, Model or Tree
        One fitted tree.
    max_depth : int, optional
        The depth of the last nodes to show. By default a tree of up to 32 leaves is drawn whole,
        and a larger one as far as stays readable. A marker says what is cut off.
    feature_names, class_names : sequence of str, optional
        Names to show in place of the model's own.
    label : {"all", "root", "none"}, default="all"
        The nodes whose figures are named, as in ``n = 40``.
    filled, rounded : bool, default=True
        Tint the leaves by their prediction, and round the corners of nodes.
    impurity, node_ids : bool, default=False
        Show each node's impurity, and its number.
    proportion : bool, default=False
        Show sizes only as shares of all rows.
    precision : int, optional
        The decimal places of numbers.
    ax : matplotlib Axes, optional
        Where to draw. By default the current axes if they are empty, or else a new figure of the
        size that the tree needs.
    fontsize : float, optional
        The size of text, which is made smaller if the tree would not fit its axes.
    gaps : bool, default=False
        As in `rules`.
    max_levels : int or None, default=5
        Shorten longer lists of levels.

    Returns
    -------
    matplotlib Axes
    """
    check_count("precision", precision)
    check_count("max_levels", max_levels, least=2)
    tree = renamed_tree(m, feature_names, class_names)
    depth = _readable_depth(tree) if max_depth is None else max_depth
    outline = Outline(tree, depth, max_children=_MOST_LEAVES_WHOLE)
    write_cut = cut_as_gap if gaps else partial(rounded_cut, decimals=precision)
    wording = Wording(tree.schema, write_cut, max_levels, typeset=True)
    outcomes, colours = Outcomes(tree, precision), Colours(tree, outline.nodes)

    def content(node: int) -> Content:
        size = "" if proportion else f"{outcomes.size(node)} · "
        facts = [size + outcomes.share(node), *outcomes.test(node)]
        facts += outcomes.impurity(node) if impurity else []
        facts += [f"node {node}"] if node_ids else []
        branch = wording.condition(branch_condition(tree, node, fallbacks=False)) if node else None
        marker = outline.marker(node)
        return Content(
            label=wrap(branch, _LABEL_WIDTH) if branch else [],
            headline=wrap(outcomes.headline(node), _LABEL_WIDTH),
            facts=labelled(facts, label, node),
            marker=[f"… {marker}"] if marker else [],
            bar=colours.bar(node),
            fill=colours.tint(node) if filled and not outline.children(node) else "white",
        )

    contents = {node: content(node) for node in outline.nodes}
    sheet = Sheet(ax, "".join(map(repr, contents.values())) + repr(colours.legend))
    cards = {node: Card(sheet, content, rounded) for node, content in contents.items()}
    match_widths(cards.values())
    left, right, bottom = _draw_nodes(sheet, tree, outline, cards)
    right, bottom = _draw_legend(sheet, colours.legend, left, right, bottom)
    sheet.frame(left - _MARGIN, right + _MARGIN, -_MARGIN, bottom + _MARGIN, fontsize)
    return sheet.ax


def _readable_depth(tree: Tree) -> int:
    if tree.n_leaves <= _MOST_LEAVES_WHOLE:
        return tree.max_depth
    # Cut at some depth, a tree ends in the inner nodes there and the leaves there or above.
    leaves = np.bincount(tree.depth, tree.is_leaf)
    ends = np.bincount(tree.depth) - leaves + leaves.cumsum()
    return int(np.clip(np.count_nonzero(ends <= _MOST_LEAVES_CUT) - 1, 1, _DEEPEST))


def _draw_nodes(
    sheet: Sheet, tree: Tree, outline: Outline, cards: dict[int, Card]
) -> tuple[float, float, float]:
    """Draw the cards and the branches between them. Gives the left, right and bottom edges."""
    children = {node: outline.children(node) for node in cards}
    x = tidy_positions(children, {node: card.width + _GUTTER for node, card in cards.items()})
    rows = defaultdict(list)
    for node in cards:
        rows[tree.depth[node]].append(node)

    bottom = fork = 0.0
    feet: dict[int, float] = {}
    for row in rows.values():
        top = fork + _STEM * bool(feet) + max(cards[node].label_height for node in row)
        for node in row:
            card = cards[node]
            card.draw(x[node], top)
            card.draw_marker(x[node], top + card.box_height)
            feet[node] = top + card.box_height + card.marker_height
            bottom = max(bottom, feet[node])
            if node:
                parent = int(tree.parent[node])
                start, end = (x[parent], feet[parent]), (x[node], top - card.label_height)
                width = 0.7 + 4.0 * tree.weight[node] / tree.weight[0]
                route = [start, (x[parent], fork), (x[node], fork), end]
                sheet.line(route, LINE, width, joinstyle="round", capstyle="butt")
        fork = bottom + _STEM
    left = min(x[node] - card.width / 2 for node, card in cards.items())
    return left, max(x[node] + card.width / 2 for node, card in cards.items()), bottom


def _draw_legend(
    sheet: Sheet, legend: list[tuple[str, str]], left: float, right: float, bottom: float
) -> tuple[float, float]:
    """Name the colours below the tree. Gives the new right and bottom edges."""
    x, top = left, bottom + 1.5 * _STEM
    for name, colour in legend:
        block = sheet.text(wrap(name, _LEGEND_WIDTH), INK)
        width = 1.5 * _SWATCH + block.width
        if x > left and x + width > right:
            x, top = left, bottom + _SWATCH / 2
        sheet.box((x, top + 1.5, _SWATCH, _SWATCH), colour, radius=1.5)
        block.place(x + width - block.width / 2, top)
        right, bottom = max(right, x + width), max(bottom, top + block.height)
        x += width + _GUTTER
    return right, bottom
