"""Building a spec's model, and those of the models that it is a special case of."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from marterdsl.compiler.hashing import model_hash
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import Halt, Problems
from marterdsl.compiler.settings import FIX
from marterdsl.compiler.stages import Compiled, compile_one
from marterdsl.model import limits
from marterdsl.model.choice import Choice
from marterdsl.model.components import LatentStates
from marterdsl.model.model import Model
from marterdsl.support.diagnostics import Diagnostic, SpecError, UsageError

Settings = Mapping[str, float]


def build(
    spec: Spec,
    choices: Sequence[Choice] | None = None,
    values: Settings | None = None,
    fixed: Settings | None = None,
) -> Model:
    """`choices` serve a spec that has none. `values` are those of --set, and `fixed` of --fix."""
    return compile_spec(spec, choices, values or {}, fixed or {}).model


def settable(model: Model) -> set[str]:
    """The names that can take a value from a fit. A `by` parameter's copies go by its bare name."""
    names = {parameter.name for parameter in model.parameters if not parameter.pinned}
    if any(name.startswith("prob[") for name in names):
        # The last state's probability follows from the others, and is taken as a check on them.
        last = {(len(component.states) - 1,) for component in model.components_of(LatentStates)}
        names |= {q.name for q in model.quantities if q.kind == "prob" and q.states in last}
    return names


def compile_spec(
    spec: Spec, choices: Sequence[Choice] | None, values: Settings, fixed: Settings
) -> Compiled:
    wanted = spec.choices or tuple(choices or ())
    if not wanted:
        hint = "add a design block with choices A vs B, ..., or give data to take the pairs from"
        raise SpecError(f"{spec.name} has no choices of its own", spec.span, hint)
    if len(wanted) > limits.CHOICES:
        message = (
            f"a model may have at most {limits.CHOICES} choices, and the data hold {len(wanted):,}"
        )
        raise SpecError(message, spec.span, "use --each triple, or pick some with --choices")
    problems = Problems(spec.mistakes)
    model, absorbed = _attempt(spec, wanted, values, fixed, problems)
    warnings = tuple(problem for problem in problems.in_order() if not _is_pin(problem))
    lineage, ancestor = [replace(model, warnings=warnings)], spec.parent
    while ancestor:
        lineage.append(
            _parent(replace(ancestor, design=spec.design), wanted, values, fixed, problems)
        )
        ancestor = ancestor.parent
    parent = None
    for model in reversed(lineage):
        model = replace(model, parent=parent)
        parent = model = replace(model, hash=model_hash(model))
    return Compiled(model, absorbed)


def _attempt(
    spec: Spec,
    choices: Sequence[Choice],
    values: Settings,
    fixed: Settings,
    problems: Problems,
    lenient: bool = False,
) -> Compiled:
    with suppress(Halt), problems.noting():
        return compile_one(spec, choices, problems, values, fixed, lenient=lenient)
    found = [
        problem if problem.span else replace(problem, span=spec.span)
        for problem in problems.in_order()
    ]
    errors = [problem for problem in found if problem.severity == "error"]
    if lenient or not all(map(_is_pin, errors)):
        raise SpecError(
            found if lenient else [problem for problem in found if not _is_pin(problem)]
        )
    raise UsageError(
        Diagnostic(f"{p.span and p.span.file}: {p.message}", None, _pin_hint(p.hint))
        for p in errors
    )


def _parent(
    spec: Spec, choices: Sequence[Choice], values: Settings, fixed: Settings, spent: Problems
) -> Model:
    """A pin that means nothing in the parent is left out there."""
    problems = Problems()
    problems.steps = spent.steps
    try:
        return _attempt(spec, choices, values, fixed, problems, lenient=True).model
    except SpecError as error:
        refused = {p.span.file for p in error.diagnostics if p.span and p.severity == "error"}
        others = {name: value for name, value in fixed.items() if FIX + name not in refused}
        if len(others) == len(fixed):
            raise
        return _parent(spec, choices, values, others, spent)
    finally:
        spent.steps = problems.steps


def _is_pin(problem: Diagnostic) -> bool:
    return problem.span is not None and problem.span.file.startswith(FIX)


def _pin_hint(hint: str | None) -> str | None:
    return (
        "marterdsl compile lists the model's parameters"
        if hint and hint.startswith("declare it")
        else hint
    )
