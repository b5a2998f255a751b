"""True states over time."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from marterdsl.render.cells import visible
from marterdsl.render.figures import style
from marterdsl.results.decode import DecodeResult, Decoding, Path
from marterdsl.support.wording import group_label

MOST_IN_DETAIL = 3
MOST_LANES = 10
MOST_ENTRIES = 300
"""Only this many sessions are drawn, since with more each would be thinner than a line."""
MOST_PARTICIPANTS = 240
_STRIPS_IN_A_COLUMN = 48

Person = tuple[str, Decoding, Path]


@style.styled
def figure(result: DecodeResult) -> Figure:
    people = [
        (_label(decoding, path), decoding, path)
        for decoding in result.results
        for path in decoding.participants
    ]
    drawing = _lanes(people) if len(people) <= MOST_IN_DETAIL else _strips(people)
    longest = max(len(path.state) for _, _, path in people)
    limits = [f"the first {MOST_ENTRIES} of {longest:,} steps"] * (longest > MOST_ENTRIES)
    if len(people) > MOST_PARTICIPANTS:
        limits.append(f"the first {MOST_PARTICIPANTS} of {len(people):,} participants")
    title = f"Most likely states under {result.results[0].fit.model}"
    drawing.suptitle(visible(", ".join([title, *limits])))
    return drawing


def _label(decoding: Decoding, path: Path) -> str:
    others = {name: value for name, value in decoding.group.items() if name != "participant"}
    return f"{path.participant} ({group_label(others)})" if others else path.participant


def _state_names(decoding: Decoding) -> dict[str, str]:
    pairs = zip(decoding.states, decoding.intransitive, strict=True)
    return {name: f"{name} (intransitive)" if cyclic else name for name, cyclic in pairs}


def _lanes(people: Sequence[Person]) -> Figure:
    """For each person, every state's probability, with the likeliest path drawn over it."""
    lanes = min(max(len(decoding.states) for _, decoding, _ in people), MOST_LANES)
    drawing = style.sheet(0.5 + len(people) * (0.9 + 0.24 * lanes))
    column = list(drawing.subplots(len(people), squeeze=False)[:, 0])
    images = [_lane(axes, *person) for axes, person in zip(column, people, strict=True)]
    drawing.colorbar(images[0], ax=column, label="probability", aspect=10 * len(people), pad=0.02)
    return drawing


def _lane(axes: Axes, label: str, decoding: Decoding, path: Path) -> AxesImage:
    chances = np.array(path.probabilities[:MOST_ENTRIES])
    visited = np.isin(decoding.states, path.state[:MOST_ENTRIES])
    kept = np.sort(np.argsort(-(chances.mean(axis=0) + visited))[:MOST_LANES])
    rows = {decoding.states[state]: row for row, state in enumerate(kept)}
    image = axes.imshow(
        chances[:, kept].T, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest"
    )
    line = [rows.get(state, np.nan) for state in path.state[:MOST_ENTRIES]]
    axes.stairs(
        line,
        np.arange(len(line) + 1) - 0.5,
        baseline=None,
        color="#f5a623",
        lw=1.4 if len(line) < 100 else 0.8,
    )
    names = _state_names(decoding)
    style.name_rows(axes, [names[state] for state in rows])
    sessions = dict(enumerate(path.session[:MOST_ENTRIES]))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda at, _: str(sessions.get(round(at), ""))))
    axes.set(xlabel="session", title=visible(f"Participant {label}"))
    return image


def _strips(people: Sequence[Person]) -> Figure:
    """A strip for each person, filled by the state on the likeliest path."""
    people = people[:MOST_PARTICIPANTS]
    names = {k: v for _, decoding, _ in people for k, v in _state_names(decoding).items()}
    visits = Counter(state for _, _, path in people for state in path.state[:MOST_ENTRIES])
    commonest = [state for state, _ in visits.most_common(len(style.FILLS))]
    codes = {state: code for code, state in enumerate(commonest)}
    longest = min(max(len(path.state) for _, _, path in people), MOST_ENTRIES)
    cells = np.full((len(people), longest), np.nan)
    for row, (_, _, path) in enumerate(people):
        states = path.state[:longest]
        cells[row, : len(states)] = [codes.get(state, len(codes)) for state in states]

    fills = [*style.FILLS[: len(codes)], "#efefef"]
    n_columns = min(-(-len(people) // _STRIPS_IN_A_COLUMN), 4 if longest <= 30 else 2)
    height = -(-len(people) // n_columns)
    drawing = style.sheet(1.5 + height * (0.2 if height <= 20 else 0.13))
    for column, axes in enumerate(drawing.subplots(1, n_columns, squeeze=False)[0]):
        part = slice(column * height, (column + 1) * height)
        count = len(cells[part])
        look = {"cmap": ListedColormap(fills), "clim": (-0.5, len(fills) - 0.5)}
        extent = (0.5, longest + 0.5, count - 0.5, -0.5)
        axes.imshow(cells[part], aspect="auto", interpolation="nearest", extent=extent).set(**look)
        axes.hlines(np.arange(count) + 0.5, 0.5, longest + 0.5, color="white", lw=1.2)
        style.name_rows(axes, [label for label, _, _ in people[part]], 9 if height <= 20 else 7)
        axes.set(ylim=(height - 0.5, -0.5), ylabel="participant" * (column == 0))
        axes.set_xlabel("sessions, in order" if people[0][2].replicate is None else "replicates")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    keys = [names[state] for state in commonest]
    keys += [f"{len(visits) - len(codes)} other states"] * (len(visits) > len(codes))
    style.legend(drawing, [Patch(fc=fill, ec=style.GREY) for fill in fills[: len(keys)]], keys)
    return drawing
