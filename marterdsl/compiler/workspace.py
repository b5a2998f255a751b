"""What the stages of one compilation share."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from marterdsl.compiler.constraints.pending import Implied
from marterdsl.compiler.expressions.definitions import Definitions, Numbers
from marterdsl.compiler.expressions.parameters import ParameterTable
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import Problems, follow_on
from marterdsl.compiler.states.selection import States, read_states
from marterdsl.compiler.states.sets import Sets
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.algebra import Algebra
from marterdsl.model.choice import Choice
from marterdsl.model.components import Process
from marterdsl.support.arrays import Ints

Value = TypeVar("Value")


class Emission(NamedTuple):
    table: Ints
    """Nodes: [state, choice] of error rates, or [state, response pattern] of a matrix."""
    matrix: bool = False
    free: bool = False
    by_preference: bool = False
    """Whether the spec tells rates apart with `when`, as their names then do."""


class Stage(Generic[Value]):
    """A block that is compiled when first needed, since another block may speak of it."""

    def __init__(self, name: str, problems: Problems, make: Callable[[], Value]) -> None:
        self._name, self._problems, self._make = name, problems, make
        self._value: Value | None = None
        self._begun = self._done = False

    def get(self, needed_by: Tree | None = None) -> Value:
        if not self._begun:
            self._begun = True
            with self._problems.noting(needed_by):
                self._value = self._make()
            self._done = True
        if needed_by and not self._done:
            message = f"{needed_by.brief} comes from {self._name}, which in turn depends on it"
            raise needed_by.error(message, "use a parameter here, and tie the two in a constraint")
        if self._value is None:
            raise follow_on()
        return self._value


class Workspace:
    """States are numbered as listed. Removed ones are left out only of the finished Model."""

    definitions: Definitions
    process: Stage[Process]
    emission: Stage[Emission]

    def __init__(self, spec: Spec, choices: Sequence[Choice], problems: Problems) -> None:
        self.spec, self.choices, self.problems = spec, tuple(choices), problems
        self.binary = "binary" in spec.blocks
        self.algebra = Algebra(problems.spend)
        self.implied = Implied(self.algebra)
        numbers = Numbers(spec.derived, problems)
        self.unknowns = ParameterTable(spec, numbers, self.algebra)
        self.sets = Sets(spec, choices, numbers)
        self.states = (
            States(self.sets, {}, True) if self.binary else read_states(spec, self.sets, problems)
        )
