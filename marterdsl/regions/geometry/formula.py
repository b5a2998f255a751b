"""A region as a Boolean formula: ANDs and ORs of inequalities, in negation normal form."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from marterdsl.model.linear import Linear

ZERO, HALF, ONE = Fraction(0), Fraction(1, 2), Fraction(1)


@dataclass(frozen=True, slots=True)
class HalfSpace:
    """`form >= 0`, or `form > 0` if strict, scaled so that its largest coefficient is 1 or -1."""

    form: Linear
    strict: bool = False


@dataclass(frozen=True, slots=True)
class Nonlinear:
    """`left >= right` (or `>`), for two nodes of the model's graph that are not both linear."""

    left: int
    right: int
    inputs: tuple[tuple[int, Linear], ...]
    """Each leaf of the graph that the two nodes use, as a form in the region's variables."""
    strict: bool = False
    if_undefined: bool = False
    """Its truth where a side has no value: a comparison is false there, so its negation is true."""


@dataclass(frozen=True, slots=True)
class Gate:
    """An AND of its parts if `every`, or else an OR. No part is a gate of the same kind."""

    every: bool
    parts: tuple["Formula", ...]


Formula = HalfSpace | Nonlinear | Gate
TRUE, FALSE = Gate(True, ()), Gate(False, ())


def at_least_zero(form: Linear, strict: bool = False) -> Formula:
    if not form.coefficients:
        return TRUE if form.offset > 0 or (form.offset == 0 and not strict) else FALSE
    size = max(max(c, -c) for c in form.coefficients.values())
    return HalfSpace(form if size == 1 else form.scaled(1 / size), strict)


def join(every: bool, parts: Iterable[Formula]) -> Formula:
    flat: list[Formula] = []
    for part in parts:
        if isinstance(part, Gate) and part.every == every:
            flat += part.parts
        elif isinstance(part, Gate) and not part.parts:
            return part
        else:
            flat.append(part)
    distinct = tuple(dict.fromkeys(flat))
    return distinct[0] if len(distinct) == 1 else Gate(every, distinct)


def negation(formula: Formula) -> Formula:
    if isinstance(formula, HalfSpace):
        return HalfSpace(formula.form.scaled(-ONE), not formula.strict)
    if isinstance(formula, Nonlinear):
        flipped = (not formula.strict, not formula.if_undefined)
        return Nonlinear(formula.right, formula.left, formula.inputs, *flipped)
    return Gate(not formula.every, tuple(map(negation, formula.parts)))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, Gate) and formula.every else (formula,)


def atoms(formula: Formula) -> Iterator[HalfSpace | Nonlinear]:
    if isinstance(formula, Gate):
        for part in formula.parts:
            yield from atoms(part)
    else:
        yield formula


def variables_of(formula: Formula) -> set[int]:
    found: set[int] = set()
    for atom in atoms(formula):
        forms = [atom.form] if isinstance(atom, HalfSpace) else [form for _, form in atom.inputs]
        found.update(*(form.coefficients for form in forms))
    return found


def two_sided(formulas: Iterable[Formula]) -> list[HalfSpace | Nonlinear]:
    """The equations among the formulas: one of each pair of inequalities that are opposites."""
    closed = dict.fromkeys(f for f in formulas if not isinstance(f, Gate) and not f.strict)
    found: dict[HalfSpace | Nonlinear, None] = {}
    for atom in closed:
        opposite: HalfSpace | Nonlinear = (
            HalfSpace(atom.form.scaled(-ONE))
            if isinstance(atom, HalfSpace)
            else Nonlinear(atom.right, atom.left, atom.inputs)
        )
        if opposite in closed and opposite not in found:
            found[atom] = None
    return list(found)


def solve(equations: Iterable[Linear]) -> dict[int, Linear] | None:
    """Gaussian elimination: some variables in terms of the rest, so that every form is zero.

    The result is None if the equations contradict each other.
    """
    solved: dict[int, Linear] = {}
    for equation in equations:
        reduced = equation.substituted(solved)
        if not reduced.coefficients:
            if reduced.offset:
                return None
            continue
        rest, variable = dict(reduced.coefficients), max(reduced.coefficients)
        coefficient = rest.pop(variable)
        value = {variable: Linear(rest, reduced.offset).scaled(-1 / coefficient)}
        solved = {v: form.substituted(value) for v, form in solved.items()} | value
    return solved
