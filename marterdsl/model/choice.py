"""A choice problem, which specs and data share."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Choice:
    """Response 1 prefers `first`. A problem that is only named has no stimuli."""

    name: str
    first: str | None = None
    second: str | None = None

    @classmethod
    def between(cls, first: str, second: str) -> "Choice":
        """`A vs B` is called AB; longer names join as Civic_X."""
        joint = "" if len(first) == len(second) == 1 else "_"
        return cls(f"{first}{joint}{second}", first, second)


def stimuli_of(choices: Iterable[Choice]) -> list[str]:
    """In order of first mention."""
    names = (name for choice in choices for name in (choice.first, choice.second))
    return [name for name in dict.fromkeys(names) if name is not None]
