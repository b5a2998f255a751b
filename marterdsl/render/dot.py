"""A transition graph in Graphviz's DOT language."""

from marterdsl.render import captions
from marterdsl.render.cells import visible
from marterdsl.results.graph import GraphResult


def to_dot(graph: GraphResult) -> str:
    lines = [f"label={_quoted(captions.title(graph))}", "labelloc=t", "rankdir=LR"]
    for state in graph.states:
        share = [] if state.probability is None else [captions.number(state.probability)]
        shading = ", peripheries=2, style=filled, fillcolor=gray88" if state.intransitive else ""
        lines.append(f"{_quoted(state.name)} [label={_quoted(state.name, *share)}{shading}]")
    arrows = [(edge.source, edge.target, captions.edge_text(edge, graph)) for edge in graph.edges]
    arrows += [(s.name, s.name, captions.number(s.stay)) for s in graph.states if s.stay]
    if graph.kind == "mixture":
        hub = f"each {graph.clock}"
        lines.append(f"{_quoted(hub)} [shape=box]")
        arrows += [(hub, state.name, captions.weight_text(state, graph)) for state in graph.states]
    lines += [f"{_quoted(a)} -> {_quoted(b)} [label={_quoted(text)}]" for a, b, text in arrows]
    return f"digraph {_quoted(graph.model)} {{\n" + "".join(f"  {x};\n" for x in lines) + "}\n"


def _quoted(*lines: str) -> str:
    escaped = (visible(line).replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    return '"' + "\\n".join(escaped).replace("&", "&amp;") + '"'
