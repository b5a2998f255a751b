"""A simulation's crosstab."""

import numpy as np
from matplotlib.figure import Figure

from marterdsl.render.cells import visible
from marterdsl.render.figures import style
from marterdsl.render.figures.grid import shaded_grid
from marterdsl.results.run import RunResult

MOST_WRITTEN = 16


@style.styled
def figure(result: RunResult) -> Figure:
    title = visible(f"{result.model}: {result.sessions:,} simulated sessions")
    if result.crosstab is None or result.patterns is None or result.replicates == 1:
        drawing = style.sheet(1.2 + 0.25 * len(result.proportions), 5)
        axes = drawing.add_subplot(xlim=(0, 1), xlabel="share of response 1", title=title)
        shares = [np.nan if share is None else share for share in result.proportions.values()]
        axes.barh(range(len(shares)), shares, 0.6, color="#0072b2")
        style.name_rows(axes, list(result.proportions))
        return drawing
    counts = np.array(result.crosstab)
    side = 5 if len(counts) <= 8 else 7.2
    drawing = style.sheet(side, side)
    axes = drawing.add_subplot(xlabel="replicate 2", ylabel="replicate 1", title=title)
    written = {(row, column): str(count) for (row, column), count in np.ndenumerate(counts)}
    legible = written if len(counts) <= MOST_WRITTEN else None
    shaded_grid(axes, counts.astype(float), result.patterns, result.patterns, legible)
    return drawing
