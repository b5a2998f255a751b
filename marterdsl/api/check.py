"""`check`: every mistake in some specs."""

from marterdsl.api.sources import SpecSource, SpecSources, each_spec
from marterdsl.compiler import build, load_spec
from marterdsl.compiler.default_choices import default_choices
from marterdsl.results.check import CheckedSpec, CheckResult, Finding
from marterdsl.support.diagnostics import SpecError


def check(specs: SpecSources, *more: SpecSource) -> CheckResult:
    """Find the mistakes in each spec. A wrong spec raises nothing: see `ok` and `diagnostics`."""
    findings: dict[Finding, None] = {}
    checked = []
    for source in each_spec(specs, *more):
        assumed = None
        try:
            spec = load_spec(source)
            choices = default_choices(spec)
            assumed = None if spec.choices else [choice.name for choice in choices]
            problems = build(spec, choices).warnings
        except SpecError as error:
            problems = error.diagnostics
        findings |= dict.fromkeys(Finding.of(problem, str(source)) for problem in problems)
        errors = sum(problem.severity == "error" for problem in problems)
        warned = len(problems) - errors
        checked.append(
            CheckedSpec(spec=str(source), errors=errors, warnings=warned, stand_in=assumed)
        )
    return CheckResult(
        ok=not any(spec.errors for spec in checked), diagnostics=list(findings), specs=checked
    )
