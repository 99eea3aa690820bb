"""The segments table of the web page."""

from __future__ import annotations

import math
from collections.abc import Callable
from html import escape

from hornbeam.explain.outcomes import Outcomes, percent
from hornbeam.explain.outline import Outline
from hornbeam.explain.segments import Segments
from hornbeam.model.conditions import leaf_conditions
from hornbeam.model.tree import Tree
from hornbeam.model.wording import Wording, one_line

_ROWS_AT_A_TIME = 100
_LEVELS_IN_A_RULE = 20

_SECTION = """\
<section id="segments" data-step="{step}">
<header>
<h2>Segments</h2>
<span class="legend note">{source}</span>
<input id="filter" type="search" placeholder="Filter rules" aria-label="Filter rules">
</header>
<table>
<thead><tr>{headings}</tr></thead>
<tbody>
{rows}
</tbody>
</table>
<button id="more" hidden></button>
</section>"""


def segments_markup(tree: Tree, outline: Outline, figures: Segments, is_holdout: bool) -> str:
    wording, shown = (
        Wording(tree.schema, max_levels=_LEVELS_IN_A_RULE, typeset=True),
        set(outline.nodes),
    )
    rules = {
        leaf: wording.path(conditions)
        for leaf, conditions in leaf_conditions(tree, fallbacks=False)
        if leaf in shown
    }
    is_rate = figures.label is not None
    measure, write = figures.measure, percent if is_rate else Outcomes(tree).number
    names = "leaf", "size", "share", measure, "ci_low", "ci_high", "lift", "cumulative_gain"
    rows: list[str] = []
    for leaf, size, share, value, low, high, lift, gain in zip(
        *(figures.columns[name].tolist() for name in names), strict=True
    ):
        if leaf in rules:
            cells = (
                f'<td data-key="{leaf}"><button class="link" data-node="{leaf}">{leaf}</button>',
                f"<td>{escape(rules[leaf])}",
                _cell(size, "{:,}".format),
                _cell(share, percent),
                _cell(value, write),
                _cell(low, write, "" if math.isnan(high) else f" to {write(high)}"),
                _cell(lift, "{:.2f}".format),
                _cell(gain, percent),
            )
            rows.append(f"<tr{' hidden' * (len(rows) >= _ROWS_AT_A_TIME)}>{''.join(cells)}")

    source = "Measured on the rows given" if is_holdout else "Measured on the training rows"
    if len(rules) < tree.n_leaves:
        source += f"; only the {len(rules):,} leaves shown above, of {tree.n_leaves:,}"
    what = f"Rate of {one_line(figures.label)}" if is_rate else measure.capitalize()
    headings = "Leaf", "Rule", "Size", "Share", what, "95% interval", "Lift", "Cumulative gain"
    return _SECTION.format(
        step=_ROWS_AT_A_TIME,
        source=source,
        headings="".join(f"<th><button>{escape(name)}</button></th>" for name in headings),
        rows="\n".join(rows),
    )


def _cell(value: float, write: Callable[[float], str], suffix: str = "") -> str:
    """A cell that sorts by `value`."""
    if math.isnan(value):
        return '<td data-key="-Infinity">&ndash;'
    return f'<td data-key="{value:.12g}">{escape(write(value) + suffix)}'
