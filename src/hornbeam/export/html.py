"""A tree as one self-contained web page."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np

from hornbeam.explain.labels import Colours
from hornbeam.explain.outcomes import renamed_tree
from hornbeam.explain.outline import Outline
from hornbeam.explain.segments import measure_segments
from hornbeam.export.html_nodes import nodes_markup
from hornbeam.export.html_segments import segments_markup
from hornbeam.export.output import OutFile, deliver
from hornbeam.model.tree import Tree

_MOST_NODES_IN_A_NOTEBOOK = 2000

_PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
<p class="note">{summary}</p>
<section id="tree">
<header>
<h2>Tree</h2>
<span class="legend">{legend}</span>
<button id="expand">Expand all</button>
<button id="collapse">Collapse all</button>
</header>
{nodes}
<p class="note">A value that a split never met in training follows its largest branch.</p>
</section>
{segments}
<div id="tooltip" role="tooltip" hidden></div>
<script>
{script}</script>
</body>
</html>
"""


def export_html(
    m: Any,
    out_file: OutFile = None,
    *,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    pos_label: Any = None,
    title: str = "Decision tree",
    max_depth: int | None = None,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
) -> str | None:
    """Write a tree and its segments as one web page that uses no network.

    Nodes fold and unfold, and show their details under the pointer. The segments can be sorted
    and filtered.

    Parameters
    ----------
    m : estimator, Model or Tree
        One fitted tree.
    out_file : path or open text file, optional
        Where to write.
    X, y, sample_weight, pos_label : optional
        For the segments table, as in `segments`.
    title : str, default="Decision tree"
    max_depth : int, optional
        The depth of the last nodes to include, in the tree and in the table.
    feature_names, class_names : sequence of str, optional
        Names to show in place of the model's own.

    Returns
    -------
    str or None
        The page, unless it went to `out_file`.
    """
    tree = renamed_tree(m, feature_names, class_names)
    outline = Outline(tree, max_depth)
    figures = measure_segments(m, X, y, sample_weight, pos_label)
    legend = (
        f'<span><i style="background:{colour}"></i>{escape(name)}</span>'
        for name, colour in Colours(tree, outline.nodes).legend
    )
    assets = files("hornbeam.export")
    page = _PAGE.format(
        title=escape(title),
        summary=f"Leaves: {tree.n_leaves:,} · Depth: {tree.max_depth:,}",
        legend="".join(legend),
        nodes=nodes_markup(tree, outline),
        segments=segments_markup(tree, outline, figures, is_holdout=X is not None),
        style=(assets / "page.css").read_text(encoding="utf-8"),
        script=(assets / "page.js").read_text(encoding="utf-8"),
    )
    return deliver(page, out_file)


def notebook_html(tree: Tree) -> str:
    """The page in a frame, which keeps its styles and script apart from a notebook's."""
    nodes_down_to = np.bincount(tree.depth).cumsum()
    depth = int(np.count_nonzero(nodes_down_to <= _MOST_NODES_IN_A_NOTEBOOK)) - 1
    page = export_html(tree, max_depth=max(depth, 1))
    height = min(300 + 48 * tree.node_count, 640)
    style = f"width:100%;height:{height}px;border:0;resize:vertical"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(str(page))}"></iframe>'
