"""The nodes of the web page: nested `details` elements, which fold without any script."""

from __future__ import annotations

from collections import deque
from html import escape

import numpy as np

from hornbeam.explain.labels import Colours
from hornbeam.explain.outcomes import Outcomes, count_text, number_text, percent
from hornbeam.explain.outline import Outline
from hornbeam.model.conditions import branch_condition, cut_above
from hornbeam.model.tree import Tree
from hornbeam.model.wording import Wording, cut_as_gap, one_line

# Browsers flatten elements nested over 512 deep, so a deeper subtree continues further down.
_DEEPEST_NESTING = 200
_DEEPEST_INDENT = 20
_ROWS_OPEN_AT_FIRST = 40
_LEVELS_IN_A_ROW = 8
_CLASSES_IN_DETAILS = 10


def nodes_markup(tree: Tree, outline: Outline) -> str:
    rows = _Rows(tree, outline)
    open_depth = max(np.count_nonzero(np.bincount(tree.depth).cumsum() <= _ROWS_OPEN_AT_FIRST), 2)
    parts, roots = [rows.heading()], deque([0])
    while roots:
        root = roots.popleft()
        pending: list[int | None] = [root]  # None closes an element
        while pending:
            node = pending.pop()
            if node is None:
                parts.append("</details>")
                continue
            children, nesting = outline.children(node), tree.depth[node] - tree.depth[root]
            if not children:
                parts.append(rows.row("div", node))
            elif nesting == _DEEPEST_NESTING:
                roots.append(node)
                parts.append(f'<button class="link" data-node="{node}">continued below</button>')
            else:
                state = " open" if tree.depth[node] + 1 < open_depth else ""
                state += ' class="flat"' if nesting >= _DEEPEST_INDENT else ""
                parts.append(f"<details{state}>{rows.row('summary', node)}")
                pending += [None, *reversed(children)]
    return "\n".join(parts)


def _bar(parts: list[tuple[float, str]]) -> str:
    fills = (f'<i style="width:{share:.1%};background:{colour}"></i>' for share, colour in parts)
    return f'<span class="bar">{"".join(fills)}</span>'


class _Rows:
    def __init__(self, tree: Tree, outline: Outline) -> None:
        self._tree, self._outline = tree, outline
        self._outcomes, self._colours = Outcomes(tree), Colours(tree, outline.nodes)
        self._short = Wording(tree.schema, max_levels=_LEVELS_IN_A_ROW, typeset=True)
        self._full = Wording(tree.schema, typeset=True)

    def heading(self) -> str:
        prediction = "Prediction" if self._tree.classes is None else "Predicted class"
        cells = f"<span>Branch</span><span>{prediction}</span><span></span><span>Size</span>"
        return f'<div class="row heading">{cells}<span>Share</span></div>'

    def row(self, tag: str, node: int) -> str:
        tree, outcomes = self._tree, self._outcomes
        label = full_label = "All rows"
        if node:
            condition = branch_condition(tree, node, fallbacks=False)
            label, full_label = self._short.condition(condition), self._full.condition(condition)
        test, marker = outcomes.test(node), self._outline.marker(node)
        aside = f"split by {one_line(tree.nodes[node].feature)}: {', '.join(test)}" if test else ""
        aside += f" … {marker}" if marker else ""
        details = escape("\n".join([full_label, *self._details(node)]))
        return (
            f'<{tag} class="row{" leaf" * bool(tree.is_leaf[node])}" id="n{node}" tabindex="0" '
            f'data-details="{details}">'
            f"<span>{escape(label)}{f' <small>{escape(aside)}</small>' if aside else ''}</span>"
            f"<span>{escape(outcomes.headline(node))}</span>{_bar(self._colours.bar(node))}"
            f"<span>{count_text(tree.weight[node])}</span>"
            f"<span>{escape(outcomes.share(node))}</span></{tag}>"
        )

    def _details(self, node: int) -> list[str]:
        tree, view = self._tree, self._tree.nodes[node]
        lines = [f"node {node}, depth {view.depth}, {self._outcomes.size(node)}"]
        if tree.classes is not None:
            shares = tree.value[node, 0]
            commonest = np.argsort(-shares, kind="stable")[:_CLASSES_IN_DETAILS]
            lines += [
                f"{one_line(tree.classes[0][code])}: "
                f"{count_text(shares[code] * view.weight)} ({percent(shares[code])})"
                for code in commonest[shares[commonest] > 0]
            ]
        lines += self._outcomes.impurity(node)
        if not view.is_leaf:
            column, cut = tree.schema.columns[tree.feature[node]], cut_above(tree, node + 1)
            is_one_gap = cut and cut.gap and len(view.children) == 2 and not column.has_levels
            where = f" {cut_as_gap(column, cut)}" if cut and is_one_gap else ""
            lines.append(f"splits on {one_line(column.name)}{where}")
            lines += [] if view.gain is None else [f"gain = {number_text(view.gain)}"]
        return lines + self._outcomes.test(node)
