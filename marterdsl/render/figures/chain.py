"""A chain as circles and arrows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from marterdsl.render import captions
from marterdsl.render.figures import layout
from marterdsl.render.figures.canvas import LINE, Canvas, text_width
from marterdsl.render.figures.layout import Points
from marterdsl.render.figures.style import GREY
from marterdsl.results.graph import GraphResult

MOST_STATES = 24
MOST_ARROWS = 40
MOST_CROSSINGS = 3
LONGEST_LABEL = 16
NEGLIGIBLE = 0.005
"""A fitted `free` edge is left out below this probability, or this share of the largest rate."""
_BOW = 0.42
_LOOP = 0.17


@dataclass(frozen=True)
class Arrow:
    source: int
    target: int
    text: str
    value: float | None
    both_ways: bool = False
    bowed: bool = False


def draw(graph: GraphResult, notes: Sequence[str]) -> Figure | None:
    """Draw the chain, or return None if it has too many states or arrows to be legible."""
    if len(graph.states) > MOST_STATES:
        return None
    arrows, remarks = _arrows(graph)
    if len(arrows) > MOST_ARROWS:
        return None
    links = sorted({(min(a.source, a.target), max(a.source, a.target)) for a in arrows})
    unit_points = layout.arrange(len(graph.states), links)
    crossings = layout.crossings(unit_points, links)
    labelled = any(arrow.text for arrow in arrows)
    if layout.hidden_nodes(unit_points, links) or (labelled and crossings > MOST_CROSSINGS):
        return None
    radius = node_radius(graph)
    widest = max((text_width(arrow.text) for arrow in arrows), default=0)
    spacing = 2 * radius + max(0.75, widest + 0.55)
    points = unit_points * spacing * (1.7 if crossings and labelled else 1)
    curves = [_curve(points[a.source], points[a.target], radius, bowed=a.bowed) for a in arrows]
    places = _place_labels([arrow.text for arrow in arrows], curves, points, radius)
    if places is None:
        return None

    canvas = Canvas()
    largest = max((arrow.value or 0 for arrow in arrows), default=0) or 1
    for arrow, curve, place in zip(arrows, curves, places, strict=True):
        thickness = 1.1 if arrow.value is None else 0.6 + 1.1 * max(arrow.value, 0) / largest
        canvas.arrow(curve, thickness, both_ways=arrow.both_ways)
        canvas.label(place, arrow.text)
    for state, point in zip(graph.states, points, strict=True):
        share = [] if state.probability is None else [captions.number(state.probability)]
        canvas.node(point, radius, [state.name, *share], marked=state.intransitive)
        if state.stay:
            _loop(canvas, point, radius, captions.number(state.stay), curves)
    if any(state.probability is not None for state in graph.states):
        remarks.append("Under each state's name is its long-run probability.")
    return canvas.finish(captions.title(graph), [*remarks, *notes])


def node_radius(graph: GraphResult) -> float:
    return max(0.34, max(text_width(state.name, 11.5) for state in graph.states) / 2 + 0.1)


def _arrows(graph: GraphResult) -> tuple[list[Arrow], list[str]]:
    """Make the arrows and their footnotes. Opposite edges with the same label share an arrow."""
    position = {state.name: at for at, state in enumerate(graph.states)}
    values = [edge.value or 0 for edge in graph.edges]
    least = NEGLIGIBLE * (max(values, default=1) if graph.kind == "rates" else 1)
    shown = [
        edge
        for edge in graph.edges
        if not graph.fitted or edge.label or edge.value is None or edge.value >= least
    ]
    remarks = [f"Edges below {least:.2g} are left out."] if len(shown) < len(graph.edges) else []
    texts = {(position[e.source], position[e.target]): captions.edge_text(e, graph) for e in shown}
    arrows = []
    for ((source, target), text), edge in zip(texts.items(), shown, strict=True):
        back = texts.get((target, source))
        if back != text or source < target:
            bowed = back not in (None, text)
            arrows.append(Arrow(source, target, text, edge.value, back == text, bowed))

    uses = Counter(arrow.text for arrow in arrows)
    if len(uses) == 1 and len(arrows) > 8:
        return [replace(a, text="") for a in arrows], [*remarks, f"Every arrow: {arrows[0].text}"]
    long = [text for text in uses if len(text) > LONGEST_LABEL]
    marks = {text: f"({number})" for number, text in enumerate(long, 1)}
    remarks += [f"{mark} {text}" for text, mark in marks.items()]
    return [replace(a, text=marks.get(a.text, a.text)) for a in arrows], remarks


def _curve(start: complex, end: complex, radius: float, *, bowed: bool) -> Points:
    """Give the points of an arrow from the rim of one circle to the rim of the other."""
    along = np.linspace(0, 1, 240)
    sideways = 1j * (end - start) / abs(end - start) * _BOW * bowed
    curve = start + (end - start) * along + 2 * along * (1 - along) * sideways
    clear = np.minimum(np.abs(curve - start), np.abs(curve - end)) > radius + 0.02
    return np.asarray(curve[clear], complex)


def _place_labels(
    texts: Sequence[str], curves: Sequence[Points], nodes: Points, radius: float
) -> list[complex] | None:
    """Put each label on its own curve where it covers least. None if two must overlap."""
    placed: list[tuple[complex, complex]] = []
    for own, (text, curve) in enumerate(zip(texts, curves, strict=True)):
        half = complex(text_width(text) + 0.04, LINE) / 2 if text else 0j
        others = np.concatenate([nodes[:0], *curves[:own], *curves[own + 1 :]])
        middle = len(curve) // 2
        # An upright pair of bowed arrows leaves no room between them, so a label may step outward.
        bulge = curve[middle] - (curve[0] + curve[-1]) / 2
        outward = np.sign(bulge.real) * max(half.real - 0.08, 0) * (abs(bulge.real) > 0.02)
        options = [
            (complex(curve[int(share * len(curve))] + step), abs(share - 0.5) + abs(step))
            for share in np.linspace(0.2, 0.8, 13)
            for step in (0, outward)
        ]
        costs = [
            1000 * sum(_within(at - other, half + size) for other, size in placed if size)
            + 100 * _within(at - nodes, half + 0.75 * radius * (1 + 1j))
            + 2 * _within(at - others, half + 0.02 * (1 + 1j))
            + detour
            for at, detour in options
        ]
        if text and min(costs) >= 1000:
            return None
        placed.append((options[int(np.argmin(costs))][0], half))
    return [at for at, _ in placed]


def _within(offsets: complex | Points, half: complex) -> bool:
    apart = np.asarray(offsets)
    return bool(np.any((abs(apart.real) < half.real) & (abs(apart.imag) < half.imag)))


def _loop(canvas: Canvas, at: complex, radius: float, text: str, curves: Sequence[Points]) -> None:
    """Draw the loop for staying on the side furthest from any arrow, and on top in a tie."""
    directions = 1j * np.exp(2j * np.pi * np.arange(16) / 16)
    drawn = np.concatenate([np.array([at - 9j]), *curves])
    room = np.abs((at + directions * (radius + 0.35))[:, None] - drawn).min(axis=1)
    direction = directions[np.argmax(np.minimum(room, 0.5).round(2))]
    centre = at + direction * (radius + 0.6 * _LOOP)
    circle = centre - direction * _LOOP * np.exp(-2j * np.pi * np.linspace(0, 1, 80))
    canvas.arrow(circle[np.abs(circle - at) > radius + 0.01], 0.9, colour=GREY)
    clearance = complex(direction.real * text_width(text) / 2, direction.imag * LINE / 2)
    canvas.text(centre + direction * (_LOOP + 0.04) + clearance, text, color="#555555")
