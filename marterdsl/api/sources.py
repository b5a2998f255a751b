"""The ways in which a caller may name specs."""

from collections.abc import Sequence
from pathlib import Path

SpecSource = str | Path
SpecSources = SpecSource | Sequence[SpecSource]


def each_spec(sources: SpecSources, *more: SpecSource) -> list[SpecSource]:
    return [*([sources] if isinstance(sources, str | Path) else sources), *more]
