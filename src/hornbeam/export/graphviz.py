"""A tree in Graphviz's DOT language."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hornbeam.explain.labels import INK, LINE, MUTED, Colours, wrap
from hornbeam.explain.outcomes import Outcomes, labelled, renamed_tree
from hornbeam.explain.outline import Outline, check_count
from hornbeam.export.output import OutFile, deliver
from hornbeam.model.conditions import branch_condition
from hornbeam.model.wording import Wording

_LABEL_WIDTH = 32
# Graphviz reads backslash sequences and HTML entities even in a plain label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def export_graphviz(
    m: Any,
    out_file: OutFile = None,
    *,
    max_depth: int | None = None,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | bool | None = None,
    label: str = "all",
    filled: bool = True,
    leaves_parallel: bool = False,
    impurity: bool = False,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = True,
    special_characters: bool = False,
    precision: int | None = None,
    fontname: str = "helvetica",
    max_levels: int | None = 10,
) -> str | None:
    """Write a tree in DOT, with the exact condition on each branch.

    Parameters
    ----------
    m : estimator, Model or Tree
        One fitted tree.
    out_file : path or open text file, optional
        Where to write.
    max_depth : int, optional
        The depth of the last nodes to show.
    feature_names, class_names : sequence of str, optional
        Names to show in place of the model's own.
    label : {"all", "root", "none"}, default="all"
        The nodes whose figures are named, as in ``n = 40``.
    filled, rounded : bool, default=True
        Tint the nodes by their prediction, and round their corners.
    leaves_parallel : bool, default=False
        Put all leaves on one level.
    impurity, node_ids : bool, default=False
        Show each node's impurity, and its number.
    proportion : bool, default=False
        Show sizes as shares of all rows.
    rotate : bool, default=False
        Grow from left to right.
    special_characters : bool, default=False
        Use mathematical signs and Greek letters in place of ASCII.
    precision : int, optional
        The decimal places of all numbers but thresholds.
    fontname : str, default="helvetica"
    max_levels : int or None, default=10
        Shorten longer lists of levels.

    Returns
    -------
    str or None
        The DOT source, unless it went to `out_file`.
    """
    check_count("precision", precision)
    check_count("max_levels", max_levels, least=2)
    tree = renamed_tree(m, feature_names, class_names)
    wording = Wording(tree.schema, max_levels=max_levels, typeset=special_characters)
    outline = Outline(tree, max_depth)
    outcomes, colours = Outcomes(tree, precision), Colours(tree, outline.nodes)

    look = f'fontname={_quoted([fontname])}, fontcolor="{INK}", color="{LINE}"'
    style = "filled,rounded" if rounded else "filled"
    lines = [
        f"graph [rankdir={'LR' if rotate else 'TB'}, ordering=out]",
        f'node [shape=box, style="{style}", fillcolor=white, fontsize=11, {look}]',
        f"edge [arrowhead=none, fontsize=10, {look}]",
    ]
    for node in outline.nodes:
        figures = [outcomes.share(node) if proportion else outcomes.size(node)]
        figures += outcomes.impurity(node) if impurity else []
        figures += outcomes.test(node, typeset=special_characters)
        facts = [f"node {node}"] if node_ids else []
        facts += wrap(outcomes.headline(node), _LABEL_WIDTH) + labelled(figures, label, node)
        fill = f', fillcolor="{colours.tint(node)}"' if filled else ""
        lines.append(f"{node} [label={_quoted(facts)}{fill}]")
        if node:
            condition = wording.condition(branch_condition(tree, node, fallbacks=False))
            branch = _quoted([f" {line} " for line in wrap(condition, _LABEL_WIDTH)])
            lines.append(f"{tree.parent[node]} -> {node} [label={branch}]")
        if marker := outline.marker(node):
            plain = f'shape=plaintext, style="", fontcolor="{MUTED}"'
            lines.append(f'cut{node} [label="... {marker}", {plain}]')
            lines.append(f"{node} -> cut{node} [style=dashed]")
    if leaves_parallel:
        leaves = (str(node) for node in outline.nodes if tree.is_leaf[node])
        lines.append(f"{{rank=same; {'; '.join(leaves)}}}")
    body = "".join(f"  {line};\n" for line in lines)
    return deliver(f"digraph Tree {{\n{body}}}\n", out_file)


def _quoted(lines: list[str]) -> str:
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'
