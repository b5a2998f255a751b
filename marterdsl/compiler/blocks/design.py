"""The stimuli and design blocks."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from marterdsl.compiler.expressions.translate import Expressions, literal
from marterdsl.compiler.problems import Halt, Problems, follow_on, twice, unknown
from marterdsl.language.syntax.tree import Tree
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

    def sides(self, choice: Choice, place: Tree) -> tuple[str, str]:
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

    def attribute(self, stimulus: str, name: Tree) -> Fraction:
        attributes = self.stimuli[stimulus].attributes
        if name.word not in attributes:
            bare = None if attributes else f"describe {stimulus} with gamble(...) or item(...)"
            raise unknown(name, f"an attribute of {stimulus}", attributes, bare)
        return attributes[name.word]


def read_design(stimuli: Tree | None, design: Tree | None, problems: Problems) -> Design:
    described: dict[str, Stimulus] = {}
    places: dict[str, Tree] = {}
    numbers = Expressions(Algebra(), problems)
    for entry in stimuli.parts if stimuli else ():
        name = entry.parts[0]
        described.setdefault(name.word, Stimulus(faulty=True))
        with problems.noting():
            if places.setdefault(name.word, name) is not name:
                raise twice(name, f"the stimulus {name.word}", places[name.word])
            described[name.word] = _stimulus(entry, numbers)
    if design is None:
        return Design(described)
    return Design(described, _choices(design, described, problems), _size(design, problems))


def _stimulus(entry: Tree, numbers: Expressions) -> Stimulus:
    if len(entry.parts) == 1:
        return Stimulus()
    maker, *branches = entry.parts[1:]
    if maker.word == "gamble":
        return _gamble(entry, branches, numbers)
    if maker.word != "item":
        raise unknown(maker, "a kind of stimulus", ["gamble", "item"])
    attributes: dict[str, Fraction] = {}
    for field in (field for branch in branches for field in branch.parts):
        if field.kind != "attribute":
            raise field.error("an item's attributes need names", "write item(price: 21, mpg: 36)")
        name, value = field.parts
        if name.word in attributes:
            raise name.error(f"the attribute {name.word} is given twice", "remove one")
        attributes[name.word] = Fraction(numbers.number(value))
    return Stimulus(attributes)


def _gamble(entry: Tree, written: list[Tree], numbers: Expressions) -> Stimulus:
    if len(written) > limits.BRANCHES:
        raise entry.error(f"a gamble may have at most {limits.BRANCHES} branches", "merge some")
    branches: list[tuple[Fraction, Fraction]] = []
    left = Fraction(1)
    for branch in written:
        sizes = (1, 2) if branch is written[-1] else (2,)
        if len(branch.parts) not in sizes or branch.find("attribute"):
            raise branch.error("a branch is an outcome and its probability", _GAMBLE)
        outcome, *given = (Fraction(numbers.number(part)) for part in branch.parts)
        if given and not 0 <= given[0] <= 1:
            raise branch.parts[1].error(f"{float(given[0]):g} is not a probability", _GAMBLE)
        branches.append((outcome, given[0] if given else max(left, Fraction(0))))
        left -= branches[-1][1]
    if left:
        message = f"the probabilities of {entry.parts[0].word} sum to {float(1 - left):.10g}"
        raise entry.error(message, "they must sum to 1; a last branch with none takes what is left")
    possible = tuple(sorted(((x, p) for x, p in branches if p), reverse=True))
    prize = possible[0][0]
    chance = sum((p for x, p in possible if x == prize), Fraction(0))
    return Stimulus({"prize": prize, "chance": chance, "floor": possible[-1][0]}, possible)


def _choices(
    design: Tree, stimuli: Mapping[str, Stimulus], problems: Problems
) -> tuple[Choice, ...] | None:
    choices: list[Choice] = []
    places: dict[str, Tree] = {}
    for entry in (entry for line in design.every("choices") for entry in line.parts):
        for choice in _listed(entry, stimuli, problems):
            if choice.name in places:
                problems.report(twice(entry, f"the choice {choice.name}", places[choice.name]))
            elif choice.name == "all":
                problems.report(entry.error("a choice cannot be called all", "write all pairs"))
            places[choice.name] = entry
            choices.append(choice)
            if len(choices) > limits.CHOICES:
                message = f"a design may have at most {limits.CHOICES} choices"
                problems.report(
                    entry.error(message, "analyse the study in parts, with --each triple")
                )
                raise Halt
    return tuple(choices) or None


def _listed(entry: Tree, stimuli: Mapping[str, Stimulus], problems: Problems) -> Iterator[Choice]:
    names = [part.word for part in entry.parts]
    if entry.kind == "choice" and len(names) == 1:
        if names[0] in stimuli:
            message = f"{names[0]} is a stimulus, not a choice"
            problems.report(entry.error(message, f"write {names[0]} vs another stimulus"))
        yield Choice(names[0])
        return
    shown = entry.parts if entry.kind == "pairs" else entry.parts[-2:]
    for name in shown:
        if name.word not in stimuli:
            hint = f"declare it: stimuli {{ {name.brief} }}"
            problems.report(unknown(name, "a declared stimulus", stimuli, hint))
    if len({name.word for name in shown}) < len(shown):
        problems.report(entry.error("a stimulus cannot be paired with itself", "name each once"))
    if entry.kind == "choice":
        yield Choice(*names) if len(names) == 3 else Choice.between(*names)
    elif len(names or stimuli) < 2:
        hint = "declare them in a stimuli block, or leave out choices to take the data's pairs"
        problems.report(entry.error("all pairs needs at least two stimuli", hint))
    else:
        yield from (Choice.between(*pair) for pair in combinations(names or stimuli, 2))


def _size(design: Tree, problems: Problems) -> Size:
    sizes: dict[str, int] = {}
    places: dict[str, Tree] = {}
    for entry in design.every("size"):
        name, number = entry.parts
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
