"""Which parameters a model really uses, and how many of them are free."""

from collections.abc import Sequence
from dataclasses import replace

from marterdsl.compiler.blocks.region import unconditional_constraints
from marterdsl.compiler.constraints.feasibility import independent_equalities
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.pending import PendingConstraint
from marterdsl.model.graph import Op, Reference
from marterdsl.model.model import Model, Quantity, nodes_of


def add_parameters(
    context: Context,
    model: Model,
    constraints: Sequence[PendingConstraint],
    remaining: Sequence[PendingConstraint],
) -> Model:
    """`remaining` are those of the constraints that the parameters' bounds do not say in full."""
    likelihood, tying = nodes_of(*model.components), [c.node for c in constraints if not c.routine]
    idle = _idle_parameters(context, likelihood, tying)
    n_free = _count_free(context, remaining, idle)
    quantities = _quantities(context, model.quantities, [*likelihood, *tying], idle)
    graph, parameters = context.algebra.freeze(), tuple(context.parameters)
    return replace(model, graph=graph, parameters=parameters, quantities=quantities, n_free=n_free)


def _idle_parameters(context: Context, likelihood: set[int], tying: Sequence[int]) -> set[int]:
    """Those that neither enter the likelihood nor are tied by a constraint to one that does."""
    below, count = context.algebra.parameters_below, len(context.parameters)
    active = below(likelihood)
    groups = [below([node]) for node in tying] if len(active) < count else []
    while fresh := [group for group in groups if group & active and not group <= active]:
        context.problems.spend(len(groups))
        active.update(*fresh)
    return set(range(count)) - active


def _count_free(context: Context, constraints: Sequence[PendingConstraint], idle: set[int]) -> int:
    """The parameters that can move, less the rank of the equalities among them."""
    below, binary = context.algebra.parameters_below, context.spec.is_binary
    moving = {at for at, parameter in enumerate(context.parameters) if not parameter.pinned}
    if binary:
        constraints = [*constraints, *unconditional_constraints(context)]
    apart = {c: None for c in constraints if idle and below([c.node]) & idle}
    independent_equalities(context, list(apart))  # They must be feasible, but take nothing away.
    rank = independent_equalities(context, [c for c in constraints if c not in apart])
    left = len(moving - idle) - rank
    # A binary model's parameters can only narrow what its choice probabilities span.
    return context.sets.width + min(left, 0) if binary else left


def _quantities(
    context: Context, quantities: Sequence[Quantity], roots: Sequence[int], idle: set[int]
) -> tuple[Quantity, ...]:
    """Put in front a quantity for each declared parameter that the roots or a derived name use.

    An inherited derived name that needs an otherwise unused parameter is dropped with it.
    """
    spec, below, warn = context.spec, context.algebra.parameters_below, context.problems.warn
    own = {entry for statement in spec.statements for entry in statement.children}
    derived = {name: context.derived[entry] for name, entry in spec.derived.items()}
    used = below([*roots, *(node for name, node in derived.items() if spec.derived[name] in own)])
    loose = {at for at in idle if not context.parameters[at].pinned}
    unused = loose - used
    gone = {name for name, node in derived.items() if unused and below([node]) & unused}
    used |= below(node for name, node in derived.items() if name not in gone)
    for name in gone:
        message = f"{name} is left out, as it needs a parameter that this model does not use"
        warn(spec.derived[name].span, message, "extend a model that does not define it")
    declared = []
    for name, entry in spec.parameters.items():
        position, span = context.positions[name], entry.name.span
        fault = "is never used"
        if position in used:
            node = context.algebra.add(Op.PARAMETER, payload=Reference(position), span=span)
            declared.append(Quantity(name, node, "declared"))
            fault = "affects no probability, so it cannot be estimated"
        if position in loose and (position in used or entry in own):
            warn(span, f"the parameter {name} {fault}", "use it in the model, or remove it")
    return (*declared, *(quantity for quantity in quantities if quantity.name not in gone))
