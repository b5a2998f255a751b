"""Drawing a matrix as a heat map."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from marterdsl.render.cells import visible
from marterdsl.support.arrays import Floats

MOST_TICKS = 32


def shaded_grid(
    axes: Axes,
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    written: Mapping[tuple[int, int], str] | None = None,
) -> AxesImage:
    """Shade larger values darker and leave NaN blank. A long axis labels only some cells."""
    largest = float(np.nanmax(values, initial=0)) or 1.0
    image = axes.imshow(values, cmap="Blues", vmin=0, vmax=largest, interpolation="nearest")
    for axis, names in ((axes.yaxis, rows), (axes.xaxis, columns)):
        ticks = range(0, len(names), -(-len(names) // MOST_TICKS))
        axis.set_ticks(ticks, [visible(names[at]) for at in ticks], fontsize=8)
    if sum(len(name) + 2 for name in columns) > 60:
        axes.tick_params(axis="x", labelrotation=90)
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color="#bbbbbb")
    for (row, column), text in (written or {}).items():
        colour = "white" if values[row, column] > 0.6 * largest else "black"
        axes.text(column, row, visible(text), ha="center", va="center", size=7.5, color=colour)
    return image
