"""A model's states and how they change, in the form that suits their number."""

import textwrap
from dataclasses import replace

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from marterdsl.render import captions
from marterdsl.render.cells import visible
from marterdsl.render.figures import chain, style
from marterdsl.render.figures.canvas import Canvas, text_width
from marterdsl.render.figures.grid import shaded_grid
from marterdsl.results.graph import GraphResult

MOST_IN_A_ROW = 8
MOST_IN_A_MIXTURE = 24
RARE = 0.02
MOST_LEFT_OUT = 0.1
"""Rare states are left out only if their long-run probabilities sum to no more than this."""
MOST_WRITTEN_CELLS = 16
"""With more states than this, the cells of a matrix have no room for their text."""


@style.styled
def figure(graph: GraphResult) -> Figure:
    notes = []
    if unused := graph.unused_states:
        listed = ", ".join(unused) if len(unused) <= 8 else f"{len(unused)} states"
        notes.append(f"Never visited, and left out: {listed}.")
    if 0 < len(graph.copies) <= MOST_IN_A_ROW:
        notes += [captions.named_value(name, value, graph) for name, value in graph.copies.items()]
    shading = ["Shaded states are intransitive."] * any(s.intransitive for s in graph.states)
    if graph.kind != "mixture":
        arrows = chain.draw(graph, [*shading, *notes]) or _main_states(graph, [*shading, *notes])
        return arrows or _matrix(graph, notes)
    draw = _mixture_tree if len(graph.states) <= MOST_IN_A_ROW else _mixture_rows
    return draw(graph, [*shading, *notes])


def _main_states(graph: GraphResult, notes: list[str]) -> Figure | None:
    """Draw a fitted chain without its rare states, whose noisy edges would crowd out the rest."""
    rare = {s.name: s.probability for s in graph.states if s.probability is not None}
    rare = {name: share for name, share in rare.items() if share < RARE}
    if not graph.fitted or not rare or sum(rare.values()) > MOST_LEFT_OUT:
        return None
    main = replace(
        graph,
        states=[state for state in graph.states if state.name not in rare],
        edges=[edge for edge in graph.edges if not {edge.source, edge.target} & rare.keys()],
    )
    total = captions.number(sum(rare.values()))
    return chain.draw(main, [*notes, f"Rare states left out: {len(rare)}, with {total} in all."])


def _mixture_tree(graph: GraphResult, notes: list[str]) -> Figure:
    """Draw a mixture as a tree, with one branch to each state."""
    canvas = Canvas()
    radius = chain.node_radius(graph)
    texts = [captions.weight_text(state, graph) for state in graph.states]
    step = max(2 * radius, *map(text_width, texts)) + 0.25
    hub = complex(step * (len(texts) - 1) / 2, radius + 1.15)
    canvas.text(hub + 0.14j, f"each {graph.clock}")
    for position, (state, text) in enumerate(zip(graph.states, texts, strict=True)):
        at = complex(step * position)
        corner = complex(at.real, radius + 0.8)
        path = [np.linspace(hub, corner, 20), np.linspace(corner, at + 1j * radius, 40)]
        canvas.arrow(np.concatenate(path), 0.7 + 1.8 * (state.probability or 0.2))
        canvas.label(at + 1j * (radius + 0.45), text)
        canvas.node(at, radius, [state.name], marked=state.intransitive)
    return canvas.finish(captions.title(graph), notes)


def _mixture_rows(graph: GraphResult, notes: list[str]) -> Figure:
    """A large mixture as rows of states, the likeliest first."""
    ranked = sorted(graph.states, key=lambda state: -round(state.probability or 0, 9))
    shown, rest = ranked[:MOST_IN_A_MIXTURE], ranked[MOST_IN_A_MIXTURE:]
    if rest:
        known = [state.probability for state in rest if state.probability is not None]
        total = f", with {captions.number(sum(known))} in all" if len(known) == len(rest) else ""
        notes = [f"{len(rest):,} more states are not drawn{total}.", *notes]
    canvas = Canvas()
    radius = chain.node_radius(graph)
    for position, state in enumerate(shown):
        row, column = divmod(position, MOST_IN_A_ROW)
        lines = [state.name, captions.weight_text(state, graph)]
        at = complex(column, -row) * (2 * radius + 0.12)
        canvas.node(at, radius, lines, marked=state.intransitive)
    return canvas.finish(captions.title(graph), notes)


def _matrix(graph: GraphResult, notes: list[str]) -> Figure:
    """A chain with too many edges for arrows: a cell for each edge."""
    size = len(graph.states)
    position = {state.name: at for at, state in enumerate(graph.states)}
    names = [state.name + "*" * state.intransitive for state in graph.states]
    texts = {
        (position[e.source], position[e.target]): captions.edge_text(e, graph) for e in graph.edges
    }
    kinds = list(dict.fromkeys(texts.values()))
    by_kind = len(kinds) <= len(style.FILLS) or all(edge.value is None for edge in graph.edges)
    values = np.full((size, size), np.nan)
    for (cell, text), edge in zip(texts.items(), graph.edges, strict=True):
        kind = min(kinds.index(text), len(style.FILLS) - 1) if by_kind else 0
        values[cell] = kind if by_kind else np.nan if edge.value is None else edge.value

    side = float(np.clip(0.5 * size + 2, 5.5, 9))
    drawing = style.sheet(side, side)
    axes = drawing.add_subplot(xlabel="to", ylabel="from")
    if by_kind:
        fills = style.FILLS[: len(kinds)]
        image = shaded_grid(axes, values, names, names)
        image.set(cmap=ListedColormap(fills), clim=(-0.5, len(fills) - 0.5))
        keys = kinds if len(kinds) == len(fills) else [*kinds[: len(fills) - 1], "others"]
        style.legend(drawing, [Patch(color=fill) for fill in fills], keys)
    elif size <= MOST_WRITTEN_CELLS:
        written = {cell: text.rpartition(" = ")[2] for cell, text in texts.items()}
        stays = {(at, at): s.stay for at, s in enumerate(graph.states) if s.stay is not None}
        written |= {cell: f"({captions.number(stay)})" for cell, stay in stays.items()}
        shares = ("?" if s.probability is None else f"{s.probability:.3f}" for s in graph.states)
        shaded_grid(axes, values, list(map("{} ({})".format, names, shares)), names, written)
        axes.set_ylabel("from (long-run probability)")
    else:
        drawing.colorbar(shaded_grid(axes, values, names, names), shrink=0.6)
    starred = ["* intransitive."] * any(state.intransitive for state in graph.states)
    remark = " ".join([f"{size:,} states, {len(graph.edges):,} edges.", *starred, *notes])
    axes.set_title("\n".join([visible(captions.title(graph)), *textwrap.wrap(visible(remark))]))
    return drawing
