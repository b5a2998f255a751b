"""Each participant's Bayes factors."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from marterdsl.render.cells import visible
from marterdsl.render.figures import style
from marterdsl.render.figures.fit import strip_plot
from marterdsl.results.bayes import BayesResult, Participant, Share
from marterdsl.support.wording import group_label

MOST_NAMED = 40
"""Up to this many participants get a row each. More are drawn as a strip plot for each model."""
MOST_GROUPS = 4
FLOOR = -6.0
"""A lower log10 Bayes factor is drawn at this value, so that the others stay apart."""
INCONCLUSIVE = 0.5


@style.styled
def figure(result: BayesResult) -> Figure:
    panels = {group_label(group.group): group.participants for group in result.results}
    if len(panels) > MOST_GROUPS:
        panels = {f"All {len(panels)} groups": [one for many in panels.values() for one in many]}
    most = max(map(len, panels.values()))
    named = most <= MOST_NAMED and len(result.results) <= MOST_GROUPS
    height = 0.24 * max(most, 3) if named else 0.55 * len(result.models)
    shares = result.overall.shares if result.overall.n > 1 else {}
    heights = [0.24 * len(shares), height] if shares else [height]
    drawing = style.sheet(0.7 + 0.8 * len(heights) + sum(heights))
    grid = drawing.add_gridspec(len(heights), 1, height_ratios=heights)
    row = grid[-1].subgridspec(1, len(panels)).subplots(sharex=True, squeeze=False)[0]
    for axes, (title, people) in zip(row, panels.items(), strict=True):
        (_by_participant if named else _by_model)(axes, people, result.models)
        axes.axvspan(-INCONCLUSIVE, INCONCLUSIVE, color="#eeeeee", zorder=0)
        axes.axvline(0, color=style.GREY, lw=0.8, zorder=1)
        axes.set_title(visible(title))
    low, high = row[0].get_xlim()
    step = max(1, round((high - low) * len(panels) / 9))
    ticks = [tick for tick in range(int(FLOOR), int(high) + 1, step) if tick >= low]
    row[0].set_xticks(ticks, [f"≤{t}" if t == FLOOR else str(t) for t in ticks])
    title = "Bayes factors against the unconstrained model"
    drawing.suptitle(f"Shares of people, and {title}" if shares else title)
    row[len(row) // 2].set_xlabel("log10 Bayes factor (grey: inconclusive)")
    if named:
        handles = [Line2D([], [], **style.points(at)) for at in range(len(result.models))]
        style.legend(drawing, handles, result.models)
    if shares:
        _shares(drawing.add_subplot(grid[0]), shares)
    return drawing


def _shares(axes: Axes, shares: Mapping[str, Share]) -> None:
    for row, share in enumerate(shares.values()):
        axes.plot([share.lower, share.upper], [row, row], color=style.INK)
        axes.plot([share.estimate], [row], "o", color=style.INK)
    style.name_rows(axes, list(shares))
    axes.set(xlim=(0, 1), xlabel="share of people, with 95% credible interval")
    axes.grid(axis="x")


def _log10_factors(people: Sequence[Participant], model: str) -> list[float]:
    logs = (person.models[model].log_bf for person in people)
    return [FLOOR if log is None else max(log / math.log(10), FLOOR) for log in logs]


def _by_participant(axes: Axes, people: Sequence[Participant], models: Sequence[str]) -> None:
    for position, model in enumerate(models):
        axes.add_line(
            Line2D(_log10_factors(people, model), range(len(people)), **style.points(position))
        )
    axes.autoscale()
    style.name_rows(axes, [person.participant for person in people])
    axes.set_ylabel("participant" if axes is axes.figure.axes[0] else "")
    axes.grid(axis="y")


def _by_model(axes: Axes, people: Sequence[Participant], models: Sequence[str]) -> None:
    for row, model in enumerate(models):
        strip_plot(axes, row, _log10_factors(people, model))
    style.name_rows(axes, models)
