"""The abstract syntax tree: a frozen dataclass for each form in `grammar/marter.lark`.

A class is named after its rule, and its fields are the rule's parts in order. Nodes compare by
identity, so that two uses of one name stay distinct. Their `repr` leaves out positions, so two
trees say the same thing exactly when their reprs are equal.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Generic, TypeVar, dataclass_transform

from marterdsl.language.syntax.source import Source
from marterdsl.support.diagnostics import Span, SpecError
from marterdsl.support.wording import shortened

Part = TypeVar("Part", bound="Node", covariant=True)


@dataclass_transform(frozen_default=True, eq_default=False)
class _Dataclasses:
    """Makes each subclass a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Generating methods is slow, so a class that adds no field keeps those that it inherits.
        if cls.__annotations__ or len(cls.__bases__) > 1:
            cls.__doc__ = cls.__doc__ or cls.__name__
            dataclass(frozen=True, eq=False, repr=False)(cls)


class Node(_Dataclasses):
    """A stretch of a file, between two offsets in its text."""

    source: Source
    start: int
    end: int

    def __repr__(self) -> str:
        return f"{type(self).__name__}{[getattr(self, field.name) for field in fields(self)[3:]]}"

    @cached_property
    def span(self) -> Span:
        return self.source.span(self.start, self.end)

    @cached_property
    def text(self) -> str:
        """As written, on one line and without comments."""
        written = self.source.text[self.start : self.end]
        return " ".join(re.sub(r'("(?:[^"\\\n]|\\.)*")|#.*', r"\1", written).split())

    @property
    def brief(self) -> str:
        """The text, short enough to quote in a message."""
        return shortened(self.text)

    @property
    def children(self) -> list["Node"]:
        found: list[object] = []
        for value in vars(self).values():
            found += value if type(value) is tuple else [value]
        return [child for child in found if isinstance(child, Node)]

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in the order written."""
        yield self
        for child in self.children:
            yield from child.walk()

    def through(self, last: "Node") -> "Node":
        """The stretch from this node to the end of a later one."""
        return Node(self.source, self.start, last.end)

    def error(self, message: str, hint: str | None = None) -> SpecError:
        return SpecError(message, self.span, hint)


class Series(Node, Generic[Part]):
    """Any number of parts, with the operators between them if the rule keeps those."""

    parts: tuple[Part, ...]
    operators: tuple[str, ...]


# Expressions, and sets of patterns


class Expression(Node):
    """A number or a truth value."""


class PatternSet(Node):
    """A set of patterns, of states or of choices."""


class Word(Expression, PatternSet):
    word: str


class Name(Word):
    """An identifier."""


class String(Word):
    """Text in double quotes, which `word` leaves out."""


class Number(Word):
    """A number, or a pattern such as `1?2`."""


class Implication(Expression):
    premise: Expression
    conclusion: Expression


class Disjunction(Expression, Series[Expression]):
    """`a or b`"""


class Conjunction(Expression, Series[Expression]):
    """`a and b`"""


class Negation(Expression):
    operand: Expression


class Membership(Expression):
    subject: Expression
    collection: PatternSet


class NonMembership(Membership):
    """`t not in S`"""


class Comparison(Expression, Series[Expression]):
    """`a <= b < c`"""


class Sum(Expression, Series[Expression]):
    """`a + b - c`"""


class Product(Expression, Series[Expression]):
    """`a * b / c`"""


class Power(Expression, Series[Expression]):
    """`a ^ b`"""


class Signed(Expression):
    sign: str
    operand: Expression


class Group(Expression):
    inner: Expression


class Member(Expression):
    """`data.dose`"""

    owner: Name
    name: Word


class Call(Expression):
    function: Name
    arguments: tuple[Expression, ...]


class Selector(Node):
    """`AB when 1 in tired`, where `when` may also come last."""

    subject: PatternSet
    when: PatternSet | None
    within: PatternSet | None
    when_last: PatternSet | None

    @property
    def preferences(self) -> list[PatternSet]:
        return [digit for digit in (self.when, self.when_last) if digit]

    @property
    def is_plain(self) -> bool:
        return not (self.when or self.within)


class Index(Expression):
    """`prob[111, 222]`"""

    name: Name
    selectors: tuple[Selector, ...]


class Union(PatternSet, Series[PatternSet]):
    """`S or T`, or `(S, T)`"""


class Hull(Union):
    """`hull(S, T)`"""


class Intersection(PatternSet, Series[PatternSet]):
    """`S and T`"""


class Complement(PatternSet):
    operand: PatternSet


class Ranking(PatternSet, Series[Word]):
    """`A > C > B`"""


class Range(Node):
    lower: Expression
    upper: Expression


class Argument(Node):
    """`gamma in 0..1`, `beta = 1`, or an amount alone."""

    name: Name | None
    amount: Expression | Range


class Threshold(Node):
    """`-price by 0..5`, in a semiorder."""

    attribute: Expression
    amount: Expression | Range


class Prediction(PatternSet):
    """The use of a theory."""

    theory: Name
    arguments: tuple[Argument | Threshold, ...]


# The entries of blocks


class Attribute(Node):
    name: Name
    value: Expression


class Branch(Series[Expression | Attribute]):
    """What stands between two semicolons in the description of a stimulus."""


class Stimulus(Node):
    """`A = gamble(100, 0.5; 0)`, or a name alone."""

    name: Word
    form: Name | None
    branches: tuple[Branch, ...] | None


class Versus(Node):
    name: Word | None
    first: Word
    second: Word


class AllPairs(Series[Word]):
    """With no parts, all pairs of all the stimuli."""


class Choices(Series[Word | Versus | AllPairs]):
    """One line of choices in a design."""


class Size(Node):
    name: Name
    number: Number


class NamedState(Node):
    name: Name
    pattern: PatternSet


class Parameter(Node):
    name: Name
    value: Expression | None
    range: Range | None
    columns: tuple[Word, ...]


class Definition(Node):
    name: Name
    value: Expression


class Weight(Node):
    states: PatternSet
    value: Expression


class Path(Series[PatternSet]):
    """`111 <-> 221 -> 222`"""


class Edge(Node):
    path: Path
    condition: Expression | None
    value: Expression


class Rate(Node):
    selector: Selector
    value: Expression


class Row(Node):
    states: PatternSet
    cells: tuple[Expression, ...]


class Variables(Series[Word]):
    """`for a, b, c`"""


class Rule(Node):
    variables: Variables | None
    condition: Expression


class Signature(Series[Word]):
    """The names of a theory's arguments."""


class Clock(Node):
    unit: Name


class Body(Series[Part]):
    """The entries of a block that could also have been `free`."""


class Free(Body[Part]):
    """The word `free` in place of the entries."""


# Statements


class Statement(Node):
    @property
    def keyword(self) -> str:
        return re.split(r"\W", self.text, maxsplit=1)[0]


class Unparsed(Statement):
    """A statement with a syntax error. It may have been meant as any of `forms`."""

    forms: frozenset[type[Statement]]
    words: frozenset[str]


class Version(Statement):
    number: Number


class Base(Statement):
    name: Word
    title: String | None


class Extends(Base):
    """Builds on another file."""


class From(Base):
    """Builds on the model above it in the same file."""


class Header(Statement):
    name: Word
    title: String | None
    base: Base | None


class Cite(Statement):
    citation: String


class Use(Statement):
    name: Word


class SpecialCase(Statement):
    """Says that the model only fills in what its base leaves free."""


class Theory(Statement):
    name: Name
    signature: Signature | None
    body: Expression

    @property
    def arguments(self) -> tuple[Word, ...]:
        return self.signature.parts if self.signature else ()


class UtilityTheory(Theory):
    """The body is the utility of one stimulus."""


class PreferenceTheory(Theory):
    """The body says whether the first stimulus is preferred to the second."""


class Stimuli(Statement, Series[Stimulus]): ...


class Design(Statement, Series[Choices | Size]): ...


class States(Statement, Series[PatternSet | NamedState]): ...


class Parameters(Statement, Series[Parameter]): ...


class Derived(Statement, Series[Definition]): ...


class Constraints(Statement, Series[Expression]): ...


class Binary(Statement, Series[Rule]): ...


class Process(Statement):
    """With no body, only the clock is given."""

    clock: Clock | None
    body: Body[Weight | Edge] | None


class Mixture(Process):
    body: Body[Weight] | None


class Chain(Process):
    body: Body[Edge] | None


class Transitions(Chain):
    """A Markov chain in discrete time."""


class Rates(Chain):
    """A Markov chain in continuous time."""


class Start(Statement):
    body: Body[Weight]


class Errors(Statement):
    body: Body[Rate | Row]


class ErrorRates(Errors):
    body: Body[Rate]


class ErrorMatrix(Errors):
    body: Body[Row]


STATEMENTS: dict[str, type[Statement]] = {
    "marter": Version,
    "model": Header,
    "extends": Base,
    "cite": Cite,
    "use": Use,
    "special": SpecialCase,
    "theory": Theory,
    "stimuli": Stimuli,
    "design": Design,
    "states": States,
    "parameters": Parameters,
    "derived": Derived,
    "mixture": Process,
    "transitions": Process,
    "rates": Process,
    "start": Start,
    "errors": Errors,
    "constraints": Constraints,
    "binary": Binary,
}
"""The keywords that start a statement, each with the kind of statement that it starts."""


def is_name(tree: Node | None, *words: str) -> bool:
    return isinstance(tree, Name) and tree.word in words


def is_one_pattern(tree: Node) -> bool:
    """Whether a set is written as digits, with no ? among them."""
    return isinstance(tree, Number) and "?" not in tree.word


def ungrouped(tree: Expression) -> Expression:
    return ungrouped(tree.inner) if isinstance(tree, Group) else tree
