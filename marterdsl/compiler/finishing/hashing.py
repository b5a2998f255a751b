"""A structural (Merkle) hash of a model, which layout, titles and file names do not change."""

from dataclasses import replace
from hashlib import sha256

from marterdsl.model.components import Component, ErrorMatrix, LatentStates, Region
from marterdsl.model.graph import Op
from marterdsl.model.model import Model

_UNORDERED = {Op.SUM, Op.MULTIPLY, Op.MIN, Op.MAX, Op.AND, Op.OR, Op.EQUAL}


def model_hash(model: Model) -> str:
    """Stored results name their model by this hash, so its parts and their order are fixed."""
    derived = tuple(quantity for quantity in model.quantities if quantity.kind == "derived")
    marked = replace(model, quantities=derived).map_nodes(_node_marks(model).__getitem__)
    parts: list[object] = [
        [(choice.name, choice.first, choice.second) for choice in model.choices],
        [(s.name, s.pattern) for c in model.components_of(LatentStates) for s in c.states],
        sorted(
            (p.name, _round(p.value), _round(p.lower), _round(p.upper), p.by, p.level_values)
            for p in model.parameters
        ),
        sorted((c.node, c.equality) for c in marked.constraints),
        sorted((q.name, q.node) for q in marked.quantities),
        (model.size.replicates, model.size.sessions, model.size.participants),
        model.parent and model.parent.hash,
    ]
    return _digest(parts + [part for c in marked.components for part in _component_parts(c)])


def _component_parts(marked: Component) -> list[object]:
    if isinstance(marked, Region):
        return [sorted({(rule.arity, rule.node) for rule in marked.rules})]
    process, errors = marked.process, marked.errors
    row_marks = {row: _digest(list(row)) for row in set(errors.rows)}
    return [
        process.kind,
        process.clock,
        list(process.start),
        [(edge.source, edge.target, edge.node) for edge in process.edges],
        isinstance(errors, ErrorMatrix),
        [row_marks[row] for row in errors.rows],
    ]


def _node_marks(model: Model) -> list[str]:
    marks: list[str] = []
    for op, arguments, payload in model.graph.nodes:
        if op is Op.PARAMETER:
            payload = model.parameters[payload.parameter].name, payload.level
        elif op is Op.CONSTANT:
            payload = _round(float(payload))
        elif op is Op.IN_HULL:
            payload = sorted(payload.patterns or ())
        below = [marks[argument] for argument in arguments]
        marks.append(_digest((op.name, sorted(below) if op in _UNORDERED else below, payload)))
    return marks


def _round(number: float | None) -> str:
    """Fourteen digits, because the last ones of a logarithm differ between machines."""
    return "" if number is None else f"{number + 0.0:.14g}"


def _digest(content: object) -> str:
    return sha256(ascii(content).encode()).hexdigest()[:16]
