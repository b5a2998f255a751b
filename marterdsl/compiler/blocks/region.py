"""The binary block: rules on the choice probabilities."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import numpy as np

from marterdsl.compiler.blocks.scope import Scope
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.pending import PendingConstraint, conjuncts, lower_constraint
from marterdsl.language.syntax import ast
from marterdsl.model import limits
from marterdsl.model.algebra import Algebra
from marterdsl.model.components import Rule
from marterdsl.model.graph import Op
from marterdsl.model.patterns import ONE, to_rows

_MOST_CHECKED = 200
"""Tuples for which a rule's plain inequalities are checked for contradictions."""


def compile_rules(
    context: Context, constraints: Sequence[PendingConstraint]
) -> tuple[list[Rule], list[PendingConstraint]]:
    """The rules, with the constraints on choice probabilities among them, and the other ones."""
    algebra, rules, others = context.algebra, [], []
    for entry in context.spec.rules:
        with context.problems.noting():
            if entry.variables:
                _verify_variables(context, entry.variables)
            names = _variables(entry)
            node = Scope(context, variables=names).truth(entry.condition)
            if node == algebra.zero:
                raise entry.error(f"{entry.brief} can never hold", "remove or correct it")
            if node != algebra.one:
                rules.append(Rule(len(names), node, entry.text, entry.span))
    for constraint in constraints:
        if algebra.uses([constraint.node], Op.PAIR, Op.CHOICE, Op.IN_HULL):
            rules.append(_as_rule(algebra, constraint))
        else:
            others.append(constraint)
    return rules, others


def _as_rule(algebra: Algebra, constraint: PendingConstraint) -> Rule:
    op, sides, _ = algebra.nodes[constraint.node]
    larger, smaller = sides if op is Op.SUBTRACT else (constraint.node, algebra.zero)
    truth = (Op.EQUAL, larger, smaller) if constraint.equality else (Op.AT_MOST, smaller, larger)
    return Rule(0, algebra.apply(*truth, span=constraint.span), constraint.text, constraint.span)


def _variables(rule: ast.Rule) -> list[str]:
    return [name.word for name in rule.variables.parts] if rule.variables else []


def _verify_variables(context: Context, tree: ast.Variables) -> None:
    arity, count = len(tree.parts), len(context.sets.stimuli)
    if len({name.word for name in tree.parts}) < arity:
        raise tree.error("a variable is named twice", "each stands for a different stimulus")
    if not count:
        hint = 'write them as A vs B, or give --choices "A vs B, B vs C, C vs A"'
        raise tree.error("for ranges over stimuli, and these choices have none", hint)
    if math.perm(count, arity) > limits.TUPLES:
        message = f"with {count} stimuli this covers more than {limits.TUPLES:,} tuples"
        raise tree.error(message, "use fewer variables, or --each triple")
    if arity > count:
        message = f"this rule is about {arity} stimuli, so it says nothing of {count}"
        context.problems.warn(tree.span, message, "use a design with more stimuli")


class _Absent(Exception):
    """A tuple holds a pair that the design lacks, so the rule says nothing of it."""


class _Instance(Scope):
    """Lowers a rule for one tuple of stimuli, with each pair as the probability of its choice."""

    stimuli: Sequence[str] = ()

    def pair(self, tree: ast.Call, first: int | str, second: int | str) -> int:
        names = [side if isinstance(side, str) else self.stimuli[side] for side in (first, second)]
        choice = self.sets.pairs.get(frozenset(names))
        if choice is None:
            raise _Absent
        node = self.algebra.add(Op.CHOICE, payload=choice)
        return node if self.sets.choices[choice].first == names[0] else self.algebra.rest(node)


def unconditional_constraints(context: Context) -> list[PendingConstraint]:
    """The equalities and inequalities that hold all over the region, to count its dimensions."""
    scope, spec = _Instance(replace(context, derived={})), context.spec
    found = [c for tree in spec.constraints for c in _instances(scope, [], tree)]
    found += [c for rule in spec.rules for c in _instances(scope, _variables(rule), rule.condition)]
    return list({(c.node, c.equality): c for c in found}.values())


def _instances(
    scope: _Instance, variables: list[str], condition: ast.Expression
) -> Iterator[PendingConstraint]:
    scope.variables, stimuli = variables, scope.sets.stimuli
    few = math.perm(len(stimuli), len(variables)) <= _MOST_CHECKED
    for tree in conjuncts(condition):
        match tree:
            case ast.Membership() if not isinstance(tree, ast.NonMembership):
                yield from _affine_hull(scope, tree)
            case ast.Comparison(operators=[sign]) if sign[0] == "=" or (few and sign != "!="):
                for scope.stimuli in permutations(stimuli, len(variables)):
                    with suppress(_Absent):
                        yield lower_constraint(replace(tree, operators=(sign[0] + "=",)), scope)


def _affine_hull(scope: Scope, tree: ast.Membership) -> Iterator[PendingConstraint]:
    """The equalities that all corners of a hull share: the null space of their differences."""
    algebra, patterns = scope.algebra, scope.hull(tree).patterns
    if patterns is None:
        return
    corners = (to_rows(patterns, scope.sets.width) == ONE).astype(float)
    spread = corners - corners[0]
    sizes, directions = np.linalg.eigh(spread.T @ spread)
    for direction in directions.T[sizes < 1e-9 * max(sizes[-1], 1)]:
        scope.problems.spend(len(direction), tree)
        terms = [
            algebra.apply(Op.MULTIPLY, algebra.constant(weight), algebra.add(Op.CHOICE, payload=at))
            for at, weight in enumerate(direction.tolist())
            if abs(weight) > 1e-13
        ]
        offset = algebra.constant(-float(direction @ corners[0]))
        yield PendingConstraint(algebra.total([*terms, offset]), True, tree.text, tree.span)
