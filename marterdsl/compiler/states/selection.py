"""A model's states, and the selecting of them by sets."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import Problems, follow_on, twice
from marterdsl.compiler.states.sets import BUILT_IN, Sets, verify_count
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.patterns import to_rows
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.wording import listed


class States:
    """All that the spec lists, those that a constraint removes included."""

    def __init__(self, sets: Sets, patterns: dict[str, str], complete: bool) -> None:
        self._sets = sets
        self.complete = complete
        """False after a mistake in the list, when a state that seems missing may not be."""
        self.names, self.patterns = list(patterns), list(patterns.values())
        self.rows = to_rows(self.patterns, sets.width)
        self.named = {name: at for at, name in enumerate(patterns) if name != patterns[name]}
        self.kept: Bools = np.ones(len(patterns), bool)
        self.with_pattern: dict[str, list[int]] = {}
        for at, pattern in enumerate(self.patterns):
            self.with_pattern.setdefault(pattern, []).append(at)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def intransitive(self) -> Bools:
        return self._sets.cycles.within(self.rows)

    def label(self, state: int) -> str:
        """The set that selects this state alone."""
        name = self.names[state]
        sharing = [self.names[other] for other in self.with_pattern.get(name, ()) if other != state]
        return " and not ".join([name, *sharing])

    def matching(self, tree: Tree) -> Ints:
        """The states in a set, which may be none."""
        if tree.is_one_pattern:
            return np.array(self.with_pattern.get(self._sets.template(tree), []), int)
        return np.flatnonzero(self._sets.holds(tree, self.rows, self.named))

    def select(self, tree: Tree) -> Ints:
        """The states in a set that is meant to name some."""
        found = self.matching(tree)
        if len(found):
            return found
        if not self.complete:
            raise follow_on()
        verb = "is not one of" if tree.is_one_pattern else "holds none of"
        hint = f"add it to the states block, or use one of {listed(self.names)}"
        raise tree.error(f"{tree.brief} {verb} the model's states", hint)

    def one(self, tree: Tree) -> int:
        found = self.select(tree)
        if len(found) > 1:
            hint = f"name one of {listed(self.label(state) for state in found[:20])}"
            raise tree.error(f"{tree.brief} selects {len(found)} states, where one is needed", hint)
        return int(found[0])


def read_states(spec: Spec, sets: Sets, problems: Problems) -> States:
    block, before = spec.blocks.get("states"), problems.errors
    entries = block.parts if block else list(_mentioned(spec, problems)) or [_everything(spec)]
    patterns: dict[str, str] = {}
    places: dict[str, Tree] = {}
    for entry in entries:
        with problems.noting():
            if entry.kind == "named_state":
                _add_named(entry, sets, patterns, places)
            else:
                found = sets.patterns(entry)
                verify_count(
                    len(patterns) + sum(p not in patterns for p in found), sets.width, entry
                )
                patterns.update(zip(found, found, strict=True))
                if not found and block and len(entries) > 1:
                    problems.warn(entry.span, f"{entry.brief} holds no pattern", "remove it")
    if not patterns and problems.errors == before:
        place = block or entries[0]
        problems.report(place.error("this model has no states", "list some patterns, or write all"))
    return States(sets, patterns, problems.errors == before)


def _add_named(entry: Tree, sets: Sets, patterns: dict[str, str], places: dict[str, Tree]) -> None:
    name, written = entry.parts
    if name.word in BUILT_IN:
        raise name.error(f"{name.word} is built in", "give the state another name")
    if places.setdefault(name.word, name) is not name:
        raise twice(name, f"the state {name.word}", places[name.word])
    patterns[name.word] = "1" * sets.width  # So that a mistake in its pattern is told only once.
    found = sets.patterns(written)
    if len(found) != 1:
        message = f"a state has one pattern, but {written.brief} holds {len(found)}"
        raise written.error(message, f"write one{' of ' + listed(found) if found else ''}")
    patterns[name.word] = found[0]


def _mentioned(spec: Spec, problems: Problems) -> Iterator[Tree]:
    """The sets that the mixture or the edges name."""
    process = spec.blocks.get("process")
    if process is None:
        return
    yield from (weight.parts[0] for weight in process.every("weight"))
    ends = [(edge, end) for edge in process.every("edge") for end in edge.parts[0].parts]
    variables = dict.fromkeys(end for edge, end in ends if is_variable(end, edge, ()))
    if 0 < len(variables) < len(ends):
        message = "with no states block, this rule covers only the states that other entries name"
        problems.warn(
            next(iter(variables)).span, message, "add states { all } to cover every pattern"
        )
    yield from (end for _, end in ends if end not in variables)


def _everything(spec: Spec) -> Tree:
    """`all`, placed at what brings the choices, in case they are too many."""
    place = spec.blocks.get("design") or spec.statements[0]
    return Tree("name", place.place, word="all")


def is_variable(end: Tree, edge: Tree, named: Collection[str]) -> bool:
    """Whether an end of an edge ranges over states. A misspelt state must not pass as one."""
    if end.kind != "name" or end.word in named or end.word in BUILT_IN:
        return False
    if end.word in ("s", "t") or len(edge.parts[0].parts) > 2:
        return end.word in ("s", "t")
    if len(end.word) == 1 and edge.find("condition"):
        return True
    return any(
        tree.kind in ("call", "membership", "comparison")
        and any(p.is_name(end.word) for p in tree.parts)
        for part in edge.parts[1:]
        for tree in part.walk()
    )
