"""Constraints, written or implied, before they are reduced to bounds or handed to the model."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.language.syntax import ast
from marterdsl.model.graph import Op
from marterdsl.support.diagnostics import Span, SpecError


class Subject(NamedTuple):
    """The number that an implied constraint keeps in range."""

    node: int
    name: str
    """With its verb: "the exits of 221 sum to"."""
    hint: str
    span: Span | None
    routine: bool = False
    """True for the many constraints of a free matrix, which are known to be feasible."""


class PendingConstraint(NamedTuple):
    """`node = 0` or `node >= 0`."""

    node: int
    equality: bool
    text: str
    span: Span | None
    subject: Subject | None = None
    """None for one that was written."""

    @property
    def routine(self) -> bool:
        return self.subject is not None and self.subject.routine

    def broken(self, value: float | None = None, given: str = "") -> SpecError:
        """`value` is the subject's if it is known, and `given` the values that lead to it."""
        if self.subject is None:
            hint = "it contradicts the model, a range or another constraint"
            return SpecError(f"{self.text} cannot hold", self.span, hint)
        shown = f"{value:.6g}" if value is not None else "a value that is never allowed"
        message = f"{self.subject.name} {shown}" + (given and f" ({given})")
        return SpecError(message, self.span, self.subject.hint)


def conjuncts(tree: ast.Expression) -> Iterator[ast.Expression]:
    """The parts of a condition that must all hold. `a <= b <= c` gives two comparisons."""
    match tree := ast.ungrouped(tree):
        case ast.Conjunction():
            for part in tree.parts:
                yield from conjuncts(part)
        case ast.Comparison():
            for operator, (left, right) in zip(tree.operators, pairwise(tree.parts), strict=True):
                yield ast.Comparison(tree.source, left.start, right.end, (left, right), (operator,))
        case _:
            yield tree


def lower_constraint(tree: ast.Expression, scope: Expressions) -> PendingConstraint:
    """`tree` is one conjunct."""
    if not isinstance(tree, ast.Comparison):
        scope.lower(tree)
        hint = "compare two expressions with =, <= or >="
        raise tree.error("a constraint is an equality or an inequality", hint)
    (operator,) = tree.operators
    if operator in ("<", ">", "!="):
        hint = "an estimate may lie on its bound, so write <= or >="
        raise tree.error(f"a constraint cannot use {operator}", hint)
    sides = [scope.lower(side) for side in tree.parts]
    ordered = sides[::-1] if operator == "<=" else sides
    node = scope.algebra.apply(Op.SUBTRACT, *ordered, span=tree.span)
    return PendingConstraint(node, operator[0] == "=", tree.text, tree.span)
