"""The style of all figures. So that they print in grey, no meaning rests on hue alone."""

import io
import warnings
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from marterdsl.render.cells import visible

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

WIDTH = 7.2
INK = "#1a1a1a"
GREY = "#777777"
SHADE = "#f3d9a4"
"""The fill of an intransitive state."""

# Okabe and Ito's colours, which readers with any common colour blindness tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "os^DvPX*"
_DASHES = ("-", "--", "-.", ":")
FILLS = ("#14213d", "#f5d76e", "#2f7fb8", "#ee8f3c", "#7a2a55", "#a8ddd0")
"""These fills all differ in lightness, and the first few differ most."""

_WIDE_SCRIPT_FONTS = (
    "Noto Sans CJK JP",
    "Hiragino Sans",
    "Yu Gothic",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Arial Unicode MS",
)


class Picture(Figure):
    """A figure that a notebook can display without pyplot, which we avoid for its global state."""

    def _repr_png_(self) -> bytes:
        return encode(self, ".png", dots_per_inch=110)


@cache
def _settings() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    fallbacks = [name for name in _WIDE_SCRIPT_FONTS if name in installed]
    return {
        "text.parse_math": False,
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,
        "font.family": ["DejaVu Sans", *fallbacks, "sans-serif"],
        "font.size": 9,
        "axes.titlesize": 9.5,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "figure.titlesize": 10.5,
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
        "lines.markersize": 5,
        "svg.fonttype": "none",
        "svg.hashsalt": "marterdsl",
        "pdf.fonttype": 42,
    }


def styled(draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Draw in our style, leaving the user's own Matplotlib settings as they were."""

    @wraps(draw)
    def within_style(*positional: Arguments.args, **keywords: Arguments.kwargs) -> Drawn:
        with matplotlib.rc_context(_settings()):
            return draw(*positional, **keywords)

    return within_style


def sheet(height: float, width: float = WIDTH) -> Figure:
    return Picture(figsize=(width, height), layout="constrained")


def series(position: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[position % len(_COLOURS)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "linestyle": _DASHES[position % len(_DASHES)],
    }


def points(position: int) -> dict[str, Any]:
    """A series with no line, whose open markers show through one another."""
    return {**series(position), "linestyle": "", "markerfacecolor": "none"}


def name_rows(axes: Axes, names: Sequence[str], size: float = 9) -> None:
    """Label the rows 0, 1, ... from the top."""
    axes.set_yticks(range(len(names)), [visible(name) for name in names], fontsize=size)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    columns = max(1, min(len(names), 80 // (max(map(len, names), default=0) + 6)))
    labels = [visible(name) for name in names]
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)


@styled
def encode(figure: Figure, suffix: str, dots_per_inch: int = 200) -> bytes:
    """The file's bytes, which hold no date, so that equal results give equal files."""
    undated: dict[str, dict[str, Any]] = {
        ".svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
        ".pdf": {"CreationDate": None},
    }
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        if suffix == ".svg":  # Its text is drawn by the viewer's fonts, not by ours.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format=suffix[1:], dpi=dots_per_inch, metadata=undated.get(suffix))
    return buffer.getvalue()
