"""The passes that turn one spec into one model, in their order.

A pass reports its mistakes and returns what it could make, so that later passes can report theirs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from marterdsl.compiler.blocks.errors import compile_errors
from marterdsl.compiler.blocks.parameters import declare_parameters
from marterdsl.compiler.blocks.process import compile_process, recheck_chain
from marterdsl.compiler.blocks.region import compile_rules
from marterdsl.compiler.blocks.scope import Scope
from marterdsl.compiler.constraints.bounds import tighten_bounds
from marterdsl.compiler.constraints.feasibility import is_identity
from marterdsl.compiler.constraints.values import complete_values, verify_values
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.pending import PendingConstraint, conjuncts, lower_constraint
from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.finishing.model import compacted, draft_model, without_states
from marterdsl.compiler.finishing.usage import add_parameters
from marterdsl.compiler.loading.spec import IMPORTS, STATE_BLOCKS, Spec
from marterdsl.compiler.problems import Halt, Problems
from marterdsl.compiler.resolve import resolve_names
from marterdsl.compiler.settings import apply_values
from marterdsl.compiler.states.removal import remove_states
from marterdsl.compiler.states.selection import list_states
from marterdsl.compiler.states.sets import Sets
from marterdsl.compiler.theories.user_defined import verify_theory
from marterdsl.language.syntax import ast
from marterdsl.model.algebra import Algebra
from marterdsl.model.choice import Choice
from marterdsl.model.model import Constraint, Model

_BLOCK_PASSES = {ast.Process: compile_process, ast.Errors: compile_errors}


class Compiled(NamedTuple):
    model: Model
    absorbed: tuple[str, ...] = ()
    """The written constraints that removed states, pinned parameters or held already."""


def run_passes(
    spec: Spec,
    choices: Sequence[Choice],
    values: Mapping[str, float],
    problems: Problems,
    *,
    lenient: bool,
) -> Compiled:
    """Raises Halt if there are mistakes. If `lenient`, values for unknown names are ignored."""
    # A syntax error stops the passes at the first one that needs the statement that was lost.
    _halt_if(spec.lost(*IMPORTS))
    symbols = resolve_names(spec)
    for error in symbols.errors:
        problems.report(error)
    numbers = Expressions(Algebra(), problems, symbols)
    for theory in spec.theories.values():
        verify_theory(theory, numbers)
    parameters = declare_parameters(spec, numbers)
    _halt_if(spec.lost(ast.Stimuli, ast.Design, ast.Binary))
    _halt_if(spec.is_binary and spec.lost(*STATE_BLOCKS))
    if spec.base and spec.base.choices and not spec.choices:
        message = (
            "this block replaces the parent's, so the model now takes its choices from the data"
        )
        hint = "repeat the parent's choices line here"
        problems.warn(spec.blocks[ast.Design].span, message, hint)

    # States are removed before the blocks are compiled, so that they get no free parameters.
    sets = Sets(spec, choices, numbers)
    written = {part: tree for tree in spec.constraints for part in conjuncts(tree)}
    states, met = remove_states(list_states(spec, sets), list(written), numbers)
    for part in met:
        del written[part]
    positions = {parameter.name: at for at, parameter in enumerate(parameters)}
    algebra = Algebra(problems.spend)
    context = Context(algebra, problems, spec, symbols, sets, states, parameters, positions)
    context, constraints = _compile_blocks(context, written)
    rules, constraints = compile_rules(context, constraints)
    _halt_if(spec.lost_constraints)

    model = None if problems.errors else draft_model(context, rules)
    equations: list[PendingConstraint] = []
    if model:
        context, equations = apply_values(context, values, model.quantities, lenient)
    constraints = [*context.implied, *constraints]
    context, remaining, absorbed = tighten_bounds(context, constraints)
    context = complete_values(context, [*remaining, *equations], given=values)
    verify_values(context, constraints, equations)
    if model is None or problems.errors:
        raise Halt

    identities = {c: c.subject for c in remaining if is_identity(context, c)}
    absorbed += [c.text for c, subject in identities.items() if subject is None]
    remaining = [c for c in remaining if c not in identities]
    kept = [Constraint(c.node, c.equality, c.text, bool(c.subject), c.span) for c in remaining]
    model = recheck_chain(context, replace(model, constraints=tuple(kept)))
    model = add_parameters(context, model, constraints, remaining)
    model = compacted(without_states(model, states.kept.tolist()))
    return Compiled(model, (*(part.text for part in met), *absorbed))


def _halt_if(lost: bool) -> None:
    if lost:
        raise Halt


def _compile_blocks(
    context: Context, written: Mapping[ast.Expression, ast.Expression]
) -> tuple[Context, list[PendingConstraint]]:
    """Compile the derived names, the blocks and the constraints, each after all that it uses.

    `written` gives each conjunct the constraint that it is a part of.
    """
    spec, constraints = context.spec, []
    blocks = [form for form in _BLOCK_PASSES if not (spec.is_binary or spec.lost(form))]
    derived: list[ast.Definition] = []
    for unit in context.symbols.in_order([*written.values(), *spec.derived.values(), *blocks]):
        if isinstance(unit, ast.Definition):
            derived.append(unit)
        elif unit in blocks:
            context, derived = _BLOCK_PASSES[unit](_lower_derived(context, derived)), []
    context = _lower_derived(context, derived)
    scope = Scope(context)
    for part in written:
        with context.problems.noting(part):
            constraints.append(lower_constraint(part, scope))
    return context, [c for c in constraints if c.node != context.algebra.faulty]


def _lower_derived(context: Context, definitions: Sequence[ast.Definition]) -> Context:
    scope = Scope(replace(context, derived=dict(context.derived)))
    for definition in definitions:
        scope.derived[definition] = scope.lower(definition.value)
    return scope.context
