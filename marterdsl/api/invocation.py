"""Writing the command line that repeats a Python call."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from marterdsl.model.choice import Choice
from marterdsl.support.wording import command_text


def command_line(command: str, operands: Iterable[object], keywords: Mapping[str, Any]) -> str:
    """An input that has no file, such as a data frame, is written as DATA or FIT.json."""
    words = ["marterdsl", command, *(_path(operand, "DATA") for operand in operands)]
    for keyword, value in keywords.items():
        flag = "--" + keyword.rstrip("_").replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            for text in _spellings(keyword, value):
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return command_text(words)


def _path(value: object, otherwise: str) -> str:
    return str(os.fspath(value)) if isinstance(value, str | os.PathLike) else otherwise


def _spellings(keyword: str, value: Any) -> Iterator[str]:
    """Yield the option's argument once for each time that the option must be repeated."""
    if keyword == "from_":
        yield _path(value, "FIT.json")
    elif isinstance(value, str) or not isinstance(value, Iterable):
        yield str(value)
    elif isinstance(value, Mapping):
        for name, entry in value.items():
            if keyword == "column" and isinstance(entry, tuple):
                yield f"{name}={entry[0]}:{','.join(entry[1])}"
            else:
                yield from (
                    f"{name}={one}" for one in _spellings("", "" if entry is None else entry)
                )
    elif keyword in ("choices", "codes"):
        yield ",".join(map(_choice, value))
    else:
        yield from map(str, value)


def _choice(entry: object) -> str:
    if isinstance(entry, Choice):
        entry = (entry.first, entry.second) if entry.first else entry.name
    if not isinstance(entry, tuple):
        return str(entry)
    # PowerShell 5 drops the quotes inside an argument, so they are used only where needed.
    return " vs ".join(name if name.isalnum() else f'"{name}"' for name in map(str, entry))
