"""Power curves."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from marterdsl.render.cells import visible
from marterdsl.render.figures import style
from marterdsl.results.power import PowerResult, Rate, SizePower
from marterdsl.stats.distributions import NORMAL

_DIMENSIONS = ("sessions", "participants", "replicates")
_MEASURES = {
    "gof_rejects": "Test of fit rejects",
    "versus_parent_rejects": "Test against parent rejects",
    "best_bic": "Best by BIC",
    "tied_bic": "Tied for best by BIC",
}


@style.styled
def figure(result: PowerResult) -> Figure:
    """A column for each measure, and a row for each value of the sizes not on the x axis."""
    sizes = result.results
    along = max(_DIMENSIONS, key=lambda name: len({getattr(size, name) for size in sizes}))
    rows: dict[str, list[SizePower]] = {}
    for size in sorted(sizes, key=lambda size: getattr(size, along)):
        rest = (f"{name}: {getattr(size, name)}" for name in _DIMENSIONS if name != along)
        rows.setdefault("\n".join(rest), []).append(size)
    names = [model.model for model in sizes[0].models]
    measures = [
        measure
        for measure in _MEASURES
        if any(getattr(model, measure) for size in sizes for model in size.models)
        and (measure != "best_bic" or len(names) > 1)
        and (measure != "tied_bic" or any(model.tied for size in sizes for model in size.models))
    ] or ["gof_rejects"]

    drawing = style.sheet(1.2 + 2.1 * len(rows), max(5.0, 1.2 + 2.3 * len(measures)))
    grid = drawing.subplots(len(rows), len(measures), sharey=True, squeeze=False)
    for panels, (held, row) in zip(grid, rows.items(), strict=True):
        for axes, measure in zip(panels, measures, strict=True):
            _curves(axes, row, along, measure)
            if measure.endswith("rejects"):
                axes.axhline(result.alpha, color=style.GREY, lw=0.8, ls=":")
        panels[0].set_ylabel(f"{held}\n\nshare of studies")
    for axes, measure in zip(grid[0], measures, strict=True):
        axes.set_title(_MEASURES[measure])
    style.legend(drawing, [Line2D([], [], **style.series(at)) for at in range(len(names))], names)
    title = f"{result.studies:,} studies of {result.model} at each size, with 95% intervals"
    drawing.suptitle(visible(title))
    return drawing


def _curves(axes: Axes, sizes: Sequence[SizePower], along: str, measure: str) -> None:
    places = [getattr(size, along) for size in sizes]
    for position in range(len(sizes[0].models)):
        rates = [getattr(size.models[position], measure) for size in sizes]
        known = [(place, rate) for place, rate in zip(places, rates, strict=True) if rate]
        look = style.series(position)
        axes.plot([place for place, _ in known], [rate.rate for _, rate in known], **look)
        for place, rate in known:
            axes.plot([place, place], _wilson(rate), color=look["color"], lw=0.9)
    if max(places) >= 8 * min(places):
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(places, [f"{place:,}" for place in places])
    axes.set(xlabel=along, ylim=(-0.03, 1.03))
    axes.grid(axis="y")


def _wilson(rate: Rate) -> tuple[float, float]:
    """Give Wilson's score interval, which keeps a width even at a rate of 0 or 1."""
    weight = NORMAL**2 / rate.studies
    half = (weight * rate.rate * (1 - rate.rate) + weight**2 / 4) ** 0.5
    centre = rate.rate + weight / 2
    return (centre - half) / (1 + weight), (centre + half) / (1 + weight)
