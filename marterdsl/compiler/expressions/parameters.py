"""The parameter table: those declared, and those that `free` makes."""

from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.loading.spec import Spec
from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.model.algebra import Algebra
from marterdsl.model.graph import Op, Reference
from marterdsl.model.model import Parameter
from marterdsl.support.diagnostics import Span

INDEXED = ("prob", "error", "move", "stay", "start", "response")
RESERVED = ("free", "rest", "inf")


class ParameterTable:
    def __init__(self, spec: Spec, numbers: Expressions, algebra: Algebra) -> None:
        self._algebra = algebra
        self.table: list[Parameter] = []
        self.position: dict[str, int] = {}
        self.faulty: set[str] = set()
        problems = numbers.problems
        for name, entry in [*spec.parameters.items(), *spec.derived.items()]:
            if name in RESERVED:
                problems.report(entry.parts[0].error(f"{name} is built in", "choose another name"))
            elif entry.kind == "definition" and name in spec.parameters:
                message = f"{name} is both a parameter and a derived name"
                problems.report(
                    entry.parts[0].error(message, f"to tie it, write {name} = ... in constraints")
                )
        for entry in list(spec.derived.values())[limits.DEFINITIONS :][:1]:
            message = f"a spec may have at most {limits.DEFINITIONS:,} derived names"
            problems.report(entry.error(message, "keep those that are used or reported"))
        for name, entry in spec.parameters.items():
            self.faulty.add(name)
            with problems.noting():
                self._add(_declare(entry, numbers))
                self.faulty.remove(name)

    def _add(self, parameter: Parameter) -> int:
        self.position[parameter.name] = len(self.table)
        self.table.append(parameter)
        return len(self.table) - 1

    def node(self, name: Tree, level: tuple[str, ...] | None = None) -> int:
        reference = Reference(self.position[name.word], level)
        return self._algebra.add(Op.PARAMETER, payload=reference, span=name.span)

    def free(self, name: str, upper: float, span: Span | None) -> int:
        position = self._add(Parameter(name, None, 0.0, upper, declared=False, span=span))
        return self._algebra.add(Op.PARAMETER, payload=Reference(position), span=span)


def _declare(entry: Tree, numbers: Expressions) -> Parameter:
    name, given, limit = entry.parts[0], entry.find("value"), entry.find("range")
    columns = [column for found in entry.every("columns") for column in found.parts]
    by = tuple(column.word for column in columns)
    if by and name.word in INDEXED:
        raise name.error(f"{name.word}[...] is built in", "give this parameter another name")
    if len({column.lower() for column in by}) < len(by):
        raise columns[-1].error("a column is named twice", "remove one")
    lower, upper = map(float, numbers.bounds(limit)) if limit else (0.0, 1.0)
    value = float(numbers.number(given.parts[0])) if given else None
    if given and value is not None and not lower <= value <= upper:
        message = f"{name.word} = {value:g} lies outside its range, {lower:g}..{upper:g}"
        hint = (
            "change the value or the range"
            if limit
            else f"give it a range: {entry.brief} in -inf..inf"
        )
        raise given.parts[0].error(message, hint)
    return Parameter(
        name.word, lower if lower == upper else value, lower, upper, by, span=name.span
    )
