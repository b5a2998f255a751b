"""Estimates, observed against fitted frequencies, and the ranking of models."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from marterdsl.render.cells import visible
from marterdsl.render.figures import style
from marterdsl.render.views.fit.comparison import best_models
from marterdsl.results.fit import Estimate, Fit, FitResult
from marterdsl.support.wording import group_label

MOST_ROWS = 24
MOST_SERIES = 5
"""Up to this many groups get a marker and an interval each. More are drawn as a strip plot."""
_ROW_HEIGHT = 0.22


def figure(result: FitResult) -> Figure:
    several = len({fit.model for fit in result.fits}) > 1
    return ranking(result) if several else estimates(result.fits)


@style.styled
def estimates(fits: Sequence[Fit]) -> Figure:
    """Draw the estimates of one model, fitted to one or more groups."""
    names, left_out = _chosen_rows(fits)
    # Probabilities share the scale 0 to 1; a slope or a rate would squash them.
    wide = [name for name in names if not all(map(_is_probability, _known(fits, name)))]
    panels = [rows for rows in ([name for name in names if name not in wide], wide) if rows]
    apart = len(fits) <= MOST_SERIES
    row_height = _ROW_HEIGHT * (max(1, 0.6 * len(fits)) if apart else 1.3)
    drawing = style.sheet(max(2.9, 1.0 + 0.4 * len(panels) + row_height * len(names)))
    with_table = len(fits) == 1 and bool(fits[0].tables)
    halves = drawing.add_gridspec(1, 1 + with_table, width_ratios=[1.4, 1][: 1 + with_table])
    heights = [len(rows) + 1 for rows in panels] or [1]
    stack = halves[0].subgridspec(len(heights), 1, height_ratios=heights)
    for position, rows in enumerate(panels):
        axes = drawing.add_subplot(stack[position])
        (_intervals if apart else _strip_plots)(axes, fits, rows)
        style.name_rows(axes, rows)
        axes.grid(axis="x")
        if rows is not wide:
            axes.set_xlim(left=-0.02 * axes.get_xlim()[1])
        if position == 0:
            what = "Estimates, 95% intervals" if apart else f"{len(fits)} estimates, their median"
            axes.set_title(what + (f" ({left_out} more not drawn)" if left_out else ""))
    if not panels:
        drawing.text(0.3, 0.5, "Nothing was estimated.", ha="center")
    if with_table:
        _observed_against_fitted(drawing.add_subplot(halves[1]), fits[0])
    if 1 < len(fits) <= MOST_SERIES:
        handles = [Line2D([], [], **style.points(at)) for at in range(len(fits))]
        style.legend(drawing, handles, [group_label(fit.group) for fit in fits])
    typical = ": error rates are a typical person's" * any(fit.as_written for fit in fits)
    drawing.suptitle(visible(fits[0].model) + typical, x=0.01, ha="left")
    return drawing


def _known(fits: Sequence[Fit], name: str) -> list[Estimate]:
    found = (fit.parameters.get(name) for fit in fits)
    return [entry for entry in found if entry and entry.estimate is not None]


def _is_estimated(entry: Estimate) -> bool:
    """A quantity is not estimated if the spec fixes it, or if its interval has no width."""
    return not entry.fixed and (entry.lower is None or (entry.upper or 0) - entry.lower > 1e-9)


def _is_probability(entry: Estimate) -> bool:
    ends = (entry.estimate, entry.lower, entry.upper)
    return all(0 <= value <= 1 for value in ends if value is not None)


def _chosen_rows(fits: Sequence[Fit]) -> tuple[list[str], int]:
    """Choose the quantities to draw, and count those for which there is no room."""
    entries = {name: entry for fit in fits for name, entry in fit.parameters.items()}
    names = [name for name in entries if any(map(_is_estimated, _known(fits, name)))]
    central = [name for name in names if not entries[name].is_matrix_entry]
    values = {name: [entry.estimate or 0 for entry in _known(fits, name)] for name in names}
    declared = [values[name] for name in names if entries[name].kind == "declared"]
    # A shared error rate is drawn once, under its own name, and not again for every choice.
    names = [n for n in central or names if entries[n].kind != "error" or values[n] not in declared]

    def priority(name: str) -> float:
        return 1 - float(np.mean(values[name])) if entries[name].kind == "prob" else 0

    kept = set(sorted(names, key=priority)[:MOST_ROWS])
    return [name for name in names if name in kept], len(names) - len(kept)


def _intervals(axes: Axes, fits: Sequence[Fit], names: Sequence[str]) -> None:
    for position, fit in enumerate(fits):
        look = style.points(position)
        offset = 0.7 * (position - (len(fits) - 1) / 2) / len(fits)
        for row, name in enumerate(names):
            for entry in _known([fit], name):
                if entry.lower is not None and entry.upper is not None:
                    axes.plot([entry.lower, entry.upper], [row + offset] * 2, color=look["color"])
                axes.plot([entry.estimate or 0], [row + offset], **look)


def _strip_plots(axes: Axes, fits: Sequence[Fit], names: Sequence[str]) -> None:
    for row, name in enumerate(names):
        strip_plot(axes, row, [entry.estimate or 0 for entry in _known(fits, name)])


def strip_plot(axes: Axes, row: int, values: Sequence[float]) -> None:
    """Draw values along one row, with jitter so that ties show and a bar at the median."""
    spread = np.linspace(-0.28, 0.28, len(values))
    axes.plot(values, row + spread, "o", color="#0072b2", alpha=0.45, markersize=3, mew=0)
    axes.plot([np.median(values)] * 2, [row - 0.38, row + 0.38], color=style.INK, lw=1.8)


def _observed_against_fitted(axes: Axes, fit: Fit) -> None:
    largest = 1.0
    for position, table in enumerate(fit.tables):
        fitted, observed = np.ravel(table.fitted), np.ravel(table.observed)
        look = style.points(position)
        axes.plot(fitted, observed, **look, ms=4, label=visible(table.title), clip_on=False)
        largest = max(largest, fitted.max(), observed.max())
    axes.axline((0, 0), (1, 1), color=style.GREY, lw=0.8, zorder=1)
    # The square root stabilises the variance of counts, so small and large ones scatter alike.
    roots = (lambda count: np.sqrt(np.abs(count)) * np.sign(count), np.square)
    axes.set_xscale("function", functions=roots)
    axes.set_yscale("function", functions=roots)
    ticks = sorted({round(float(f"{largest * share:.1g}")) for share in (0, 0.06, 0.25, 0.6)})
    axes.set(xlim=(0, 1.05 * largest), ylim=(0, 1.05 * largest), xticks=ticks, yticks=ticks)
    axes.set(xlabel="fitted", ylabel="observed", title="Counts (square-root scale)")
    axes.set(box_aspect=1, anchor="N")
    if len(fit.tables) > 1:
        axes.legend(loc="upper center", bbox_to_anchor=(0.4, -0.22), fontsize=7.5)


@style.styled
def ranking(result: FitResult) -> Figure:
    """How far each model's AIC and BIC lie above the lowest of its group."""
    fits, places = result.fits, best_models(result)
    models = list(dict.fromkeys(fit.model for fit in fits))
    groups: dict[str, list[Fit]] = {}
    for fit in fits:
        groups.setdefault(group_label(fit.group), []).append(fit)
    drawing = style.sheet(1.2 + (0.3 if len(groups) == 1 else 0.45) * len(models))
    for axes, criterion in zip(drawing.subplots(1, 2, sharey=True), ("aic", "bic"), strict=True):
        gaps: dict[str, list[float]] = {model: [] for model in models}
        for rivals in groups.values():
            best = min(getattr(fit, criterion) for fit in rivals)
            for fit in rivals:
                gaps[fit.model].append(getattr(fit, criterion) - best)
        for row, values in enumerate(gaps.values()):
            if len(groups) > 1:
                strip_plot(axes, row, values)
            else:
                bars = axes.barh(row, values, 0.55, color="#0072b2")
                axes.bar_label(bars, fmt="{:,.1f}", padding=3, size=8)
        axes.set_xscale("symlog", linthresh=10)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set_xlim(-0.3 * (len(groups) > 1), 6 * max(2, *map(max, gaps.values())))
        axes.set_xlabel(f"{criterion.upper()} above the lowest")
        ties = [place.tied for place in places if place.criterion == criterion and place.tied]
        if ties and len(groups) > 1:
            axes.set_title(f"Best place tied in {len(ties)} of {len(groups)} groups", size=8)
        elif ties:
            axes.set_title(visible(f"Tied for best: {', '.join(ties[0])}"), size=8, wrap=True)
        axes.tick_params(axis="x", labelsize=7.5)
        axes.grid(axis="x")
        style.name_rows(axes, models)
    return drawing
