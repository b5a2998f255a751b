"""What `graph` prints."""

from marterdsl.render import captions
from marterdsl.render.blocks import Block, Code, Table, Text
from marterdsl.render.dot import to_dot
from marterdsl.results.graph import GraphResult


def blocks(result: GraphResult) -> list[Block]:
    if result.output is None:
        return [Code(to_dot(result))]
    return [Text(f"Drew {captions.title(result)}."), Text(f"Wrote {result.output}.")]


def tidy(result: GraphResult) -> dict[str, Table]:
    edges = [[edge.source, edge.target, edge.label, edge.value] for edge in result.edges]
    states = [[s.name, s.intransitive, s.probability, s.stay] for s in result.states]
    return {
        "edges": Table("Edges", ["source", "target", "label", "value"], edges),
        "states": Table("States", ["state", "intransitive", "probability", "stay"], states),
    }
