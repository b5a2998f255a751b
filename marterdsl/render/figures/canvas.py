"""A figure that grows to hold what is drawn on it. A point is x + iy, in inches."""

import cmath
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from rich.cells import cell_len

from marterdsl.render.cells import visible
from marterdsl.render.figures.layout import Points
from marterdsl.render.figures.style import GREY, INK, SHADE, Picture

LINE = 0.17
_CHARACTER = 0.0085
"""Inches for each character and point of type."""
_HEAD = 0.1
_MARGIN = 0.2


def text_width(text: str, size: float = 9) -> float:
    return cell_len(visible(text)) * size * _CHARACTER


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag


class Canvas:
    def __init__(self) -> None:
        self._figure = Picture()
        self._axes = self._figure.add_axes((0, 0, 1, 1))
        self._axes.set_axis_off()
        self._extremes: list[complex] = []

    def text(self, at: complex, text: str, size: float = 9, **settings: Any) -> None:
        self._axes.text(*_xy(at), visible(text), size=size, ha="center", va="center", **settings)
        corner = complex(text_width(text, size), LINE) / 2
        self._extremes += [at - corner, at + corner]

    def label(self, at: complex, text: str) -> None:
        """Draw text on a white backing, which hides the line beneath it."""
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.2}
        self.text(at, text, bbox=backing, zorder=4)

    def node(self, at: complex, radius: float, lines: Sequence[str], *, marked: bool) -> None:
        self._axes.add_patch(Circle(_xy(at), radius, fc=SHADE if marked else "white", ec=INK))
        if marked:
            self._axes.add_patch(Circle(_xy(at), radius - 0.04, fill=False, ec=INK, lw=0.6))
        name, *details = lines
        top = at + 0.5j * LINE * len(details)
        self.text(top, name, 10, weight="bold")
        for position, detail in enumerate(details, 1):
            self.text(top - 1j * LINE * position, detail, 8, color="#444444")
        self._extremes += [at - radius * (1 + 1j), at + radius * (1 + 1j)]

    def arrow(
        self, curve: Points, thickness: float, *, both_ways: bool = False, colour: str = INK
    ) -> None:
        shaft = curve
        for tip_first in [curve[::-1], curve][: 1 + both_ways]:
            tip = complex(tip_first[0])
            neck = complex(tip_first[np.argmax(np.abs(tip_first - tip) >= _HEAD)])
            back = cmath.rect(_HEAD + thickness / 100, cmath.phase(neck - tip))
            corners = [tip, tip + back * (1 + 0.35j), tip + back * (1 - 0.35j)]
            self._axes.add_patch(Polygon([_xy(corner) for corner in corners], fc=colour, lw=0))
            shaft = shaft[np.abs(shaft - tip) >= 0.6 * _HEAD]
        self._axes.plot(shaft.real, shaft.imag, color=colour, lw=thickness, solid_capstyle="butt")
        self._extremes += curve.tolist()

    def finish(self, title: str, notes: Sequence[str]) -> Figure:
        low, high = self._bounds()
        middle = (low.real + high.real) / 2
        self.text(complex(middle, high.imag + 0.3), title, 10)
        characters = int(max(high.real - low.real, text_width(title, 10)) / text_width("x", 8))
        lines = [line for note in notes for line in textwrap.wrap(note, characters)]
        for position, line in enumerate(lines):
            self.text(complex(middle, low.imag - 0.25 - position * LINE), line, 8, color=GREY)
        low, high = self._bounds()
        low, high = low - _MARGIN * (1 + 1j), high + _MARGIN * (1 + 1j)
        self._axes.set(xlim=(low.real, high.real), ylim=(low.imag, high.imag))
        self._figure.set_size_inches(*_xy(high - low))
        return self._figure

    def _bounds(self) -> tuple[complex, complex]:
        points = np.array(self._extremes)
        low = complex(points.real.min(), points.imag.min())
        return low, complex(points.real.max(), points.imag.max())
