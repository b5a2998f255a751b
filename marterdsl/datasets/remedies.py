"""The options that an error offers, spelt so that they can be pasted into a shell."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from marterdsl.datasets.options import DataOptions, is_template
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.wording import command_text

Option = tuple[str, str]
"""An option's name, without its dashes, and its value."""

_REPEATABLE = ("by", "where", "column", "missing")


class Remediable(DataError):
    """An error that knows the first remedy that its hint offers, so that this can be tried."""

    remedy: Sequence[Option] = ()


def remediable(message: str, span: Span, hint: str | None, remedy: Sequence[Option]) -> Remediable:
    error = Remediable(message, span, hint)
    error.remedy = remedy
    return error


def spelt(*options: Option) -> str:
    words = []
    for name, value in options:
        # As a word by itself, an empty value is lost in PowerShell, and -x is taken for an option.
        joined = value[:1] in ("", "-")
        words += [f"--{name}={value}"] if joined else [f"--{name}", value]
    return command_text(words)


def column_name(name: str) -> str:
    """The name without the marks that options reserve, which matching ignores anyway."""
    return name if is_template(name) else re.sub(r'[:=+"{}!]+|\.\.+', "_", name)


def assigning(role: str, *columns: str, order: Iterable[str] = ()) -> Option:
    """With no columns, the option that gives the role to none."""
    values = value_list(order)
    return "column", f"{role}={'+'.join(map(column_name, columns))}{':' * bool(values)}{values}"


def filtering(column: str, value: str, *, keeps: bool = True) -> Option:
    return "where", f"{column_name(column)}{'=' if keeps else '!='}{value}"


def value_list(values: Iterable[str]) -> str:
    return ",".join(f'"{value}"' if "," in value else value for value in values)


def choice_entry(choice: Choice, name: str | None = None) -> str:
    """One entry of --choices."""

    def quoted(text: str) -> str:
        return f'"{text}"' if re.search(r"(?i),|\s(vs\.?|=)\s", text) else text

    sides = [choice.first, choice.second] if choice.first and choice.second else [choice.name]
    return (f"{quoted(name)} = " if name else "") + " vs ".join(map(quoted, sides))


def as_given(options: DataOptions) -> list[Option]:
    """The options that say how to read a file, as they would be typed."""
    found = [("by", name) for name in options.by]
    found += [filtering(f.column, v, keeps=f.keeps) for f in options.where for v in f.values]
    for role, given in options.column.items():
        order = f":{value_list(given.order)}" if given.order else ""
        found.append(("column", f"{role}={given.name or ''}{order}"))
    found += [("missing", value_list([code])) for code in options.missing]
    single = {
        "codes": value_list(options.codes or ()),
        "choices": ", ".join(choice_entry(pair, name) for name, pair in options.pairs.items()),
        "sheet": options.sheet,
        "encoding": options.encoding,
    }
    return found + [(name, value) for name, value in single.items() if value]


def parsed(options: Iterable[Option]) -> DataOptions:
    keywords: dict[str, Any] = {name: [] for name in _REPEATABLE}
    for name, value in options:
        keywords[name] = [*keywords[name], value] if name in _REPEATABLE else value
    return DataOptions.of(**keywords)
