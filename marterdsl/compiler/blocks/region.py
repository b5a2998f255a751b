"""The binary block: rules on the choice probabilities."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from marterdsl.compiler.constraints.pending import PendingConstraint, links, written
from marterdsl.compiler.expressions.definitions import Definitions
from marterdsl.compiler.expressions.scope import Scope
from marterdsl.compiler.expressions.translate import ungrouped
from marterdsl.compiler.workspace import Workspace
from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.model.components import Rule
from marterdsl.model.graph import Op
from marterdsl.model.patterns import ONE, to_rows

_MOST_CHECKED = 200
"""Tuples for which a rule's plain inequalities are checked for contradictions."""


def read_rules(work: Workspace) -> list[Rule]:
    rules = []
    for entry in work.spec.rules:
        with work.problems.noting():
            names = _variables(work, entry)
            node = Scope(work, variables={name: at for at, name in enumerate(names)}).truth(
                entry.parts[-1]
            )
            if node == work.algebra.zero:
                raise entry.error(f"{entry.brief} can never hold", "remove or correct it")
            if node != work.algebra.one:
                rules.append(Rule(len(names), node, entry.text, entry.span))
    return rules


def _variables(work: Workspace, entry: Tree) -> list[str]:
    listed = entry.find("variables")
    if listed is None:
        return []
    names, count = [name.word for name in listed.parts], len(work.sets.stimuli)
    if len(set(names)) < len(names):
        raise listed.error("a variable is named twice", "each stands for a different stimulus")
    if not count:
        raise listed.error(
            "for ranges over stimuli, and these choices have none",
            'write them as A vs B, or give --choices "A vs B, B vs C, C vs A"',
        )
    if math.perm(count, len(names)) > limits.TUPLES:
        message = f"with {count} stimuli this covers more than {limits.TUPLES:,} tuples"
        raise listed.error(message, "use fewer variables, or --each triple")
    if len(names) > count:
        message = f"this rule is about {len(names)} stimuli, so it says nothing of {count}"
        work.problems.warn(listed.span, message, "use a design with more stimuli")
    return names


class _Absent(Exception):
    """A tuple holds a pair that the design lacks, so the rule says nothing of it."""


class _Concrete(Scope):
    """Variables stand for given stimuli, and each pair for its choice."""

    def pair(self, tree: Tree, first: int | str, second: int | str) -> int:
        choice = self.work.sets.pairs.get(frozenset(map(str, (first, second))))
        if choice is None:
            raise _Absent
        node = self.algebra.add(Op.CHOICE, payload=choice)
        return node if self.work.choices[choice].first == first else self.algebra.rest(node)


def plain_demands(work: Workspace, constraints: Sequence[Tree]) -> list[PendingConstraint]:
    """The equalities and inequalities that the region plainly holds, to count its dimensions."""
    shared = work.definitions
    work.definitions = Definitions(work.spec.derived, lambda: _Concrete(work))
    entries = [(list[str](), tree) for tree in constraints]
    entries += [
        ([n.word for v in rule.every("variables") for n in v.parts], rule.parts[-1])
        for rule in work.spec.rules
    ]
    demands = [demand for names, tree in entries for demand in _expand(work, names, tree)]
    work.definitions = shared
    return list({(demand.node, demand.equality): demand for demand in demands}.values())


def _expand(work: Workspace, names: list[str], tree: Tree) -> Iterator[PendingConstraint]:
    few = math.perm(len(work.sets.stimuli), len(names)) <= _MOST_CHECKED
    for left, mark, right in links(tree):
        if not mark:
            yield from _flat_directions(work, ungrouped(left))
        elif mark[0] == "=" or (few and mark != "!="):
            for stimuli in permutations(work.sets.stimuli, len(names)):
                scope = _Concrete(work, variables=dict(zip(names, stimuli, strict=True)))
                try:
                    yield written(left, mark[0] + "=", right, scope)
                except _Absent:
                    continue


def _flat_directions(work: Workspace, tree: Tree) -> Iterator[PendingConstraint]:
    """The equalities that all corners of a hull share."""
    if tree.kind != "membership" or "not" in tree.marks:
        return
    algebra = work.algebra
    hull = algebra.nodes[Scope(work).lower(tree)].payload
    if hull.patterns is None:
        return
    corners = (to_rows(hull.patterns, len(work.choices)) == ONE).astype(float)
    spread = corners - corners[0]
    sizes, directions = np.linalg.eigh(spread.T @ spread)
    for direction in directions.T[sizes < 1e-9 * max(sizes[-1], 1)]:
        work.problems.spend(len(direction), tree)
        terms = [
            algebra.apply(
                Op.MULTIPLY, algebra.constant(weight), algebra.add(Op.CHOICE, payload=choice)
            )
            for choice, weight in enumerate(direction.tolist())
            if abs(weight) > 1e-13
        ]
        offset = algebra.constant(-float(direction @ corners[0]))
        yield PendingConstraint(algebra.total([*terms, offset]), True, tree.text, tree.span)
