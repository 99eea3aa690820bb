"""A drawing laid out in points, whose text and lines scale with the axes that hold it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text

from hornbeam.plot.fonts import literal_text

FONT_SIZE = 9.0
_LINE_SPACING, _DESCENT = 1.25, 0.3  # in font sizes
_POINTS_AN_INCH = 72
_LARGEST_FIGURE = 120 * _POINTS_AN_INCH
_LARGEST_ZOOM = 1.5


@dataclass(frozen=True)
class Block:
    """Some lines of text and their size, waiting to be placed."""

    text: Text
    width: float
    height: float
    descent: float

    def place(self, centre: float, top: float) -> None:
        self.text.set_position((centre, top + self.height - self.descent))


class Sheet(Artist):
    """Draws on `ax`, or else on empty current axes, or else on a new figure of the right size.

    y runs downwards. As an artist it draws nothing, but resizes the others just before they are
    drawn, so that what does not overlap here does not at any size of figure or zoom.
    """

    def __init__(self, ax: Axes | None, characters: str) -> None:
        super().__init__()
        if ax is None and plt.get_fignums() and not plt.gca().has_data():
            ax = plt.gca()
        self._owns_figure = ax is None
        self.ax = ax or _whole_figure()
        self.ax.clear()
        self.ax.set_axis_off()
        self.ax.add_artist(self)
        self.set(zorder=-1, in_layout=False)
        self._literal = literal_text(characters)
        self._zoom = 1.0
        self._font_sizes: dict[Text, float] = {}
        self._line_widths: dict[Patch, float] = {}

    def text(self, lines: list[str], colour: str, size: float = 1.0, bold: bool = False) -> Block:
        # A fallback font seldom has a bold face.
        has_bold = self._literal["fontfamily"] == plt.rcParams["font.family"]
        weight = "bold" if bold and has_bold else "normal"
        text = self.ax.text(0, 0, "\n".join(lines), color=colour, **self._literal)
        text.set(fontsize=size * FONT_SIZE, fontweight=weight, ha="center", va="baseline")
        text.set(linespacing=_LINE_SPACING, in_layout=False, clip_on=True)
        self._font_sizes[text] = size * FONT_SIZE
        extent, scale = text.get_window_extent(), _POINTS_AN_INCH / self.ax.figure.dpi
        height = max(extent.height * scale, len(lines) * _LINE_SPACING * size * FONT_SIZE)
        # Small type is snapped to pixels, which can widen it a little.
        return Block(text, 1.04 * extent.width * scale, height, _DESCENT * size * FONT_SIZE)

    def box(
        self,
        bounds: tuple[float, float, float, float],
        fill: str,
        edge: str = "none",
        radius: float = 0.0,
    ) -> None:
        shape = f"round,pad=0,rounding_size={radius}"
        self._add(FancyBboxPatch(bounds[:2], *bounds[2:], shape, fc=fill, ec=edge, lw=0.7))

    def line(
        self, points: list[tuple[float, float]], colour: str, width: float, **style: Any
    ) -> None:
        self._add(PathPatch(Path(points), fill=False, ec=colour, lw=width, zorder=0.5, **style))

    def frame(
        self, left: float, right: float, top: float, bottom: float, fontsize: float | None
    ) -> None:
        """Show this region: with text of `fontsize` if that fits, or else as large as fits."""
        width, height = right - left, bottom - top
        zoom = (fontsize or FONT_SIZE * (1 if self._owns_figure else _LARGEST_ZOOM)) / FONT_SIZE
        if self._owns_figure:
            inches = min(zoom, _LARGEST_FIGURE / max(width, height)) / _POINTS_AN_INCH
            plt.gcf().set_size_inches(width * inches, height * inches)
        room = np.array(self.ax.bbox.size) * _POINTS_AN_INCH / self.ax.figure.dpi
        spare_x, spare_y = (room / min(zoom, *(room / (width, height))) - (width, height)) / 2
        self.ax.set(xlim=(left - spare_x, right + spare_x), ylim=(bottom + spare_y, top - spare_y))
        self.ax.set_aspect("equal")
        self._rescale()

    def draw(self, renderer: Any) -> None:
        self._rescale()

    def _add(self, patch: Patch) -> None:
        self.ax.add_artist(patch).set(in_layout=False, snap=False)
        self._line_widths[patch] = patch.get_linewidth()

    def _rescale(self) -> None:
        points_wide = self.ax.bbox.width * _POINTS_AN_INCH / self.ax.figure.dpi
        zoom = points_wide / abs(self.ax.viewLim.width)
        if zoom == self._zoom:
            return
        self._zoom = zoom
        for text, size in self._font_sizes.items():
            text.set_fontsize(size * zoom)
        for patch, width in self._line_widths.items():
            patch.set_linewidth(width * zoom)


def _whole_figure() -> Axes:
    """Axes that fill a new figure, yet make room for a title if one is added."""
    figure, ax = plt.subplots()
    figure.subplots_adjust(left=0, bottom=0, right=1, top=1)
    figure.set_layout_engine("tight", pad=0.2)
    return ax
