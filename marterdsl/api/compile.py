"""`compile`: the states, parameters, constraints and matrices that a spec compiles to."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from marterdsl.api.contrast import contrast
from marterdsl.api.settings import Assignments, SavedFit, Settings
from marterdsl.api.sources import SpecSource, SpecSources, each_spec
from marterdsl.compiler import Spec, load_spec
from marterdsl.compiler.assemble import compile_spec
from marterdsl.compiler.default_choices import default_choices
from marterdsl.model import matrices
from marterdsl.model.choice import Choice
from marterdsl.model.components import Component, LatentStates, Region
from marterdsl.model.model import Model, Parameter, TheoryMap
from marterdsl.results import compile as results
from marterdsl.results.check import Finding
from marterdsl.results.contrast import ContrastResult
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import UsageError


def compile(
    spec: SpecSources,
    *more: SpecSource,
    set: Assignments = None,
    fix: Assignments = None,
    from_: SavedFit = None,
    choices: str | Sequence[str | tuple[str, str]] | None = None,
) -> results.CompileResult | ContrastResult:
    """A spec's states, parameters, constraints and matrices.

    Given several specs, it tells which true patterns only one of them allows, and which choices
    separate them. `choices`, such as "A vs B, B vs C", serves a spec that would take its choices
    from the data.
    """
    sources, settings = each_spec(spec, *more), Settings.of(set, fix, from_)
    if not sources:
        raise UsageError("compile needs a spec")
    specs = list(map(load_spec, sources))
    leading = next((one for one in specs if one.choices), specs[0])
    assumed = leading.choices is None and choices is None
    if len(specs) == 1:
        return compile_loaded(leading, choices_for(leading, choices), settings, assumed=assumed)
    if settings.values or from_ is not None:
        message = "the patterns that a spec allows do not depend on --set or --from"
        raise UsageError(message, hint="leave it out, or use --fix to pin a value in every spec")
    wanted = choices_for(leading, choices) or ()
    return contrast(_by_name(specs, sources), wanted, settings, assumed=assumed)


def _by_name(specs: Sequence[Spec], sources: Sequence[SpecSource]) -> dict[str, Spec]:
    """Models that share a name go by their files."""
    names, found = [spec.name for spec in specs], {}
    for spec, source in zip(specs, sources, strict=True):
        name = spec.name if names.count(spec.name) == 1 else str(source)
        if name in found:
            raise UsageError(f"{name} is given twice", hint="name each spec once")
        found[name] = spec
    return found


def compile_loaded(
    spec: Spec, choices: Sequence[Choice] | None, settings: Settings, *, assumed: bool = False
) -> results.CompileResult:
    given = settings.values_for(spec, choices)
    model, absorbed = compile_spec(spec, choices, given, settings.fixed)
    derived = [quantity for quantity in model.quantities if quantity.kind == "derived"]
    values = matrices.values_of(model, [quantity.node for quantity in derived]).tolist()
    return results.CompileResult(
        name=model.name,
        title=model.title,
        citations=list(model.citations),
        hash=model.hash,
        parent=model.parent.name if model.parent else None,
        choices=[choice.name for choice in model.choices],
        stimuli=[[c.first, c.second] if c.first and c.second else None for c in model.choices],
        assumed_choices=assumed,
        parameters=list(map(_parameter, model.parameters)),
        derived={
            quantity.name: _finite(value) for quantity, value in zip(derived, values, strict=True)
        },
        n_free=model.n_free,
        constraints=_constraints(model, absorbed),
        theories=list(map(_theory, model.theories)),
        warnings=[Finding.of(warning, spec.name) for warning in model.warnings],
        **_component_fields(model, *model.components),
    )


def _component_fields(model: Model, component: Component) -> dict[str, Any]:
    if isinstance(component, Region):
        rules, empty = [rule.text for rule in component.rules], results.ModelMatrices()
        return {"kind": "binary", "clock": None, "states": [], "rules": rules, "matrices": empty}
    return {
        "kind": component.process.kind,
        "clock": component.process.clock,
        "states": [
            results.CompiledState(name=s.name, pattern=s.pattern, intransitive=s.intransitive)
            for s in component.states
        ],
        "rules": [],
        "matrices": _matrices(model, component),
    }


def choices_for(
    spec: Spec, given: str | Sequence[str | tuple[str, str]] | None
) -> Sequence[Choice] | None:
    if given is None:
        return default_choices(spec)
    if spec.choices:
        raise UsageError(f"{spec.name} has choices of its own", hint="leave out --choices")
    from marterdsl.datasets.options import DataOptions

    return DataOptions.of(choices=given).choices


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _parameter(parameter: Parameter) -> results.CompiledParameter:
    return results.CompiledParameter(
        name=parameter.name,
        value=parameter.value,
        lower=_finite(parameter.lower),
        upper=_finite(parameter.upper),
        by=list(parameter.by),
        level_values={", ".join(level): value for level, value in parameter.level_values},
        declared=parameter.declared,
    )


def _constraints(model: Model, absorbed: Sequence[str]) -> list[results.CompiledConstraint]:
    kept = sorted(model.constraints, key=lambda constraint: constraint.implied)
    return [
        *(results.CompiledConstraint(text=text, origin="absorbed") for text in absorbed),
        *(
            results.CompiledConstraint(text=c.text, origin="implied" if c.implied else "written")
            for c in kept
        ),
    ]


def _theory(theory: TheoryMap) -> results.TheoryPatterns:
    patterns = [
        results.TheoryPattern(
            pattern=s.pattern, lower=s.lower, upper=s.upper, witness=dict(s.witness)
        )
        for s in theory.stretches
    ]
    return results.TheoryPatterns(
        theory=theory.text, ranging=list(theory.ranging), patterns=patterns
    )


def _matrices(model: Model, component: LatentStates) -> results.ModelMatrices:
    process = component.process
    return results.ModelMatrices(
        start=_known(matrices.values_of(model, process.start)),
        transition=_known(matrices.transition_matrix(model, process)),
        stationary=_known(
            matrices.values_of(model, process.long_run) if process.long_run else None
        ),
        error=_known(matrices.error_matrix(model, component)),
        rates=_known(matrices.rate_matrix(model, process) if process.kind == "rates" else None),
    )


def _known(array: Floats | None) -> Any:
    """None if any value is missing. What is zero but for rounding becomes zero."""
    if array is None or not np.isfinite(array).all():
        return None
    return np.where((array > -1e-15) & (array <= 0), 0.0, array).tolist()
