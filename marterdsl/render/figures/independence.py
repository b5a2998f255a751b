"""Reversals against the gap between sessions, and each participant's two tests."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from marterdsl.render.cells import visible
from marterdsl.render.figures import style
from marterdsl.results.independence import IndependenceResult, ParticipantTests, Reversals
from marterdsl.support.diagnostics import UsageError
from marterdsl.support.wording import group_label

MOST_SERIES = 4
MOST_FAINT_LINES = 200


def can_draw(result: IndependenceResult) -> bool:
    return any(group.reversals.gap for group in result.results)


@style.styled
def figure(result: IndependenceResult) -> Figure:
    if not can_draw(result):
        raise UsageError("there is nothing to draw: these data have no sequence of sessions")
    people = [person for group in result.results for person in group.participants]
    tested = [person for person in people if person.correlation.p is not None]
    drawing = style.sheet(3.2, style.WIDTH if len(tested) > 1 else 5)
    panels = drawing.subplots(1, 1 + (len(tested) > 1), squeeze=False)[0]
    _reversals(panels[0], result, people)
    if len(tested) > 1:
        _correlations(panels[1], tested, result.alpha)
    return drawing


def _reversals(axes: Axes, result: IndependenceResult, people: Sequence[ParticipantTests]) -> None:
    groups = [group for group in result.results if group.reversals.gap]
    pooled: dict[str, Reversals] = {}
    if len(groups) <= MOST_SERIES:
        alone = "all participants" if len(people) > 1 else "observed"
        pooled = {group_label(group.group) or alone: group.reversals for group in groups}
    handles, names = [], []
    if len(people) > 1 and len(pooled) <= 1:
        for person in people[:MOST_FAINT_LINES]:
            own = person.reversals
            (line,) = axes.plot(own.gap, own.mean, color="#999999", lw=0.5, alpha=0.45)
        cut = len(people) > MOST_FAINT_LINES
        handles, names = [line], [f"the first {MOST_FAINT_LINES}" if cut else "each participant"]
    for position, (name, reversals) in enumerate(pooled.items()):
        look = style.series(position)
        handles += axes.plot(reversals.gap, reversals.mean, **look, ms=3.5)
        names.append(name)
        level = axes.axhline(reversals.overall or 0, color=look["color"], lw=1, ls=":")
    if pooled:
        handles, names = [*handles, level], [*names, "expected under iid"]
    axes.set(xlabel="gap between sessions", ylabel="mean reversals", title="Reversals against gap")
    axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(handles, [visible(name) for name in names], fontsize=7.5, loc="upper left")


def _correlations(axes: Axes, people: Sequence[ParticipantTests], alpha: float) -> None:
    values: dict[bool, list[float]] = {True: [], False: []}
    for test in (person.correlation for person in people):
        values[test.p is not None and test.p <= alpha].append(test.statistic or 0)
    labels = [f"significant at {alpha:g}", "not significant"]
    fills = [style.FILLS[0], "#c4d6e6"]
    axes.hist([*values.values()], 20, range=(-1, 1), stacked=True, color=fills, label=labels)
    axes.set(xlabel="correlation of reversals with gap", ylabel="participants")
    axes.set(xlim=(-1, 1), xticks=[-1, -0.5, 0, 0.5, 1])
    axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
    axes.set_title("Drift makes the correlation positive")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(fontsize=7.5, loc="upper left")
