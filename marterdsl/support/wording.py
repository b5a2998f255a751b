"""Small phrases that messages and results share."""

import re
import shlex
import sys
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
    """List the first few names, and shorten a very long one unless `whole` is set."""
    every = list(names)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    first = every[:most] if whole else map(shortened, every[:most])
    return ", ".join(name or "(empty)" for name in first) + more


def command_text(words: Iterable[str]) -> str:
    """A command line that can be pasted into the user's shell."""
    return " ".join(map(argument, words))


def argument(text: str) -> str:
    """One word of a command line, quoted for the user's shell.

    Double quotes are preferred, since sh, cmd and PowerShell all read them.
    """
    if sys.platform == "win32":
        return _windows_argument(text)
    if re.fullmatch(r"(?!=)[\w=:,./+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\]|!(?!=)', text) else f'"{text}"'


def _windows_argument(text: str) -> str:
    """Quote by the rules of cmd and of the C runtime, which splits a program's command line."""
    if re.fullmatch(r"[\w=:./\\+-]+", text):
        return text
    # cmd expands %NAME% even inside quotes, and ^ escapes a character only outside them.
    parts = text.split("%") if text.count("%") > 1 else [text]
    # Backslashes before a quote are doubled. So is a quote, as cmd would take \" to end the string.
    escaped = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", part).replace('"', '""') for part in parts)
    return "^%".join(f'"{part}"' for part in escaped)


def indexed(name: str, level: tuple[str, ...]) -> str:
    """The name of one copy of a parameter, such as `r[course, after]`."""
    return f"{name}[{', '.join(level)}]" if any(level) else name


def group_label(group: dict[str, str]) -> str:
    return ", ".join(f"{column} = {value}" for column, value in group.items())
