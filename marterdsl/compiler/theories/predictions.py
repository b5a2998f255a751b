"""What a use of a theory, such as `tax(gamma in 0.5..0.65, ...)`, predicts for the choices."""

import math
from collections.abc import Mapping, Sequence

from marterdsl.compiler.blocks.design import Design
from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import Problems, follow_on, unknown
from marterdsl.compiler.theories import builtin
from marterdsl.compiler.theories.builtin import Preference
from marterdsl.compiler.theories.preferences import PreferenceMap, Range
from marterdsl.compiler.theories.search import search
from marterdsl.compiler.theories.user_defined import TheoryBody, argument_names
from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.model.algebra import Algebra
from marterdsl.model.choice import Choice
from marterdsl.model.graph import Op
from marterdsl.model.model import TheoryMap


def predict(tree: Tree, spec: Spec, choices: Sequence[Choice], numbers: Expressions) -> TheoryMap:
    name, problems = tree.parts[0], numbers.problems
    use = _Use(tree, spec.design, numbers)
    if name.word not in (*spec.theories, *builtin.NAMES):
        raise unknown(name, "a theory", [*spec.theories, *builtin.NAMES])
    sides = [spec.design.sides(choice, tree) for choice in choices]
    if name.word in spec.theories:
        preferences = use.written(spec.theories[name.word], sides)
    else:
        preferences = use.semiorder(sides) if name.word == "semiorder" else use.utility(sides)
    if any(use.algebra.faulty in pair for pair in preferences):
        raise follow_on()
    graph = use.algebra.freeze()
    stretches = search(
        PreferenceMap(graph, preferences, use.ranges, lambda n: problems.spend(n, tree))
    )
    if not stretches:
        tied = [
            c.name
            for c, pair in zip(choices, preferences, strict=True)
            if pair.first == pair.second
        ]
        where = tied[0] if tied else "some choice"
        message = f"{tree.brief} gives no pattern: it is always tied or undefined on {where}"
        raise tree.error(message, "change its arguments, or leave that choice out")
    return TheoryMap(tree.text, tuple(span.name for span in use.ranges), tuple(stretches))


class _Use:
    def __init__(self, tree: Tree, design: Design, numbers: Expressions) -> None:
        self.tree, self.design, self.numbers = tree, design, numbers
        self.name, *self.arguments = tree.parts
        self.problems: Problems = numbers.problems
        self.algebra = Algebra(self.problems.spend)
        self.ranges: list[Range] = []

    def written(self, theory: Tree, sides: Sequence[tuple[str, str]]) -> list[Preference]:
        arguments = self._bind(argument_names(theory))

        def body(**stimuli: str) -> TheoryBody:
            return TheoryBody(self.algebra, self.problems, self.design, arguments, stimuli)

        rule = theory.parts[-1]
        if "prefers" in theory.marks:
            return [
                Preference(body(first=a, second=b).truth(rule), body(first=b, second=a).truth(rule))
                for a, b in sides
            ]
        return self._by_utility(
            {name: body(own=name).lower(rule) for name in _stimuli(sides)}, sides
        )

    def utility(self, sides: Sequence[tuple[str, str]]) -> list[Preference]:
        function, names = builtin.UTILITIES[self.name.word]
        arguments = self._bind(names, not_negative=("gamma", "beta"))
        utilities = {}
        for name in _stimuli(sides):
            branches = self.design.stimuli[name].branches
            if not branches:
                message = f"{self.name.word} needs gambles, and {name} is not one"
                raise self.tree.error(message, f"describe it: {name} = gamble(100, 0.5; 0)")
            if branches[-1][0] < 0:
                message = f"{self.name.word} is defined for gains only, and {name} has a loss"
                raise self.tree.error(message, "write a theory that says how losses are valued")
            self.problems.spend(len(branches) * (40 + len(branches)), self.tree)
            utilities[name] = function(self.algebra, branches, **arguments)
        return self._by_utility(utilities, sides)

    def semiorder(self, sides: Sequence[tuple[str, str]]) -> list[Preference]:
        steps = [self._step(argument) for argument in self.arguments]
        self.problems.spend(8 * len(steps) * len(sides), self.tree)
        value = self.design.attribute
        return [
            builtin.semiorder(
                self.algebra,
                [(sign * (value(a, name) - value(b, name)), gap) for sign, name, gap in steps],
            )
            for a, b in sides
        ]

    def _step(self, argument: Tree) -> tuple[int, Tree, int]:
        """The sign, attribute and threshold of `-price by 0..5`."""
        name, sign = argument.parts[0], 1
        if name.kind == "signed":
            name, sign = name.parts[0], -1 if name.marks == ("-",) else 1
        if name.kind != "name" or argument.marks not in ((), ("by",)):
            hint = "write semiorder(chance by 0..1, prize), or -price to prefer less"
            raise argument.error(
                "a semiorder takes attributes, each with its threshold after by", hint
            )
        if not argument.marks:
            return sign, name, self.algebra.zero
        return sign, name, self._amount(name.word, argument.parts[1], not_negative=True)

    def _by_utility(
        self, utilities: Mapping[str, int], sides: Sequence[tuple[str, str]]
    ) -> list[Preference]:
        return [builtin.by_utility(self.algebra, utilities[a], utilities[b]) for a, b in sides]

    def _bind(self, names: Sequence[str], not_negative: Sequence[str] = ()) -> dict[str, int]:
        """Arguments go by name, or else in the order of the theory's definition."""
        theory, bound = self.name.word, dict[str, int]()
        blanks = ", ".join(f"{name} = ..." for name in names)
        form = f"write {theory}({blanks}); a range is name in 0..1"
        for position, argument in enumerate(self.arguments):
            if argument.marks == ("by",):
                raise argument.error("by belongs in a semiorder", form)
            if argument.marks and argument.parts[0].word not in names:
                raise unknown(argument.parts[0], f"an argument of {theory}", names, form)
            if position >= len(names):
                raise argument.error(f"{theory} has too many arguments", form)
            name = argument.parts[0].word if argument.marks else names[position]
            if name in bound:
                raise argument.error(f"{name} is given twice", form)
            bound[name] = self._amount(name, argument.parts[-1], name in not_negative)
        if missing := [name for name in names if name not in bound]:
            raise self.tree.error(f"{theory} also needs {' and '.join(missing)}", form)
        return bound

    def _amount(self, name: str, tree: Tree, not_negative: bool) -> int:
        ranged = tree.kind == "range"
        lower, upper = self.numbers.bounds(tree) if ranged else [self.numbers.number(tree)] * 2
        if not_negative and lower < 0:
            raise tree.error(f"{name} cannot be negative here", "keep it at 0 or above")
        if float(lower) == float(upper):
            return self.algebra.constant(lower)
        if not math.isfinite(float(upper) - float(lower)):
            raise tree.error("a theory is searched over finite ranges only", "give both ends")
        if len(self.ranges) == limits.RANGES:
            raise tree.error(f"at most {limits.RANGES} arguments may range", "give some a value")
        taken = sum(span.name.rstrip("'") == name for span in self.ranges)
        self.ranges.append(Range(name + "'" * taken, float(lower), float(upper)))
        return self.algebra.add(Op.PARAMETER, payload=len(self.ranges) - 1)


def _stimuli(sides: Sequence[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(name for pair in sides for name in pair))
