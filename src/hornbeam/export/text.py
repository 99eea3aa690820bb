"""A tree as indented text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from hornbeam.explain.outcomes import Outcomes, renamed_tree
from hornbeam.explain.outline import Outline, check_count
from hornbeam.explain.rounding import rounded_cut
from hornbeam.model.conditions import branch_condition
from hornbeam.model.wording import Wording, cut_as_gap, exact_cut

# Deeper lines state their depth, or the text of a very deep tree would be quadratic in size.
_DEEPEST_INDENT = 40


def export_text(
    m: Any,
    *,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
    max_depth: int | None = 10,
    spacing: int = 3,
    decimals: int | None = None,
    show_weights: bool = False,
    gaps: bool = False,
    fallbacks: bool = False,
    max_levels: int | None = None,
) -> str:
    """Write a tree as text, one line a node.

    Parameters
    ----------
    m : estimator, Model or Tree
        One fitted tree.
    feature_names, class_names : sequence of str, optional
        Names to show in place of the model's own.
    max_depth : int or None, default=10
        The depth of the last nodes whose splits are shown. None shows all.
    spacing : int, default=3
        The width of each step of indentation.
    decimals : int, optional
        Round numbers to this many places, but no threshold out of its gap. By default thresholds
        are exact.
    show_weights : bool, default=False
        Add the weight of each class.
    gaps, fallbacks : bool, default=False
        As in `rules`.
    max_levels : int, optional
        Shorten longer lists of levels.

    Returns
    -------
    str
    """
    for name, count in ("max_depth", max_depth), ("decimals", decimals):
        check_count(name, count)
    check_count("spacing", spacing, least=1)
    check_count("max_levels", max_levels, least=2)
    tree = renamed_tree(m, feature_names, class_names)
    write_cut = exact_cut if decimals is None else partial(rounded_cut, decimals=decimals)
    wording = Wording(tree.schema, cut_as_gap if gaps else write_cut, max_levels)
    outcomes = Outcomes(tree, decimals)
    outline = Outline(tree, None if max_depth is None else max_depth + 1)

    lines = []
    for node in outline.nodes:
        facts = [outcomes.headline(node), outcomes.size(node), *outcomes.test(node, typeset=False)]
        if show_weights and tree.classes is not None:
            facts.append(f"weights [{'; '.join(outcomes.class_weights(node))}]")
        if marker := outline.marker(node):
            facts.append(f"truncated: {marker}")
        branch = "all rows"
        if node:
            condition = wording.condition(branch_condition(tree, node, fallbacks=fallbacks))
            branch = _indent(tree.depth[node], spacing) + condition
        lines.append(f"{branch}: {', '.join(facts)}\n")
    return "".join(lines)


def _indent(depth: int, spacing: int) -> str:
    rails = f"|{' ' * spacing}" * (min(depth, _DEEPEST_INDENT) - 1)
    return f"{rails}|{'-' * spacing} {f'[depth {depth}] ' if depth > _DEEPEST_INDENT else ''}"
