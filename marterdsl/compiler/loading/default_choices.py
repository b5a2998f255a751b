"""Choices to check a spec against, when it has none and there are no data."""

from itertools import combinations
from string import ascii_uppercase

from marterdsl.compiler.loading.spec import Spec
from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.model.choice import Choice


def default_choices(spec: Spec) -> tuple[Choice, ...]:
    """All pairs of the stimuli that the spec describes or names, or else of A, B and C."""
    if spec.choices:
        return spec.choices
    entries = [*spec.blocks.values(), *spec.derived.values(), *spec.constraints, *spec.rules]
    names = set(spec.design.stimuli) or {name for entry in entries for name in _named(entry)}
    arities = [len(found.parts) for rule in spec.rules for found in rule.every("variables")]
    wanted = 2 if spec.design.stimuli else max([3, *arities])
    names |= set(
        [name for name in ascii_uppercase if name not in names][: max(wanted - len(names), 0)]
    )
    pairs = combinations(sorted(names), 2)
    return tuple(
        Choice.between(*pair) for pair, _ in zip(pairs, range(limits.CHOICES), strict=False)
    )


def _named(entry: Tree) -> set[str]:
    names: set[str] = set()
    hidden: set[str] = set()
    for tree in entry.walk():
        if tree.kind == "variables":
            hidden |= {part.word for part in tree.parts}
        elif tree.kind == "ranking":
            names |= {part.word for part in tree.parts}
        elif tree.kind == "call" and tree.parts[0].word == "P":
            names |= (
                {part.word for part in tree.parts[1:]}
                if len(tree.parts) > 2
                else _paired(tree.parts[1])
            )
        elif tree.kind == "rate" or (tree.kind == "index" and tree.parts[0].word == "error"):
            names |= {
                name for selector in tree.every("selector") for name in _paired(selector.parts[0])
            }
    return names - hidden - {""}


def _paired(choices: Tree) -> set[str]:
    """The stimuli behind choice names such as AB and Civic_X."""
    words = [tree.word for tree in choices.walk()]
    return {
        name
        for word in words
        for name in (word if len(word) == 2 else word.split("_") if "_" in word else ())
    }
