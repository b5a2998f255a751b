"""The stimuli and design blocks."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from marterdsl.compiler.expressions.translate import Expressions, literal
from marterdsl.compiler.problems import Halt, Problems, follow_on, twice, unknown
from marterdsl.compiler.symbols import Symbols
from marterdsl.language.syntax import ast
from marterdsl.model import limits
from marterdsl.model.algebra import Algebra
from marterdsl.model.choice import Choice
from marterdsl.model.model import Size

_GAMBLE = "write gamble(100, 0.5; 0): an outcome and its probability, then ; and the next branch"


class Stimulus(NamedTuple):
    attributes: Mapping[str, Fraction] = {}
    branches: tuple[tuple[Fraction, Fraction], ...] = ()
    """A gamble's possible outcomes with their probabilities, best first."""
    faulty: bool = False


class Design(NamedTuple):
    stimuli: Mapping[str, Stimulus] = {}
    choices: tuple[Choice, ...] | None = None
    size: Size = Size()
    places: Mapping[str, ast.Node] = {}
    """Where each choice is defined."""

    def sides(self, choice: Choice, place: ast.Node) -> tuple[str, str]:
        """The names of a choice's stimuli, for an expression that needs their attributes."""
        if choice.first is None or choice.second is None:
            message = f"the choice {choice.name} has no stimuli to take attributes from"
            raise place.error(message, f"write it as {choice.name} = A vs B")
        for name in (choice.first, choice.second):
            if name not in self.stimuli and self.choices is None:
                message = f"the stimulus {name} is not described in this spec"
                raise place.error(message, "add it to a stimuli block")
            if name not in self.stimuli or self.stimuli[name].faulty:
                raise follow_on()
        return choice.first, choice.second

    def attribute(self, stimulus: str, name: ast.Word) -> Fraction:
        attributes = self.stimuli[stimulus].attributes
        if name.word not in attributes:
            bare = None if attributes else f"describe {stimulus} with gamble(...) or item(...)"
            raise unknown(name, f"an attribute of {stimulus}", attributes, bare)
        return attributes[name.word]


def read_design(
    stimuli: ast.Stimuli | None, design: ast.Design | None, problems: Problems
) -> Design:
    described: dict[str, Stimulus] = {}
    first: dict[str, ast.Node] = {}
    numbers = Expressions(Algebra(), problems, Symbols())
    for entry in stimuli.parts if stimuli else ():
        name = entry.name.word
        described.setdefault(name, Stimulus(faulty=True))
        with problems.noting():
            if first.setdefault(name, entry) is not entry:
                raise twice(entry.name, f"the stimulus {name}", first[name])
            described[name] = _stimulus(entry, numbers)
    if design is None:
        return Design(described)
    choices, places = _choices(design, described, problems)
    return Design(described, tuple(choices) or None, _size(design, problems), places)


def _stimulus(entry: ast.Stimulus, numbers: Expressions) -> Stimulus:
    if entry.form is None or entry.branches is None:
        return Stimulus()
    if entry.form.word == "gamble":
        return _gamble(entry, entry.branches, numbers)
    if entry.form.word != "item":
        raise unknown(entry.form, "a kind of stimulus", ["gamble", "item"])
    attributes: dict[str, Fraction] = {}
    for field in (field for branch in entry.branches for field in branch.parts):
        if not isinstance(field, ast.Attribute):
            raise field.error("an item's attributes need names", "write item(price: 21, mpg: 36)")
        if field.name.word in attributes:
            raise field.name.error(f"the attribute {field.name.word} is given twice", "remove one")
        attributes[field.name.word] = Fraction(numbers.number(field.value))
    return Stimulus(attributes)


def _gamble(entry: ast.Stimulus, written: Sequence[ast.Branch], numbers: Expressions) -> Stimulus:
    if len(written) > limits.BRANCHES:
        raise entry.error(f"a gamble may have at most {limits.BRANCHES} branches", "merge some")
    branches: list[tuple[Fraction, Fraction]] = []
    left = Fraction(1)
    for branch in written:
        sizes = (1, 2) if branch is written[-1] else (2,)
        amounts = [part for part in branch.parts if isinstance(part, ast.Expression)]
        if len(amounts) not in sizes or len(amounts) < len(branch.parts):
            raise branch.error("a branch is an outcome and its probability", _GAMBLE)
        outcome, *given = (Fraction(numbers.number(amount)) for amount in amounts)
        if given and not 0 <= given[0] <= 1:
            raise amounts[1].error(f"{float(given[0]):g} is not a probability", _GAMBLE)
        branches.append((outcome, given[0] if given else max(left, Fraction(0))))
        left -= branches[-1][1]
    if left:
        message = f"the probabilities of {entry.name.word} sum to {float(1 - left):.10g}"
        raise entry.error(message, "they must sum to 1; a last branch with none takes what is left")
    possible = tuple(sorted(((x, p) for x, p in branches if p), reverse=True))
    prize = possible[0][0]
    chance = sum((p for x, p in possible if x == prize), Fraction(0))
    return Stimulus({"prize": prize, "chance": chance, "floor": possible[-1][0]}, possible)


def _choices(
    design: ast.Design, stimuli: Mapping[str, Stimulus], problems: Problems
) -> tuple[list[Choice], dict[str, ast.Node]]:
    choices: list[Choice] = []
    places: dict[str, ast.Node] = {}
    for entry in (e for line in design.parts if isinstance(line, ast.Choices) for e in line.parts):
        for choice in _listed(entry, stimuli, problems):
            if choice.name in places:
                problems.report(twice(entry, f"the choice {choice.name}", places[choice.name]))
            elif choice.name == "all":
                problems.report(entry.error("a choice cannot be called all", "write all pairs"))
            places[choice.name] = entry
            choices.append(choice)
            if len(choices) > limits.CHOICES:
                message = f"a design may have at most {limits.CHOICES} choices"
                hint = "analyse the study in parts, with --each triple"
                problems.report(entry.error(message, hint))
                raise Halt
    return choices, places


def _listed(
    entry: ast.Word | ast.Versus | ast.AllPairs, stimuli: Mapping[str, Stimulus], problems: Problems
) -> Iterator[Choice]:
    if isinstance(entry, ast.Word):
        if entry.word in stimuli:
            message = f"{entry.word} is a stimulus, not a choice"
            problems.report(entry.error(message, f"write {entry.word} vs another stimulus"))
        yield Choice(entry.word)
        return
    shown = (entry.first, entry.second) if isinstance(entry, ast.Versus) else entry.parts
    names = [name.word for name in shown]
    for name in shown:
        if name.word not in stimuli:
            hint = f"declare it: stimuli {{ {name.brief} }}"
            problems.report(unknown(name, "a declared stimulus", stimuli, hint))
    if len(set(names)) < len(names):
        problems.report(entry.error("a stimulus cannot be paired with itself", "name each once"))
    if isinstance(entry, ast.Versus):
        yield Choice(entry.name.word, *names) if entry.name else Choice.between(*names)
    elif len(names or stimuli) < 2:
        hint = "declare them in a stimuli block, or leave out choices to take the data's pairs"
        problems.report(entry.error("all pairs needs at least two stimuli", hint))
    else:
        yield from (Choice.between(*pair) for pair in combinations(names or stimuli, 2))


def _size(design: ast.Design, problems: Problems) -> Size:
    sizes: dict[str, int] = {}
    places: dict[str, ast.Node] = {}
    for name, number in ((e.name, e.number) for e in design.parts if isinstance(e, ast.Size)):
        with problems.noting():
            if name.word not in limits.SIZES:
                raise unknown(name, "a setting of the design", ["choices", *limits.SIZES])
            if places.setdefault(name.word, name) is not name:
                raise twice(name, name.word, places[name.word])
            value, most = literal(number), limits.SIZES[name.word]
            if "." in number.word.lower().rpartition("e")[2] or value % 1 or not 1 <= value <= most:
                message = f"{name.word} must be a whole number from 1 to {most:,}"
                raise number.error(message, f"write it with no separators: {name.word} 20")
            sizes[name.word] = int(value)
    return Size(**sizes)
