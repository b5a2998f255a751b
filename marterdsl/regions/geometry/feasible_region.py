"""A binary model's rules, written out for its stimuli as one formula over numbered variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from math import factorial, perm
from typing import Literal

from marterdsl.model.components import Hull, Region, Rule
from marterdsl.model.graph import GraphBuilder, Node, Op
from marterdsl.model.linear import Linear, combination
from marterdsl.model.model import Model
from marterdsl.regions.geometry import hulls
from marterdsl.regions.geometry.formula import (
    FALSE,
    ONE,
    Formula,
    HalfSpace,
    at_least_zero,
    conjuncts,
    join,
    solve,
    two_sided,
)
from marterdsl.regions.geometry.translate import Translator
from marterdsl.regions.geometry.variables import Layout, layout_of
from marterdsl.support.diagnostics import Span, SpecError

MOST_BINDINGS = 7000
"""The most tuples of stimuli that one `for` rule may cover: the triples of 20 stimuli."""
FEWER_STIMULI = "analyse fewer stimuli at a time, with --choices or --each triple"

Purpose = Literal["draw", "integrate", "estimate"]
"""It decides what a parameter is: its given value, a pinned value, or a variable to estimate."""


@dataclass(frozen=True, eq=False)
class FeasibleRegion:
    model: Model
    purpose: Purpose
    layout: Layout
    formula: Formula
    known: Mapping[int, Linear]
    """The eliminated variables: those pinned to a number and, to draw, those an equation gives."""

    @property
    def place(self) -> Span | None:
        return _region(self.model).span or self.model.span

    def refusal(self, reason: str, hint: str | None = None) -> SpecError:
        return SpecError(f"{self.model.name} {reason}", self.place, hint)

    def given(self, values: Mapping[int, Linear]) -> Formula:
        """The formula that remains when these variables are also known."""
        return _Writer(self.model, self.purpose, self.layout, {**values, **self.known}).formula()

    @property
    def symmetric(self) -> bool:
        """Whether renaming the stimuli leaves the region as it is."""
        region, graph = _region(self.model), self.model.graph
        leaves = [graph.nodes[p] for p in graph.needed_by(rule.node for rule in region.rules)]
        return (
            all(variable >= self.layout.n_probabilities for variable in self.known)
            and all(n.payload.patterns is None for n in leaves if n.op is Op.IN_HULL)
            and not any(leaf.op is Op.CHOICE for leaf in leaves)
            and all(isinstance(s, int) for n in leaves if n.op is Op.PAIR for s in n.payload)
        )


@lru_cache(maxsize=32)
def feasible_region(model: Model, purpose: Purpose) -> FeasibleRegion:
    """Equations that pin a variable are solved and substituted, until no more of them appear."""
    model = _constraints_as_rules(model)
    layout = layout_of(model, _region(model).stimuli)
    known = _parameter_values(model, purpose, layout)
    while True:
        formula = _Writer(model, purpose, layout, known).formula()
        feasible = FeasibleRegion(model, purpose, layout, formula, known)
        chances = map(Linear.variable, range(layout.n_probabilities))
        box = [HalfSpace(form) for chance in chances for form in (chance, chance.complement())]
        equations = two_sided([*conjuncts(formula), *box])
        solved = solve(atom.form for atom in equations if isinstance(atom, HalfSpace))
        if formula == FALSE or solved is None:
            raise feasible.refusal(
                "allows no probabilities at all: its rules contradict each other"
            )
        solved = {
            v: form for v, form in solved.items() if purpose == "draw" or not form.coefficients
        }
        if not solved:
            return feasible
        known = {v: form.substituted(solved) for v, form in known.items()} | solved


def _constraints_as_rules(model: Model) -> Model:
    builder, region = GraphBuilder(model.graph), _region(model)
    rules = [
        Rule(0, builder.add(op, builder.constant(0), c.node), c.text, c.span)
        for c in model.constraints
        for op in [Op.EQUAL if c.equality else Op.AT_MOST]
    ]
    region = replace(region, rules=(*region.rules, *rules))
    return replace(model, graph=builder.freeze(), components=(region,), constraints=())


def _region(model: Model) -> Region:
    (region,) = model.components_of(Region)
    return region


def _parameter_values(model: Model, purpose: Purpose, layout: Layout) -> dict[int, Linear]:
    known = {}
    for variable, parameter in enumerate(model.parameters, layout.n_probabilities):
        name, pinned = parameter.name, parameter.pinned
        if parameter.by:
            message = f"a binary model has one set of probabilities, so {name} cannot vary by group"
            raise SpecError(message, parameter.span, f"use --by {parameter.by[0]}")
        value = parameter.lower if pinned else parameter.value
        if purpose == "integrate" and not pinned:
            message = f"a Bayes factor needs a prior for {name}, and a spec gives parameters none"
            hint = f"pin it (--fix {name}={'VALUE' if value is None else value}), or use fit"
            raise SpecError(message, parameter.span, hint)
        if purpose == "draw" and value is None:
            raise SpecError(f"{name} has no value", parameter.span, f"give --set {name}=VALUE")
        if value is not None and (pinned or purpose == "draw"):
            known[variable] = Linear.constant(Fraction(str(value)))
    return known


@dataclass(frozen=True)
class _Writer:
    model: Model
    purpose: Purpose
    layout: Layout
    known: Mapping[int, Linear]

    def formula(self) -> Formula:
        region, parts = _region(self.model), []
        for rule in region.rules:
            if perm(len(region.stimuli), rule.arity) > MOST_BINDINGS:
                message = f"{len(region.stimuli)} stimuli are too many for this rule"
                raise SpecError(message, rule.span, FEWER_STIMULI)
            for binding in permutations(region.stimuli, rule.arity):
                parts.append(self._translator(binding).truth(rule.node))
        for variable, form in self.known.items():
            if variable < self.layout.n_probabilities:
                parts += [at_least_zero(form), at_least_zero(form.complement())]
        return join(True, parts)

    def _translator(self, binding: Sequence[str]) -> Translator:
        return Translator(self.model.graph, lambda node: self._leaf(node, binding), self._hull)

    def _leaf(self, node: Node, binding: Sequence[str]) -> Linear:
        if node.op is Op.PAIR:
            names = [binding[s] if isinstance(s, int) else s for s in node.payload]
            return self.layout.probability(*names).substituted(self.known)
        if node.op is Op.CHOICE:
            return self.layout.choices[int(node.payload)].substituted(self.known)
        if node.op is Op.PARAMETER:
            return Linear.variable(
                self.layout.n_probabilities + node.payload.parameter
            ).substituted(self.known)
        message = f"a binary model has one set of probabilities, so cannot use data.{node.payload}"
        raise SpecError(message, _region(self.model).span, f"use --by {node.payload}")

    def _hull(self, hull: Hull) -> Formula:
        if hull.patterns is None or self._all_rankings(hull.patterns):
            forms = self._ranking_forms(hull)
        else:
            forms = [
                f.substituted(dict(enumerate(self.layout.choices))) for f in _pattern_forms(hull)
            ]
        return join(True, (at_least_zero(form.substituted(self.known)) for form in forms))

    def _all_rankings(self, patterns: Sequence[str]) -> bool:
        stimuli, choices = _region(self.model).stimuli, self.model.choices
        complete = self.layout.n_probabilities == len(choices) == len(self.layout.pairs)
        if not complete or len(set(patterns)) != factorial(len(stimuli)):
            return False
        winners = [
            [c.first if digit == "1" else c.second for c, digit in zip(choices, p, strict=True)]
            for p in patterns
        ]
        return all(len(set(map(won.count, stimuli))) == len(stimuli) for won in winners)

    def _ranking_forms(self, hull: Hull) -> list[Linear]:
        stimuli = _region(self.model).stimuli
        if len(stimuli) > hulls.MOST_RANKED:
            message = (
                f"the hull of all rankings can be handled for {hulls.MOST_RANKED} stimuli, not "
                f"{len(stimuli)}: past that it has tens of thousands of facets or more, and the "
                "triangle inequalities alone would describe a larger model"
            )
            raise SpecError(message, hull.span, FEWER_STIMULI)
        forms = []
        for arcs, bound in hulls.ranking_facets(len(stimuli)):
            chances = [self.layout.probability(stimuli[a], stimuli[b]) for a, b in arcs]
            terms = [(bound, Linear.constant(ONE)), *((-1, chance) for chance in chances)]
            forms.append(combination(terms))
        return forms


def _pattern_forms(hull: Hull) -> list[Linear]:
    if not hull.patterns:
        raise SpecError("this hull has no patterns", hull.span)
    try:
        return hulls.hull_forms(hull.patterns)
    except hulls.TooManyFacets:
        message = f"describing this hull takes more than {hulls.MOST_FACETS:,} inequalities"
        raise SpecError(message, hull.span, FEWER_STIMULI) from None
