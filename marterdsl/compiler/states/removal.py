"""Finding the states that constraints rule out, before the model is built on the rest."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from marterdsl.compiler.expressions.pending import lower_constraint
from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.states.selection import States
from marterdsl.language.syntax import ast
from marterdsl.model.algebra import Algebra
from marterdsl.model.graph import Op
from marterdsl.model.linear import Number
from marterdsl.support.diagnostics import SpecError


class _StateProbabilities(Expressions):
    """Lowers each state's probability to a variable. Any other unknown gives the faulty node."""

    def __init__(self, states: States, numbers: Expressions) -> None:
        super().__init__(Algebra(numbers.problems.spend), numbers.problems, numbers.symbols)
        self._states = states

    def _lower(self, tree: ast.Expression) -> int:
        # A later pass lowers the constraint again, and reports its mistakes.
        with suppress(SpecError, ArithmeticError):
            return super()._lower(tree)
        return self.algebra.faulty

    def term(self, tree: ast.Expression) -> int:
        match tree:
            case ast.Index(name=ast.Name(word="prob")) if all(s.is_plain for s in tree.selectors):
                states = self._states.united(tree.selectors).tolist()
                self.problems.spend(3 * len(states), tree)
                return self.algebra.total([self.algebra.add(Op.CHOICE, payload=s) for s in states])
        return super().term(tree)


def remove_states(
    states: States, constraints: Sequence[ast.Expression], numbers: Expressions
) -> tuple[States, list[ast.Expression]]:
    """The states with those marked that must go, and the constraints that then always hold.

    As probabilities sum to 1, a linear constraint is a weighted sum of them that must be 0, or at
    least 0. If no weight could offset the others, each state that has one must go.
    """
    scope, kept, problems = _StateProbabilities(states, numbers), states.kept, numbers.problems
    algebra, pending, met = scope.algebra, {}, []
    for tree in constraints if len(states) else ():
        with suppress(SpecError, ArithmeticError):
            constraint = lower_constraint(tree, scope)
            if constraint.node != algebra.faulty and (form := algebra.linear(constraint.node)):
                signs = np.full(len(kept), _sign(form.offset), np.int8)
                for leaf, weight in form.coefficients.items():
                    signs[algebra.nodes[leaf].payload] = _sign(weight + form.offset)
                pending[tree] = constraint.equality, signs
    while pending:
        before = len(pending)
        for tree, (equality, signs) in list(pending.items()):
            problems.spend(2 + len(kept) // 1000, tree)
            if (signs[kept] > 0).any() and ((signs[kept] < 0).any() or not equality):
                continue
            del pending[tree]
            met.append(tree)
            if (signs[kept] == 0).any():
                kept = kept & (signs == 0)
            elif states.complete:
                hint = "no state is left that could satisfy it"
                problems.report(tree.error(f"{tree.text} cannot hold", hint))
        if len(pending) == before:
            break
    return replace(states, kept=kept), met


def _sign(number: Number) -> int:
    return (number > 0) - (number < 0)
