"""Which parameters a model really uses."""

from collections.abc import Sequence
from dataclasses import replace

from marterdsl.compiler.constraints.pending import PendingConstraint
from marterdsl.compiler.workspace import Workspace
from marterdsl.model.model import Model, Quantity, nodes_of


def idle_parameters(
    work: Workspace, model: Model, demands: Sequence[PendingConstraint]
) -> set[int]:
    """Those that neither enter the likelihood nor are tied to one that does."""
    below, count = work.algebra.parameters_below, len(work.unknowns.table)
    active = below(nodes_of(*model.components))
    if len(active) < count:
        groups = [below([demand.node]) for demand in demands if not demand.routine]
        while fresh := [
            group for group in groups if not group.isdisjoint(active) and not group <= active
        ]:
            work.problems.spend(len(groups))
            active.update(*fresh)
    return set(range(count)) - active


def with_parameters(
    work: Workspace, model: Model, demands: Sequence[PendingConstraint], idle: set[int]
) -> Model:
    """Add the table, and a quantity for each declared parameter that anything speaks of.

    An inherited derived name does not keep an idle parameter alive, but goes with it.
    """
    spec, table, below = work.spec, work.unknowns.table, work.algebra.parameters_below
    derived = [quantity for quantity in model.quantities if quantity.kind == "derived"]
    own = [quantity.node for quantity in derived if spec.derived[quantity.name] in spec.own]
    used = below([*nodes_of(*model.components), *own, *(d.node for d in demands if not d.routine)])
    loose = {at for at in idle if not table[at].pinned}
    gone = {
        q.name for q in derived if loose - used and not below([q.node]).isdisjoint(loose - used)
    }
    used |= below(quantity.node for quantity in derived if quantity.name not in gone)
    for name in gone:
        message = f"{name} is left out, as it needs a parameter that this model does not use"
        work.problems.warn(
            spec.derived[name].span, message, "extend a model that does not define it"
        )
    declared = []
    for name, entry in spec.parameters.items():
        position = work.unknowns.position[name]
        if position in used:
            declared.append(Quantity(name, work.unknowns.node(entry.parts[0]), "declared"))
        if position in loose and (position in used or entry in spec.own):
            state = (
                "affects no probability, so it cannot be estimated"
                if position in used
                else "is never used"
            )
            work.problems.warn(
                table[position].span,
                f"the parameter {name} {state}",
                "use it in the model, or remove it",
            )
    quantities = (
        *declared,
        *(quantity for quantity in model.quantities if quantity.name not in gone),
    )
    return replace(
        model, graph=work.algebra.freeze(), parameters=tuple(table), quantities=quantities
    )
