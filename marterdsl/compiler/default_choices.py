"""Choices to check a spec against, when it has none and there are no data."""

from itertools import combinations, islice
from string import ascii_uppercase

from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.resolve import resolve_names
from marterdsl.compiler.symbols import Kind
from marterdsl.model import limits
from marterdsl.model.choice import Choice


def default_choices(spec: Spec) -> tuple[Choice, ...]:
    """All pairs of the stimuli that the spec describes or names, or else of A, B and C."""
    if spec.choices:
        return spec.choices
    names = set(spec.design.stimuli) or _named(spec)
    arities = [len(rule.variables.parts) for rule in spec.rules if rule.variables]
    wanted = 2 if spec.design.stimuli else max([3, *arities])
    names.update([a for a in ascii_uppercase if a not in names][: max(wanted - len(names), 0)])
    pairs = islice(combinations(sorted(names), 2), limits.CHOICES)
    return tuple(Choice.between(*pair) for pair in pairs)


def _named(spec: Spec) -> set[str]:
    """The stimuli that are named directly, or through choices such as AB and Civic_X."""
    names: set[str] = set()
    for kind, word, _ in resolve_names(spec).uses.values():
        if kind is Kind.STIMULUS:
            names.add(word)
        elif kind is Kind.CHOICE:
            names.update(word if len(word) == 2 else word.split("_") if "_" in word else ())
    return names - {""}
