"""The drawing of one node: the label of its branch, its card, and a marker for what is cut off."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from hornbeam.explain.labels import INK, LINE, MUTED
from hornbeam.plot.sheet import Sheet

_PADDING = 6.0
_LEADING = 3.5
_BAR_HEIGHT = 6.0
_NARROWEST, _WIDEST_MATCHED = 56.0, 90.0
_MARKER_STEM = 9.0
_BAR_TRACK = "#E4E8EC"


@dataclass(frozen=True)
class Content:
    """What a card says. Each text is a list of lines, and may be empty."""

    label: list[str]
    headline: list[str]
    facts: list[str]
    marker: list[str]
    bar: list[tuple[float, str]]
    fill: str


class Card:
    """A node whose text has been measured."""

    def __init__(self, sheet: Sheet, content: Content, rounded: bool) -> None:
        self._sheet, self._content, self._radius = sheet, content, 4.0 * rounded
        self._headline = sheet.text(content.headline, INK, bold=True)
        self._facts = sheet.text(content.facts, MUTED, size=0.86)
        self._label = sheet.text(content.label, INK) if content.label else None
        self._marker = sheet.text(content.marker, MUTED, size=0.86) if content.marker else None

        self.inner_width = max(self._headline.width, self._facts.width, _NARROWEST)
        text_height = self._headline.height + self._facts.height
        self.box_height = text_height + _BAR_HEIGHT + 2 * (_LEADING + _PADDING)
        self.label_height = self._label.height + 2 * _LEADING if self._label else 0.0
        self.marker_height = self._marker.height + _MARKER_STEM + _LEADING if self._marker else 0.0

    @property
    def width(self) -> float:
        outside = [block.width for block in (self._label, self._marker) if block]
        return max([self.inner_width + 2 * _PADDING, *outside])

    def draw(self, centre: float, top: float) -> None:
        """Draw the card below `top`, and its label above."""
        if self._label:
            self._label.place(centre, top - self.label_height + _LEADING)
        left = centre - self.inner_width / 2
        bounds = left - _PADDING, top, self.inner_width + 2 * _PADDING, self.box_height
        self._sheet.box(bounds, self._content.fill, LINE, self._radius)
        self._headline.place(centre, top + _PADDING)
        bar_top = top + _PADDING + self._headline.height + _LEADING
        self._draw_bar(left, bar_top)
        self._facts.place(centre, bar_top + _BAR_HEIGHT + _LEADING)

    def draw_marker(self, centre: float, top: float) -> None:
        if self._marker:
            stem = [(centre, top), (centre, top + _MARKER_STEM)]
            self._sheet.line(stem, MUTED, 1.0, linestyle=":")
            self._marker.place(centre, top + _MARKER_STEM + _LEADING)

    def _draw_bar(self, left: float, top: float) -> None:
        self._sheet.box((left, top, self.inner_width, _BAR_HEIGHT), _BAR_TRACK)
        for share, colour in self._content.bar:
            self._sheet.box((left, top, share * self.inner_width, _BAR_HEIGHT), colour)
            left += share * self.inner_width


def match_widths(cards: Collection[Card]) -> None:
    """Give cards one width, so that their bars compare, but let no long name widen them all."""
    common = min(max(card.inner_width for card in cards), _WIDEST_MATCHED)
    for card in cards:
        card.inner_width = max(card.inner_width, common)
