"""`compile` on several specs: the patterns and choices that tell their models apart."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from marterdsl.api.settings import Settings
from marterdsl.compiler import Spec
from marterdsl.compiler.states.contrast import allowed_patterns, separating_choices
from marterdsl.model.choice import Choice, stimuli_of
from marterdsl.model.patterns import to_rows
from marterdsl.results import contrast as results
from marterdsl.results.check import Finding
from marterdsl.results.rankings import ranking, sides_of
from marterdsl.support.diagnostics import SpecError


def contrast(
    specs: Mapping[str, Spec], choices: Sequence[Choice], settings: Settings, *, assumed: bool
) -> results.ContrastResult:
    """`choices` set the order of every pattern's digits, and serve the specs that have none."""
    models = {name: settings.build(spec, choices) for name, spec in specs.items()}
    allowed = {name: allowed_patterns(model, choices) for name, model in models.items()}
    _verify_stimuli(specs, choices)
    sides, cyclic = sides_of(choices), {p: c for own in allowed.values() for p, c in own.items()}
    patterns = [
        results.AllowedPattern(
            pattern=pattern,
            ranking=None if intransitive else ranking(sides, pattern),
            intransitive=intransitive,
            models=[name for name in models if pattern in allowed[name]],
        )
        for pattern, intransitive in sorted(cyclic.items())
    ]
    contrasted = [
        results.ContrastedModel(
            name=name,
            hash=model.hash,
            only=[entry.pattern for entry in patterns if entry.models == [name]],
            digits="".join(
                digits[0] if len(set(digits)) == 1 else "?"
                for digits in zip(*allowed[name], strict=True)
            ),
        )
        for name, model in models.items()
    ]
    warned = {warning: name for name, model in models.items() for warning in model.warnings}
    return results.ContrastResult(
        choices=[choice.name for choice in choices],
        stimuli=[list(pair) if pair else None for pair in sides],
        assumed_choices=assumed,
        models=contrasted,
        patterns=patterns,
        pairs=[_separation(*pair, allowed, choices) for pair in combinations(contrasted, 2)],
        warnings=[Finding.of(warning, name) for warning, name in warned.items()],
    )


def _verify_stimuli(specs: Mapping[str, Spec], choices: Sequence[Choice]) -> None:
    """Patterns mean the same only if no two specs describe one stimulus differently."""
    for name in stimuli_of(choices):
        described = [
            (label, stimulus)
            for label, spec in specs.items()
            if (stimulus := spec.design.stimuli.get(name)) and stimulus.attributes
        ]
        for (one, a), (other, b) in combinations(described, 2):
            if a.branches != b.branches or any(
                b.attributes.get(key, value) != value for key, value in a.attributes.items()
            ):
                message = f"{one} and {other} describe the stimulus {name} differently"
                hint = "put the stimuli and the design in one file, and let each spec extend it"
                raise SpecError(message, specs[other].span, hint)


def _separation(
    first: results.ContrastedModel,
    second: results.ContrastedModel,
    allowed: Mapping[str, Mapping[str, bool]],
    choices: Sequence[Choice],
) -> results.Separation:
    a, b = allowed[first.name].keys(), allowed[second.name].keys()
    digits = zip(choices, first.digits, second.digits, strict=True)
    needed = separating_choices(*(to_rows(list(own), len(choices)) for own in (a, b)))
    return results.Separation(
        first=first.name,
        second=second.name,
        only_first=sorted(a - b),
        only_second=sorted(b - a),
        n_shared=len(a & b),
        opposed=[choice.name for choice, *both in digits if sorted(both) == ["1", "2"]],
        separating=[choices[at].name for at in needed],
    )
