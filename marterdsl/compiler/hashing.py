"""A fingerprint of what a model says, whatever its layout, titles or file name."""

from hashlib import sha256

from marterdsl.model.graph import Op
from marterdsl.model.model import ErrorMatrix, Model

_UNORDERED = {Op.SUM, Op.MULTIPLY, Op.MIN, Op.MAX, Op.AND, Op.OR, Op.EQUAL}


def model_hash(model: Model) -> str:
    marks = _node_marks(model)
    parts: list[object] = [
        [(choice.name, choice.first, choice.second) for choice in model.choices],
        [(state.name, state.pattern) for state in model.states],
        sorted(
            (p.name, _round(p.value), _round(p.lower), _round(p.upper), p.by, p.level_values)
            for p in model.parameters
        ),
        sorted((marks[c.node], c.equality) for c in model.constraints),
        sorted((q.name, marks[q.node]) for q in model.quantities if q.kind == "derived"),
        (model.size.replicates, model.size.sessions, model.size.participants),
        model.parent and model.parent.hash,
    ]
    if process := model.process:
        edges = [(edge.source, edge.target, marks[edge.node]) for edge in process.edges]
        parts += [process.kind, process.clock, [marks[node] for node in process.start], edges]
    if errors := model.errors:
        rows = errors.rows
        row_marks = {row: _digest([marks[node] for node in row]) for row in set(rows)}
        parts += [isinstance(errors, ErrorMatrix), [row_marks[row] for row in rows]]
    if model.region:
        parts.append(sorted({(rule.arity, marks[rule.node]) for rule in model.region.rules}))
    return _digest(parts)


def _node_marks(model: Model) -> list[str]:
    marks: list[str] = []
    for op, arguments, payload in model.graph.nodes:
        if op is Op.PARAMETER:
            payload = model.parameters[payload.parameter].name, payload.level
        elif op is Op.CONSTANT:
            payload = _round(float(payload))
        elif op is Op.IN_HULL and model.region:
            payload = sorted(model.region.hulls[payload].patterns or ())
        below = [marks[argument] for argument in arguments]
        marks.append(_digest((op.name, sorted(below) if op in _UNORDERED else below, payload)))
    return marks


def _round(number: float | None) -> str:
    """Short of the last digits, in which machines' logarithms may differ."""
    return "" if number is None else f"{number + 0.0:.14g}"


def _digest(content: object) -> str:
    return sha256(ascii(content).encode()).hexdigest()[:16]
