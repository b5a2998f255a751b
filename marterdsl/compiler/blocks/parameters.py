"""The parameters block."""

from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.symbols import INDEXED
from marterdsl.language.syntax import ast
from marterdsl.model.model import Parameter


def declare_parameters(spec: Spec, numbers: Expressions) -> tuple[Parameter, ...]:
    """The declared parameters, less those whose declarations have a mistake."""
    declared = []
    for entry in spec.parameters.values():
        with numbers.problems.noting():
            declared.append(_declare(entry, numbers))
    return tuple(declared)


def _declare(entry: ast.Parameter, numbers: Expressions) -> Parameter:
    name, by = entry.name, tuple(column.word for column in entry.columns)
    if by and name.word in INDEXED:
        raise name.error(f"{name.word}[...] is built in", "give this parameter another name")
    if len({column.lower() for column in by}) < len(by):
        raise entry.columns[-1].error("a column is named twice", "remove one")
    lower, upper = map(float, numbers.bounds(entry.range)) if entry.range else (0.0, 1.0)
    value = float(numbers.number(entry.value)) if entry.value else None
    if entry.value and value is not None and not lower <= value <= upper:
        message = f"{name.word} = {value:g} lies outside its range, {lower:g}..{upper:g}"
        hint = f"give it a range: {entry.brief} in -inf..inf"
        raise entry.value.error(message, "change the value or the range" if entry.range else hint)
    value = lower if lower == upper else value
    return Parameter(name.word, value, lower, upper, by, span=name.span)
