"""What a use of a theory, such as `tax(gamma in 0.5..0.65, ...)`, predicts for the choices."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.loading.design import Design
from marterdsl.compiler.problems import follow_on, unknown
from marterdsl.compiler.symbols import Kind
from marterdsl.compiler.theories import builtin
from marterdsl.compiler.theories.builtin import Preference
from marterdsl.compiler.theories.preferences import PreferenceMap, Range
from marterdsl.compiler.theories.search import search
from marterdsl.compiler.theories.user_defined import TheoryBody, algebra_for
from marterdsl.language.syntax import ast
from marterdsl.model import limits
from marterdsl.model.choice import Choice
from marterdsl.model.graph import Op
from marterdsl.model.model import TheoryMap


def predict(
    tree: ast.Prediction, design: Design, choices: Sequence[Choice], numbers: Expressions
) -> TheoryMap:
    if numbers.symbols.kind(tree.theory) is Kind.UNRESOLVED:
        raise follow_on()
    use = _Use(tree, design, numbers)
    sides = [design.sides(choice, tree) for choice in choices]
    if isinstance(theory := numbers.symbols.definition(tree.theory), ast.Theory):
        preferences = use.written(theory, sides)
    else:
        preferences = use.semiorder(sides) if use.name == "semiorder" else use.utility(sides)
    if any(use.algebra.faulty in pair for pair in preferences):
        raise follow_on()
    spend = partial(numbers.problems.spend, place=tree)
    stretches = search(PreferenceMap(use.algebra.freeze(), preferences, use.ranges, spend))
    if not any(stretch.pattern.strip("?") for stretch in stretches):
        tied = (c.name for c, (a, b) in zip(choices, preferences, strict=True) if a == b)
        where = next(tied, "some choice")
        message = f"{tree.brief} gives no pattern: it is always tied or undefined on {where}"
        raise tree.error(message, "change its arguments, or leave that choice out")
    return TheoryMap(tree.text, tuple(axis.name for axis in use.ranges), tuple(stretches))


class _Use:
    """One use of a theory, lowered to a graph whose parameters are the arguments that range."""

    def __init__(self, tree: ast.Prediction, design: Design, numbers: Expressions) -> None:
        self.tree, self.design, self.numbers = tree, design, numbers
        self.name, self.problems = tree.theory.word, numbers.problems
        self.algebra = algebra_for(numbers.symbols.definition(tree.theory), self.problems.spend)
        self.ranges: list[Range] = []

    def written(self, theory: ast.Theory, sides: Sequence[tuple[str, str]]) -> list[Preference]:
        arguments = self._bind([name.word for name in theory.arguments])
        body = partial(TheoryBody, self.algebra, self.numbers, self.design, arguments)

        def prefers(first: str, second: str) -> int:
            return body({"first": first, "second": second}).truth(theory.body)

        if isinstance(theory, ast.PreferenceTheory):
            return [Preference(prefers(a, b), prefers(b, a)) for a, b in sides]
        utilities = {name: body({"own": name}).lower(theory.body) for name in _stimuli(sides)}
        return self._by_utility(utilities, sides)

    def utility(self, sides: Sequence[tuple[str, str]]) -> list[Preference]:
        function, required, optional, takes_losses = builtin.UTILITIES[self.name]
        arguments = self._bind(required, optional, builtin.NOT_NEGATIVE)
        utilities = {}
        for name in _stimuli(sides):
            branches = self.design.stimuli[name].branches
            if not branches:
                message = f"{self.name} needs gambles, and {name} is not one"
                raise self.tree.error(message, f"describe it: {name} = gamble(100, 0.5; 0)")
            if branches[-1][0] < 0 and not takes_losses:
                message = f"{self.name} is defined for gains only, and {name} has a loss"
                hint = "use cpt or eu, or write a theory that says how losses are valued"
                raise self.tree.error(message, hint)
            self.problems.spend(40 * len(branches), self.tree)
            utilities[name] = function(self.algebra, branches, **arguments)
        return self._by_utility(utilities, sides)

    def semiorder(self, sides: Sequence[tuple[str, str]]) -> list[Preference]:
        steps = [self._step(argument) for argument in self.tree.arguments]
        self.problems.spend(8 * len(steps) * len(sides), self.tree)
        value = self.design.attribute
        return [
            builtin.semiorder(
                self.algebra,
                [(sign * (value(a, name) - value(b, name)), gap) for sign, name, gap in steps],
            )
            for a, b in sides
        ]

    def _step(self, argument: ast.Argument | ast.Threshold) -> tuple[int, ast.Name, int]:
        """The sign, attribute and threshold of `-price by 0..5`."""
        sign, name = 1, argument.children[0]
        if isinstance(name, ast.Signed):
            sign, name = -1 if name.sign == "-" else 1, name.operand
        if not isinstance(name, ast.Name) or (isinstance(argument, ast.Argument) and argument.name):
            message = "a semiorder takes attributes, each with its threshold after by"
            hint = "write semiorder(chance by 0..1, prize), or -price to prefer less"
            raise argument.error(message, hint)
        if isinstance(argument, ast.Threshold):
            return sign, name, self._amount(name.word, argument.amount, not_negative=True)
        return sign, name, self.algebra.zero

    def _by_utility(
        self, utilities: Mapping[str, int], sides: Sequence[tuple[str, str]]
    ) -> list[Preference]:
        return [builtin.by_utility(self.algebra, utilities[a], utilities[b]) for a, b in sides]

    def _bind(
        self,
        required: Sequence[str],
        optional: Sequence[str] = (),
        not_negative: Sequence[str] = (),
    ) -> dict[str, int]:
        """Arguments go by name, or else in the order of the theory's definition."""
        theory, names, bound = self.name, [*required, *optional], dict[str, int]()
        blanks = ", ".join(f"{name} = ..." for name in names)
        form = f"write {theory}({blanks}); a range is name in 0..1"
        for position, argument in enumerate(self.tree.arguments):
            if isinstance(argument, ast.Threshold):
                raise argument.error("by belongs in a semiorder", form)
            if argument.name and argument.name.word not in names:
                raise unknown(argument.name, f"an argument of {theory}", names, form)
            if position >= len(names):
                raise argument.error(f"{theory} has too many arguments", form)
            name = argument.name.word if argument.name else names[position]
            if name in bound:
                raise argument.error(f"{name} is given twice", form)
            bound[name] = self._amount(name, argument.amount, name in not_negative)
        if missing := [name for name in required if name not in bound]:
            raise self.tree.error(f"{theory} also needs {' and '.join(missing)}", form)
        return bound

    def _amount(self, name: str, tree: ast.Expression | ast.Range, not_negative: bool) -> int:
        if isinstance(tree, ast.Range):
            lower, upper = self.numbers.bounds(tree)
        else:
            lower = upper = self.numbers.number(tree)
        if not_negative and lower < 0:
            raise tree.error(f"{name} cannot be negative here", "keep it at 0 or above")
        if float(lower) == float(upper):
            return self.algebra.constant(lower)
        if not math.isfinite(float(upper) - float(lower)):
            raise tree.error("a theory is searched over finite ranges only", "give both ends")
        if len(self.ranges) == limits.RANGES:
            raise tree.error(f"at most {limits.RANGES} arguments may range", "give some a value")
        taken = sum(axis.name.rstrip("'") == name for axis in self.ranges)
        self.ranges.append(Range(name + "'" * taken, float(lower), float(upper)))
        return self.algebra.add(Op.PARAMETER, payload=len(self.ranges) - 1)


def _stimuli(sides: Sequence[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(name for pair in sides for name in pair))
