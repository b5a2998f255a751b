"""The stages that turn one spec into one model, in their order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from marterdsl.compiler.blocks.errors import read_errors
from marterdsl.compiler.blocks.process import classes_of, not_unique, read_process
from marterdsl.compiler.blocks.region import plain_demands, read_rules
from marterdsl.compiler.constraints import feasibility, values
from marterdsl.compiler.constraints.bounds import settle
from marterdsl.compiler.constraints.interval_arithmetic import intervals
from marterdsl.compiler.constraints.pending import PendingConstraint, links, written
from marterdsl.compiler.expressions.definitions import Definitions
from marterdsl.compiler.expressions.scope import Scope
from marterdsl.compiler.finish import compacted, without_states
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import Halt, Problems
from marterdsl.compiler.quantities import built_in_quantities
from marterdsl.compiler.settings import apply_values, pins
from marterdsl.compiler.states.removal import remove_states
from marterdsl.compiler.theories.user_defined import verify_theory
from marterdsl.compiler.usage import idle_parameters, with_parameters
from marterdsl.compiler.workspace import Stage, Workspace
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.choice import Choice
from marterdsl.model.components import (
    Component,
    ErrorMatrix,
    IndependentErrors,
    LatentStates,
    Region,
    Rule,
    State,
)
from marterdsl.model.graph import Op
from marterdsl.model.model import Constraint, Model, Quantity, nodes_of


class Compiled(NamedTuple):
    model: Model
    absorbed: tuple[str, ...] = ()
    """The written constraints that removed states, pinned parameters or held already."""


def compile_one(
    spec: Spec,
    choices: Sequence[Choice],
    problems: Problems,
    given: Mapping[str, float],
    fixed: Mapping[str, float],
    *,
    lenient: bool,
) -> Compiled:
    """Raises Halt if there are mistakes. If `lenient`, values for unknown names are ignored."""
    before = problems.errors - len(spec.mistakes)
    work = _workspace(spec, choices, problems)
    trees = [*spec.constraints, *pins(spec, fixed)]
    demands, absorbed = _constraints(work, trees)
    model = _blocks(work, demands, before)
    equations = apply_values(work, given, model.quantities, lenient) if model else []
    demands = [*work.implied, *(d for d in demands if not _is_rule(work, d))]
    remaining, also_absorbed = settle(work, demands)
    values.take_pins(work, list(given))
    values.fill_values(work, [*(demand for demand in remaining if demand.equality), *equations])
    values.check_values(work, demands, equations)
    if model is None or problems.errors > before:
        raise Halt
    identities = {demand: None for demand in remaining if feasibility.is_identity(work, demand)}
    remaining = [demand for demand in remaining if demand not in identities]
    absorbed += [*also_absorbed, *(demand.text for demand in identities if demand.subject is None)]
    return Compiled(_finished(work, model, demands, remaining, trees), tuple(absorbed))


def _blocks(
    work: Workspace, demands: Sequence[PendingConstraint], errors_before: int
) -> Model | None:
    """Compile every block, used or not. None if anything so far had a mistake."""
    derived = [
        Quantity(name, work.definitions.node(entry.parts[0]), "derived")
        for name, entry in work.spec.derived.items()
    ]
    rules = read_rules(work)
    for stage in () if work.binary else (work.process, work.emission):
        with work.problems.noting():
            stage.get()
    return _draft(work, rules, demands, derived) if work.problems.errors == errors_before else None


def _finished(
    work: Workspace,
    model: Model,
    demands: Sequence[PendingConstraint],
    remaining: Sequence[PendingConstraint],
    trees: Sequence[Tree],
) -> Model:
    """`remaining` are the demands that the bounds do not say in full."""
    constraints = tuple(
        Constraint(d.node, d.equality, d.text, d.subject is not None, d.span) for d in remaining
    )
    model = _after_pins(work, replace(model, constraints=constraints))
    idle = idle_parameters(work, model, demands)
    dimensions = _dimensions(work, model, remaining, trees, idle)
    model = with_parameters(work, replace(model, n_free=dimensions), demands, idle)
    return compacted(without_states(model, work.states.kept.tolist()))


def _workspace(spec: Spec, choices: Sequence[Choice], problems: Problems) -> Workspace:
    for theory in spec.theories.values():
        verify_theory(theory, problems)
    if spec.base and spec.base.choices and not spec.choices:
        message = (
            "this block replaces the parent's, so the model now takes its choices from the data"
        )
        problems.warn(spec.blocks["design"].span, message, "repeat the parent's choices line here")
    work = Workspace(spec, choices, problems)
    work.definitions = Definitions(spec.derived, lambda: Scope(work))
    work.process = Stage("the way that states change", problems, lambda: read_process(work))
    work.emission = Stage("the errors block", problems, lambda: read_errors(work))
    return work


def _constraints(
    work: Workspace, trees: Sequence[Tree]
) -> tuple[list[PendingConstraint], list[str]]:
    """The written demands, and the text of those that removing states has met."""
    found = [link for tree in trees for link in links(tree)]
    met = {} if work.binary or not len(work.states) else remove_states(work, found)
    demands = []
    for link in found:
        with work.problems.noting(link[0]):
            if (
                link not in met
                and (demand := written(*link, Scope(work))).node != work.algebra.faulty
            ):
                demands.append(demand)
    return demands, list(met.values())


def _is_rule(work: Workspace, demand: PendingConstraint) -> bool:
    """A constraint on choice probabilities belongs to the region."""
    return work.binary and work.algebra.uses([demand.node], Op.PAIR, Op.CHOICE, Op.IN_HULL)


def _as_rule(work: Workspace, demand: PendingConstraint) -> Rule:
    node = work.algebra.nodes[demand.node]
    larger, smaller = node.arguments if node.op is Op.SUBTRACT else (demand.node, work.algebra.zero)
    truth = (Op.EQUAL, larger, smaller) if demand.equality else (Op.AT_MOST, smaller, larger)
    return Rule(0, work.algebra.apply(*truth, span=demand.span), demand.text, demand.span)


def _draft(
    work: Workspace,
    rules: list[Rule],
    demands: Sequence[PendingConstraint],
    derived: list[Quantity],
) -> Model:
    """The model with all listed states, before its constraints are settled."""
    spec = work.spec
    component: Component
    if work.binary:
        rules += [_as_rule(work, demand) for demand in demands if _is_rule(work, demand)]
        component, built_in = Region(work.choices, tuple(rules), spec.blocks["binary"].span), []
    else:
        component = _latent_states(work)
        built_in = built_in_quantities(work, component.process, work.emission.get())
    return Model(
        name=spec.name,
        graph=work.algebra.view(),
        components=(component,),
        scale=work.sets.scale,
        quantities=(*derived, *built_in),
        size=spec.design.size,
        theories=tuple(found for found in work.sets.predictions.values() if found),
        title=spec.title,
        citations=spec.citations,
        span=spec.span,
    )


def _latent_states(work: Workspace) -> LatentStates:
    states, process, emission = work.states, work.process.get(), work.emission.get()
    rows = tuple(map(tuple, emission.table[states.kept].tolist()))
    span = work.spec.blocks["errors"].span if "errors" in work.spec.blocks else None
    return LatentStates(
        work.choices,
        tuple(map(State, states.names, states.patterns, states.intransitive.tolist())),
        process,
        ErrorMatrix(rows, emission.free, span)
        if emission.matrix
        else IndependentErrors(rows, span),
    )


def _after_pins(work: Workspace, model: Model) -> Model:
    """A parameter pinned at zero may cut a chain in two, which then has no single long run."""
    (component,) = model.components
    if not isinstance(component, LatentStates):
        return model
    process = component.process
    pins = any(parameter.pinned for parameter in work.unknowns.table)
    if not (pins and process.edges and process.long_run):
        return model
    nodes = list({edge.node for edge in process.edges})
    ranges = intervals(work.algebra, nodes, work.unknowns.table)
    dead = {node for node, (_, high) in zip(nodes, ranges, strict=True) if high == 0}
    classes = classes_of(work, [edge for edge in process.edges if edge.node not in dead])
    if len(classes) == 1:
        return model
    quantities = tuple(quantity for quantity in model.quantities if quantity.kind != "prob")
    component = replace(component, process=replace(process, long_run=None))
    model = replace(model, components=(component,), quantities=quantities)
    if work.algebra.uses(nodes_of(model), Op.STATIONARY) or "initial" not in work.spec.blocks:
        raise not_unique(work, classes, process.span)
    return model


def _dimensions(
    work: Workspace,
    model: Model,
    demands: Sequence[PendingConstraint],
    trees: Sequence[Tree],
    idle: set[int],
) -> int:
    table = work.unknowns.table
    moving = {at for at, parameter in enumerate(table) if not parameter.pinned}
    if work.binary:
        demands = [*demands, *plain_demands(work, trees)]
    apart = {d: None for d in demands if idle and work.algebra.parameters_below([d.node]) & idle}
    feasibility.independent_equalities(work, list(apart))
    taken = feasibility.independent_equalities(
        work, [demand for demand in demands if demand not in apart]
    )
    left = len(moving - idle) - taken
    # A binary model's parameters can only narrow what its choice probabilities span.
    return len(work.choices) + min(left, 0) if work.binary else left
