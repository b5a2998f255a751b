"""Sets of patterns: testing patterns against one, and listing one."""

from collections.abc import Mapping, Sequence

import numpy as np

from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import follow_on, unknown
from marterdsl.compiler.states.cycles import Cycles
from marterdsl.compiler.symbols import Kind
from marterdsl.compiler.theories.predictions import predict
from marterdsl.language.syntax import ast
from marterdsl.model import limits
from marterdsl.model.choice import Choice, stimuli_of
from marterdsl.model.model import TheoryMap
from marterdsl.model.patterns import EITHER, ONE, Rows, to_keys, to_rows
from marterdsl.model.scale import FORCED_CHOICE
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.wording import listed

_NO_MATCH = np.iinfo(np.int64).max


class Sets:
    """Evaluates sets of patterns over the given choices."""

    def __init__(self, spec: Spec, choices: Sequence[Choice], numbers: Expressions) -> None:
        self._spec, self.choices, self._numbers = spec, tuple(choices), numbers
        self.problems, self.symbols = numbers.problems, numbers.symbols
        self._first_digits: ast.Node | None = None
        self.scale = FORCED_CHOICE
        self.width = len(choices)
        self.cycles = Cycles(choices)
        self.stimuli = stimuli_of(choices)
        self.pairs = {frozenset((c.first, c.second)): at for at, c in enumerate(choices)}
        self.predictions: dict[str, TheoryMap | None] = {}
        """By the text of each use of a theory; None where it had a mistake."""

    def holds(self, tree: ast.PatternSet, rows: Rows, named: Mapping[str, int]) -> Bools:
        """Which rows are in the set. `named` gives the row of each named state."""
        return self._test(tree, rows, named)[0]

    def patterns(self, tree: ast.PatternSet) -> list[str]:
        """The set's members, by breadth-first search: a prefix that starts none is pruned."""
        if isinstance(tree, ast.Number) and ast.is_one_pattern(tree):
            return [self.template(tree)]
        rows: Rows = np.zeros((1, 0), np.uint8)
        digits = to_rows(self.scale.digits, 1).ravel()
        for _ in range(self.width):
            rows = np.column_stack([rows.repeat(len(digits), axis=0), np.tile(digits, len(rows))])
            rows = rows[self._test(tree, rows, {})[1]]
            verify_count(len(rows), self.width, tree)
        self.problems.spend(len(rows) // 2, tree)
        return [key.decode() for key in to_keys(rows[self._order(tree, rows)]).tolist()]

    def template(self, tree: ast.Number) -> str:
        """The digits of a pattern, with ? for either digit."""
        if not set(tree.word) <= {*self.scale.digits, "?"}:
            hint = "write one digit for each choice: 1 if its first stimulus is preferred, else 2"
            raise tree.error(f"{tree.brief} is not a pattern", hint)
        if self._spec.choices is None:
            self._first_digits = self._first_digits or tree
            # One message stands for all the patterns in a spec.
            raise self._first_digits.error(
                "a spec with no choices cannot write patterns, as the data would set their meaning",
                "list the choices in a design block, or write a ranking: A > B > C",
            )
        if (count := len(tree.word)) != self.width:
            message = f"{tree.brief} has {count} digits, but the design has {self.width} choices"
            hint = f"write one digit for each of {listed(c.name for c in self.choices)}"
            raise tree.error(message, hint)
        return tree.word

    def _ranking(self, tree: ast.Ranking) -> str:
        """The template of the choices that a ranking settles."""
        for name in tree.parts:
            if name.word not in self.stimuli:
                hint = None if self.stimuli else "write choices A vs B"
                raise unknown(name, "a stimulus of the choices", self.stimuli, hint)
        rank: dict[str | None, int] = {name.word: at for at, name in enumerate(tree.parts)}
        if len(rank) < len(tree.parts):
            raise tree.error("this ranking names a stimulus twice", "write a cycle as its pattern")
        return "".join(
            "12"[rank[c.first] > rank[c.second]] if c.first in rank and c.second in rank else "?"
            for c in self.choices
        )

    def _predicted(self, tree: ast.Prediction) -> Rows:
        text = tree.text
        if text not in self.predictions:
            self.predictions[text] = None
            with self.problems.noting(tree):
                self.predictions[text] = predict(
                    tree, self._spec.design, self.choices, self._numbers
                )
        if (found := self.predictions[text]) is None:
            raise follow_on()
        return to_rows(list(dict.fromkeys(s.pattern for s in found.stretches)), self.width)

    def _first_match(self, tree: ast.Prediction, rows: Rows) -> Ints:
        """For each prefix, the first of the theory's templates that it fits, or else _NO_MATCH."""
        templates = self._predicted(tree)[:, : rows.shape[1]]
        masks = to_keys(np.where(templates == EITHER, EITHER, ONE).astype(np.uint8))
        first = np.full(len(rows), _NO_MATCH)
        for mask in np.unique(masks):
            self.problems.spend(rows.size // 1000, tree)
            alike = np.flatnonzero(masks == mask)
            known, where = np.unique(to_keys(templates[alike]), return_index=True)
            keys = to_keys(np.where(templates[alike[0]] == EITHER, EITHER, rows))
            at = np.searchsorted(known, keys).clip(max=len(known) - 1)
            first = np.where(known[at] == keys, np.minimum(first, alike[where[at]]), first)
        return first

    def _test(self, tree: ast.Node, rows: Rows, named: Mapping[str, int]) -> tuple[Bools, Bools]:
        """For each prefix: whether all patterns that it starts are in, and whether any may be."""
        self.problems.spend(20 + self.width // 20 + rows.size // 1000, tree)
        length = rows.shape[1]
        match tree:
            case ast.Union(parts=[first, *others]) | ast.Intersection(parts=[first, *others]):
                combine = np.logical_or if isinstance(tree, ast.Union) else np.logical_and
                surely, maybe = self._test(first, rows, named)
                for part in others:
                    surely, maybe = map(combine, (surely, maybe), self._test(part, rows, named))
                return surely, maybe
            case ast.Complement():
                surely, maybe = self._test(tree.operand, rows, named)
                return ~maybe, ~surely
            case ast.Number() | ast.Ranking():
                text = self.template(tree) if isinstance(tree, ast.Number) else self._ranking(tree)
                template = to_rows([text], self.width)[0]
                maybe = ((rows == template[:length]) | (template[:length] == EITHER)).all(axis=1)
                return maybe & (template[length:] == EITHER).all(), maybe
            case ast.Prediction():
                maybe = self._first_match(tree, rows) != _NO_MATCH
                return maybe & (length == self.width), maybe
            case ast.Word() if self.symbols.kind(tree) is Kind.STATE and tree.word in named:
                chosen = np.arange(len(rows)) == named[tree.word]
                return chosen, chosen
            case ast.Word(word="all"):
                return np.ones(len(rows), bool), np.ones(len(rows), bool)
            case ast.Word() if self.symbols.kind(tree) is Kind.BUILT_IN:
                return self._test_transitivity(tree, rows)
        raise follow_on()

    def _test_transitivity(self, tree: ast.Word, rows: Rows) -> tuple[Bools, Bools]:
        if not self.cycles.has_stimuli:
            message = f"{tree.word} has no meaning for choices without stimuli"
            raise tree.error(message, "write the choices as A vs B, here or in --choices")
        self.problems.spend(20 + self.cycles.cost(rows) // 1000, tree)
        cyclic = self.cycles.within(rows)
        may_cycle = cyclic | (self.cycles.possible and rows.shape[1] < self.width)
        return (cyclic, may_cycle) if tree.word == "intransitive" else (~may_cycle, ~cyclic)

    def _order(self, tree: ast.PatternSet, rows: Rows) -> Ints:
        """The permutation from ascending order to the order of first mention."""
        if isinstance(tree, ast.Prediction):
            return np.argsort(self._first_match(tree, rows), kind="stable")
        if isinstance(tree, ast.Intersection):
            return self._order(tree.parts[0], rows)
        left, order = np.arange(len(rows)), []
        for part in tree.parts if isinstance(tree, ast.Union) else ():
            inside = self.holds(part, rows[left], {})
            if inside.any():
                order.append(left[inside][self._order(part, rows[left[inside]])])
            left = left[~inside]
        return np.concatenate([*order, left])


def verify_count(count: int, width: int, place: ast.Node) -> None:
    if count > limits.STATES:
        raise place.error(
            f"over {width} choices this makes more than {limits.STATES:,} patterns",
            "list the states that matter, or analyse three stimuli at a time with --each triple",
        )
