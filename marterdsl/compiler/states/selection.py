"""A model's states, and the selecting of them by sets."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import follow_on
from marterdsl.compiler.states.implicit import ambiguous_variable, mentioned, states_block
from marterdsl.compiler.states.sets import Sets, verify_count
from marterdsl.compiler.symbols import Kind
from marterdsl.language.syntax import ast
from marterdsl.model.patterns import Rows, to_rows
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.wording import listed


@dataclass(frozen=True)
class States:
    """All that the spec lists, those that a constraint removes included."""

    sets: Sets
    names: list[str]
    patterns: list[str]
    kept: Bools
    complete: bool
    """False after a mistake in the list, when a state that seems missing may not be."""
    final: bool
    """False also if a constraint that could not be read might have removed some."""

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def rows(self) -> Rows:
        return to_rows(self.patterns, self.sets.width)

    @cached_property
    def named(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names) if name != self.patterns[at]}

    @cached_property
    def with_pattern(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, pattern in enumerate(self.patterns):
            found.setdefault(pattern, []).append(at)
        return found

    @cached_property
    def intransitive(self) -> Bools:
        return self.sets.cycles.within(self.rows)

    def label(self, state: int) -> str:
        """The set that selects this state alone."""
        name = self.names[state]
        sharing = [self.names[other] for other in self.with_pattern.get(name, ()) if other != state]
        return " and not ".join([name, *sharing])

    def matching(self, tree: ast.PatternSet) -> Ints:
        """The states in a set, which may be none."""
        if isinstance(tree, ast.Number) and ast.is_one_pattern(tree):
            return np.array(self.with_pattern.get(self.sets.template(tree), []), int)
        return np.flatnonzero(self.sets.holds(tree, self.rows, self.named))

    def united(self, selectors: Sequence[ast.Selector]) -> Ints:
        """The states that prob[S, T] speaks of."""
        return np.unique(np.concatenate([self.matching(s.subject) for s in selectors]))

    def select(self, tree: ast.PatternSet) -> Ints:
        """The states in a set that is meant to name some."""
        found = self.matching(tree)
        if len(found):
            return found
        if not self.complete:
            raise follow_on()
        verb = "is not one of" if ast.is_one_pattern(tree) else "holds none of"
        hint = f"add it to the states block, or use one of {listed(self.names)}"
        raise tree.error(f"{tree.brief} {verb} the model's states", hint)

    def one(self, tree: ast.PatternSet) -> int:
        found = self.select(tree)
        if len(found) > 1:
            hint = f"name one of {listed(self.label(state) for state in found[:20])}"
            raise tree.error(f"{tree.brief} selects {len(found)} states, where one is needed", hint)
        return int(found[0])


def list_states(spec: Spec, sets: Sets) -> States:
    """From the states block, or else those that the process names, or else every pattern."""
    block, problems = spec.block(ast.States), sets.problems
    if spec.is_binary or spec.lost(ast.States) or (not block and spec.lost(ast.Process)):
        return States(sets, [], [], np.ones(0, bool), False, False)
    if variable := ambiguous_variable(spec, sets.symbols):
        message = "this rule could cover every pattern, or only the states that the edges name"
        named = textwrap.shorten(states_block(spec, sets.symbols), 200, placeholder=" ... }")
        hint = f"add states {{ all }} for every pattern, or {named}, which marterdsl fmt writes"
        problems.report(variable.error(message, hint))
        return States(sets, [], [], np.ones(0, bool), False, False)
    before = problems.errors
    entries = block.parts if block else mentioned(spec, sets.symbols) or [_everything(spec)]
    patterns: dict[str, str] = {}
    for entry in entries:
        with problems.noting():
            if isinstance(entry, ast.NamedState):
                if sets.symbols.kind(entry.name) is Kind.UNRESOLVED:
                    raise follow_on()
                patterns[entry.name.word] = "1" * sets.width  # In case its pattern has a mistake.
                patterns[entry.name.word] = _one_pattern(entry.pattern, sets)
                continue
            found = sets.patterns(entry)
            verify_count(len(patterns) + sum(p not in patterns for p in found), sets.width, entry)
            patterns.update(zip(found, found, strict=True))
            if not found and block and len(entries) > 1:
                problems.warn(entry.span, f"{entry.brief} holds no pattern", "remove it")
    if not patterns and problems.errors == before:
        place = block or entries[0]
        problems.report(place.error("this model has no states", "list some patterns, or write all"))
    complete, kept = problems.errors == before, np.ones(len(patterns), bool)
    final = complete and not spec.lost_constraints
    return States(sets, list(patterns), list(patterns.values()), kept, complete, final)


def _one_pattern(tree: ast.PatternSet, sets: Sets) -> str:
    found = sets.patterns(tree)
    if len(found) != 1:
        message = f"a state has one pattern, but {tree.brief} holds {len(found)}"
        raise tree.error(message, f"write one{' of ' + listed(found) if found else ''}")
    return found[0]


def _everything(spec: Spec) -> ast.Name:
    """`all`, placed at what brings the choices, in case they are too many."""
    place = spec.block(ast.Design) or spec.statements[0]
    return ast.Name(place.source, place.start, place.end, "all")
