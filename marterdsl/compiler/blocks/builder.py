"""Collecting what one block adds to a model: free parameters and implied constraints."""

from dataclasses import replace
from fractions import Fraction

from marterdsl.compiler.blocks.scope import Scope
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.pending import PendingConstraint, Subject
from marterdsl.model.graph import Op, Reference
from marterdsl.model.model import Parameter
from marterdsl.support.diagnostics import Span


class BlockBuilder(Scope):
    """Belongs to one pass, which returns `extended()` with its own result added."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._parameters = list(context.parameters)
        self._implied = {(c.node, c.equality): c for c in context.implied}

    def free(self, name: str, upper: float, span: Span | None) -> int:
        """The node of a new parameter in 0..upper."""
        reference = Reference(len(self._parameters))
        self._parameters.append(Parameter(name, None, 0.0, upper, declared=False, span=span))
        return self.algebra.add(Op.PARAMETER, payload=reference, span=span)

    def require(self, subject: Subject, operator: str, bound: float, text: str) -> None:
        """Add the constraint that `subject` is =, <= or >= the bound."""
        sides = [subject.node, self.algebra.constant(Fraction(bound))]
        node = self.algebra.apply(Op.SUBTRACT, *(sides[::-1] if operator == "<=" else sides))
        if node != self.algebra.faulty:
            constraint = PendingConstraint(node, operator == "=", text, subject.span, subject)
            self._implied.setdefault((node, constraint.equality), constraint)

    def extended(self) -> Context:
        implied = tuple(self._implied.values())
        return replace(self.context, parameters=tuple(self._parameters), implied=implied)
