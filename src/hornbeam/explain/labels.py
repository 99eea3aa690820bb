"""What pictures of a tree share: short branch labels, and colours."""

from __future__ import annotations

import re
import textwrap

import numpy as np

from hornbeam.explain.outcomes import Outcomes
from hornbeam.model.tree import Tree
from hornbeam.model.wording import one_line

# Okabe and Ito's colours, which stay distinct under every common kind of colour blindness.
PALETTE = ("#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#222222")
OTHER_CLASSES = "#B4BAC2"
MEAN_COLOUR = PALETTE[1]
INK, MUTED, LINE = "#1F2933", "#5B6672", "#B9C1CB"

_PHRASE_BREAK = re.compile(r"(?<=,) |(?<= in) (?=\{)| (?=or missing|[=≤≥<>]=? )")
_LONGEST_PHRASE = 60


def wrap(text: str, width: int) -> list[str]:
    """Lines of about `width` characters, broken between levels and not inside names."""
    lines: list[str] = []
    for phrase in _PHRASE_BREAK.split(text):
        if lines and len(lines[-1]) + len(phrase) < width:
            lines[-1] += f" {phrase}"
        elif len(phrase) <= _LONGEST_PHRASE:
            lines.append(phrase)
        else:
            lines += textwrap.wrap(phrase, _LONGEST_PHRASE // 2, max_lines=4, placeholder="…")
    return lines


class Colours:
    """The colours of a tree's nodes, which show its first output.

    `legend` names the colours of the classes. When they run out, the rarest classes share one.
    In regression it gives the scale of the bars, which is that of the `shown` nodes.
    """

    def __init__(self, tree: Tree, shown: list[int]) -> None:
        self._values, self._is_regression = tree.value[:, 0], tree.classes is None
        if tree.classes is None:
            low, self._high = self._values[shown].min(), self._values[shown].max()
            # Bars start at zero unless that would hide the differences between them.
            self._low = 0.0 if 0 < low < self._high / 2 else low
            ends = map(Outcomes(tree).number, (self._low, self._high))
            self.legend = [("prediction, from {} to {}".format(*ends), MEAN_COLOUR)]
        else:
            labels = tree.classes[0]
            commonest = np.argsort(-self._values[0, : len(labels)], kind="stable")
            self._coloured, self._others = (
                np.sort(commonest[: len(PALETTE)]),
                commonest[len(PALETTE) :],
            )
            self.legend = list(zip(map(one_line, labels[self._coloured]), PALETTE, strict=False))
            if len(self._others):
                self.legend.append(("other classes", OTHER_CLASSES))

    def bar(self, node: int) -> list[tuple[float, str]]:
        """The share and colour of each class, or of the mean between the lowest and the highest."""
        value = self._values[node]
        if self._is_regression:
            extent = self._high - self._low
            return [(float((value[0] - self._low) / extent) if extent else 1.0, MEAN_COLOUR)]
        shares = [*value[self._coloured].tolist(), float(value[self._others].sum())]
        return [(s, colour) for s, (_, colour) in zip(shares, self.legend, strict=False) if s > 0]

    def tint(self, node: int) -> str:
        """A pale background, deeper where one class prevails or the mean is high."""
        strength, colour = max(self.bar(node), key=lambda part: part[0])
        if not self._is_regression:
            even = 1 / max(len(self.legend), 2)
            strength = max(strength - even, 0) / (1 - even)
        opacity = 0.04 + 0.22 * strength
        channels = (round(255 + (channel - 255) * opacity) for channel in bytes.fromhex(colour[1:]))
        return f"#{bytes(channels).hex()}"
