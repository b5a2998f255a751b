"""Splitting a region into subregions that share no variable, so that its integral is a product."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from marterdsl.model.linear import Number
from marterdsl.regions.geometry.feasible_region import FeasibleRegion
from marterdsl.regions.geometry.formula import (
    ONE,
    ZERO,
    Formula,
    Gate,
    HalfSpace,
    atoms,
    conjuncts,
    two_sided,
    variables_of,
)
from marterdsl.support.diagnostics import SpecError


@dataclass(frozen=True, eq=False)
class Subregion:
    feasible: FeasibleRegion
    variables: tuple[int, ...]
    clauses: tuple[Formula, ...]

    @property
    def linear(self) -> bool:
        return all(isinstance(atom, HalfSpace) for clause in self.clauses for atom in atoms(clause))

    def intervals(self) -> list[tuple[Number, Number]]:
        """The intervals that the clauses allow, if they are linear and there is one variable."""
        rows = [
            atom for clause in self.clauses for atom in atoms(clause) if isinstance(atom, HalfSpace)
        ]
        roots = {-row.form.offset / row.form.coefficients[self.variables[0]] for row in rows}
        cuts = sorted({ZERO, ONE} | {root for root in roots if 0 < root < 1})
        return [
            (low, high)
            for low, high in pairwise(cuts)
            if all(holds(c, {self.variables[0]: (low + high) / 2}) for c in self.clauses)
        ]


def holds(formula: Formula, values: Mapping[int, Number]) -> bool:
    """The truth of a linear formula at a point, in exact arithmetic."""
    if isinstance(formula, HalfSpace):
        total = formula.form.at(values)
        return bool(total > 0 if formula.strict else total >= 0)
    assert isinstance(formula, Gate)
    return (all if formula.every else any)(holds(part, values) for part in formula.parts)


@lru_cache(maxsize=32)
def subregions_of(feasible: FeasibleRegion) -> Sequence[Subregion]:
    """A variable that no rule mentions is in no subregion."""
    clauses = conjuncts(feasible.formula)
    if equations := two_sided(clauses):
        names = ", ".join(feasible.layout.names[v] for v in sorted(variables_of(equations[0])))
        raise no_volume(feasible, f"an equation ties {names}")
    groups: list[tuple[set[int], list[Formula]]] = []
    for clause in clauses:
        variables, members = variables_of(clause), []
        for other in [group for group in groups if group[0] & variables]:
            groups.remove(other)
            variables |= other[0]
            members += other[1]
        groups.append((variables, [*members, clause]))
    return [Subregion(feasible, tuple(sorted(v)), tuple(members)) for v, members in groups]


def no_volume(feasible: FeasibleRegion, why: str) -> SpecError:
    if feasible.purpose == "draw":
        hint = "pin the probabilities, or define them by parameters that have values"
        return feasible.refusal(f"has no volume to draw from uniformly: {why}", hint)
    reason = f"has no volume, and so no uniform prior to give a Bayes factor: {why}"
    return feasible.refusal(
        reason, "fit can test it; bayes takes inequalities, and pins to numbers"
    )
