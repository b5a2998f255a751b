"""Small phrases that messages and results share."""

import re
from collections.abc import Iterable

_LONGEST = 80


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 3]}..."


def shown(text: str) -> str:
    """A cell's content, as a message quotes it."""
    return f'"{shortened(text)}"' if text else "an empty cell"


def listed(names: Iterable[str], most: int = 12, *, whole: bool = False) -> str:
    """The first few names, a very long one shortened unless they are wanted `whole`."""
    every = list(names)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    first = every[:most] if whole else map(shortened, every[:most])
    return ", ".join(name or "(empty)" for name in first) + more


def argument(text: str) -> str:
    """The text as it would be typed in a shell."""
    return text if re.fullmatch(r"[\w=:,./+-]*", text) else f'"{text}"'


def indexed(name: str, level: tuple[str, ...]) -> str:
    """The name of one copy of a parameter, such as `r[course, after]`."""
    return f"{name}[{', '.join(level)}]" if any(level) else name


def group_label(group: dict[str, str]) -> str:
    return ", ".join(f"{column} = {value}" for column, value in group.items())
