"""Building a spec's model, and those of the models that it is a special case of."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from marterdsl.compiler.default_choices import default_choices
from marterdsl.compiler.finishing.hashing import model_hash
from marterdsl.compiler.loading.loader import read_spec
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.passes import Compiled, run_passes
from marterdsl.compiler.problems import Halt, Problems
from marterdsl.compiler.settings import with_pins
from marterdsl.language.files import locate
from marterdsl.language.syntax.source import Source
from marterdsl.model import limits
from marterdsl.model.choice import Choice
from marterdsl.model.components import LatentStates
from marterdsl.model.model import Model
from marterdsl.support.diagnostics import Diagnostic, SpecError, UsageError

Settings = Mapping[str, float]


def load_spec(name: str | Path) -> Spec:
    """The spec at a path, or the bundled one of that name."""
    return _verified(read_spec(locate(name)))


def parse_spec(text: str, name: str = "spec.marter") -> Spec:
    """A spec from its text. The files that it names are sought beside `name`."""
    return _verified(read_spec(Source(name, text)))


def _verified(spec: Spec) -> Spec:
    if spec.mistakes:
        build(spec, default_choices(spec))  # Raises them, along with those that compiling finds.
    return spec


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
        message = f"a model may have at most {limits.CHOICES} choices"
        hint = "use --each triple, or pick some with --choices"
        raise SpecError(f"{message}, and the data hold {len(wanted):,}", spec.span, hint)
    problems = Problems([*spec.mistakes, *spec.not_unicode])
    compiled = _attempt(with_pins(spec, fixed), wanted, values, problems, lenient=False)
    if compiled is None:
        raise _failure(spec, problems.in_order())
    warnings = tuple(problem for problem in problems.in_order() if not _pin(problem))
    parent = _parent(spec, wanted, values, fixed, problems.steps)
    return compiled._replace(model=_hashed(replace(compiled.model, warnings=warnings), parent))


def _attempt(
    spec: Spec, choices: Sequence[Choice], values: Settings, problems: Problems, *, lenient: bool
) -> Compiled | None:
    with suppress(Halt), problems.noting():
        return run_passes(spec, choices, values, problems, lenient=lenient)
    return None


def _parent(
    child: Spec, choices: Sequence[Choice], values: Settings, fixed: Settings, steps: int
) -> Model | None:
    """The model that `child` is a special case of, without the pins that mean nothing in it."""
    if child.parent is None:
        return None
    spec, problems = replace(child.parent, design=child.design), Problems(steps=steps)
    if compiled := _attempt(with_pins(spec, fixed), choices, values, problems, lenient=True):
        return _hashed(compiled.model, _parent(spec, choices, values, fixed, problems.steps))
    refused = {_pin(problem) for problem in problems.in_order() if problem.severity == "error"}
    if refused.isdisjoint(fixed):
        raise _failure(spec, problems.in_order())
    others = {name: value for name, value in fixed.items() if name not in refused}
    return _parent(child, choices, values, others, problems.steps)


def _hashed(model: Model, parent: Model | None) -> Model:
    model = replace(model, parent=parent)
    return replace(model, hash=model_hash(model))


def _pin(problem: Diagnostic) -> str | None:
    return problem.span.pin if problem.span else None


def _failure(spec: Spec, found: Sequence[Diagnostic]) -> SpecError | UsageError:
    """If only pins are at fault, the mistake is in the call and not in the spec."""
    errors = [problem for problem in found if problem.severity == "error"]
    if all(map(_pin, errors)):
        return UsageError(Diagnostic(f"--fix {_pin(p)}: {p.message}", None, p.hint) for p in errors)
    return SpecError(replace(p, span=p.span or spec.span) for p in found if not _pin(p))
