"""Sets of patterns: testing patterns against one, and listing one."""

from collections.abc import Mapping, Sequence

import numpy as np

from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import follow_on, unknown
from marterdsl.compiler.states.cycles import Cycles
from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.model.choice import Choice, stimuli_of
from marterdsl.model.model import TheoryMap
from marterdsl.model.patterns import EITHER, Rows, to_keys, to_rows
from marterdsl.model.scale import FORCED_CHOICE
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.wording import listed

BUILT_IN = ("all", "transitive", "intransitive")
_UNIONS = ("union", "united", "hull")


class Sets:
    def __init__(self, spec: Spec, choices: Sequence[Choice], numbers: Expressions) -> None:
        self._spec, self._choices, self._numbers = spec, choices, numbers
        self._problems = numbers.problems
        self._first_digits: Tree | None = None
        self.scale = FORCED_CHOICE
        self.width = len(choices)
        self.cycles = Cycles(choices)
        self.stimuli = stimuli_of(choices)
        self.pairs = {frozenset((c.first, c.second)): at for at, c in enumerate(choices)}
        self.predictions: dict[str, TheoryMap | None] = {}
        """By the text of each use of a theory; None where it had a mistake."""

    def holds(self, tree: Tree, rows: Rows, named: Mapping[str, int]) -> Bools:
        """Which rows are in the set. `named` gives the row of each named state."""
        return self._test(tree, rows, named)[0]

    def patterns(self, tree: Tree) -> list[str]:
        """The set's members, grown a choice at a time, dropping each hopeless beginning."""
        if tree.is_one_pattern:
            return [self.template(tree)]
        rows: Rows = np.zeros((1, 0), np.uint8)
        digits = to_rows(self.scale.digits, 1).ravel()
        for _ in range(self.width):
            rows = np.column_stack([rows.repeat(len(digits), axis=0), np.tile(digits, len(rows))])
            rows = rows[self._test(tree, rows, {})[1]]
            verify_count(len(rows), self.width, tree)
        self._problems.spend(len(rows) // 2, tree)
        return [key.decode() for key in to_keys(rows[self._order(tree, rows)]).tolist()]

    def template(self, tree: Tree) -> str:
        """A pattern, or what a ranking settles, with ? for either digit."""
        if tree.kind == "ranking":
            return self._ranking(tree)
        if not set(tree.word) <= {*self.scale.digits, "?"}:
            hint = "write one digit for each choice: 1 if its first stimulus is preferred, else 2"
            raise tree.error(f"{tree.brief} is not a pattern", hint)
        if self._spec.choices is None:
            self._first_digits = self._first_digits or tree
            tree = self._first_digits  # One message stands for all the patterns in a spec.
            message = (
                "a spec with no choices cannot write patterns, as the data would set their meaning"
            )
            raise tree.error(
                message, "list the choices in a design block, or write a ranking: A > B > C"
            )
        if len(tree.word) != self.width:
            message = (
                f"{tree.brief} has {len(tree.word)} digits, but the design has {self.width} choices"
            )
            raise tree.error(
                message, f"write one digit for each of {listed(c.name for c in self._choices)}"
            )
        return tree.word

    def _ranking(self, tree: Tree) -> str:
        known = self.stimuli
        for name in tree.parts:
            if name.word not in known:
                raise unknown(
                    name,
                    "a stimulus of the choices",
                    known,
                    None if known else "write choices A vs B",
                )
        rank: dict[str | None, int] = {name.word: at for at, name in enumerate(tree.parts)}
        if len(rank) < len(tree.parts):
            raise tree.error("this ranking names a stimulus twice", "write a cycle as its pattern")
        return "".join(
            "12"[rank[c.first] > rank[c.second]] if c.first in rank and c.second in rank else "?"
            for c in self._choices
        )

    def _predicted(self, tree: Tree) -> Rows:
        from marterdsl.compiler.theories.predictions import predict

        text = tree.text
        if text not in self.predictions:
            self.predictions[text] = None
            with self._problems.noting(tree):
                self.predictions[text] = predict(tree, self._spec, self._choices, self._numbers)
        if (found := self.predictions[text]) is None:
            raise follow_on()
        return to_rows(list(dict.fromkeys(s.pattern for s in found.stretches)), self.width)

    def _test(self, tree: Tree, rows: Rows, named: Mapping[str, int]) -> tuple[Bools, Bools]:
        """For each beginning: whether all patterns that it starts are in, and whether any may."""
        self._problems.spend(20 + self.width // 20 + rows.size // 1000, tree)
        length = rows.shape[1]
        if tree.kind in (*_UNIONS, "intersection"):
            combine = np.logical_and if tree.kind == "intersection" else np.logical_or
            surely, maybe = self._test(tree.parts[0], rows, named)
            for part in tree.parts[1:]:
                surely, maybe = map(combine, (surely, maybe), self._test(part, rows, named))
            return surely, maybe
        if tree.kind == "complement":
            surely, maybe = self._test(tree.parts[0], rows, named)
            return ~maybe, ~surely
        if tree.kind in ("number", "ranking"):
            template = to_rows([self.template(tree)], self.width)[0]
            maybe = ((rows == template[:length]) | (template[:length] == EITHER)).all(axis=1)
            return maybe & (template[length:] == EITHER).all(), maybe
        if tree.kind == "prediction":
            maybe = np.isin(to_keys(rows), to_keys(self._predicted(tree)[:, :length]))
            return maybe & (length == self.width), maybe
        return self._test_name(tree, rows, named)

    def _test_name(self, tree: Tree, rows: Rows, named: Mapping[str, int]) -> tuple[Bools, Bools]:
        if tree.word in named:
            chosen = np.arange(len(rows)) == named[tree.word]
            return chosen, chosen
        if tree.word == "all":
            return np.ones(len(rows), bool), np.ones(len(rows), bool)
        if tree.word not in BUILT_IN:
            hint = f"name it in the states block: {tree.brief} = {'1' * self.width}"
            raise unknown(tree, "a state or a set of patterns", [*named, *BUILT_IN], hint)
        if not self.cycles.has_stimuli:
            message = f"{tree.word} has no meaning for choices without stimuli"
            raise tree.error(message, "write the choices as A vs B, here or in --choices")
        self._problems.spend(20 + self.cycles.cost(rows) // 1000, tree)
        cyclic = self.cycles.within(rows)
        may_cycle = cyclic | (self.cycles.possible and rows.shape[1] < self.width)
        return (cyclic, may_cycle) if tree.word == "intransitive" else (~may_cycle, ~cyclic)

    def _order(self, tree: Tree, rows: Rows) -> Ints:
        """What puts ascending members in the order of their first mention."""
        if tree.kind == "prediction":
            place = {key: at for at, key in enumerate(to_keys(self._predicted(tree)).tolist())}
            return np.argsort([place[key] for key in to_keys(rows).tolist()])
        if tree.kind == "intersection":
            return self._order(tree.parts[0], rows)
        left, order = np.arange(len(rows)), []
        for part in tree.parts if tree.kind in _UNIONS else ():
            inside = self.holds(part, rows[left], {})
            if inside.any():
                order.append(left[inside][self._order(part, rows[left[inside]])])
            left = left[~inside]
        return np.concatenate([*order, left])


def verify_count(count: int, width: int, place: Tree) -> None:
    if count > limits.STATES:
        raise place.error(
            f"over {width} choices this makes more than {limits.STATES:,} patterns",
            "list the states that matter, or analyse three stimuli at a time with --each triple",
        )
