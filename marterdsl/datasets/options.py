"""The options that say how to read a data file and which part of it to analyse."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypedDict, Unpack

from marterdsl.model.choice import Choice
from marterdsl.model.scale import FORCED_CHOICE, ResponseScale
from marterdsl.results.run import RunResult
from marterdsl.support.diagnostics import UsageError, did_you_mean

ROLES = (
    "participant",
    "session",
    "replicate",
    "time",
    "trial",
    "choice",
    "response",
    "left",
    "right",
    "first",
    "second",
    "chosen",
    "count",
    "chose_first",
    "chose_second",
)
REPLICATE_COLUMN = re.compile(r"replicate([0-9]{1,4})")
PLACEHOLDER = re.compile(r"\{(\w+)(?::([^{}]*))?\}")
EACH = {"pair": 2, "triple": 3, "quadruple": 4}


class Frame(Protocol):
    """A pandas or polars data frame."""

    @property
    def columns(self) -> Any: ...


Source = str | os.PathLike[str] | Frame | RunResult
DataSource = Source | Sequence[Source]
"""A path, a data frame, a `Dataset` (which has `columns` too), what `run` returned, or several."""


class DataKeywords(TypedDict, total=False):
    """The data options in Python, each with its command-line spelling or a plain value."""

    by: str | Sequence[str] | None
    where: str | Sequence[str] | Mapping[str, object] | None
    choices: str | Sequence[str | tuple[str, str] | Choice] | None
    each: str | None
    column: str | Sequence[str] | Mapping[str, str | tuple[str, Sequence[str]] | None] | None
    codes: str | Sequence[str | int] | None
    missing: str | Sequence[str | int] | None
    pair_sessions: bool
    sheet: str | int | None
    encoding: str | None


@dataclass(frozen=True)
class Assignment:
    """The column that the user gave a role."""

    name: str | None
    """A column, several joined by +, or a template. None gives the role to no column at all."""
    order: tuple[str, ...] = ()
    """The column's text values, first to last."""


class Filter(NamedTuple):
    column: str
    values: tuple[str, ...]
    keeps: bool = True
    """Whether the rows with one of these values are kept, or dropped."""


@dataclass(frozen=True)
class DataOptions:
    by: tuple[str, ...] = ()
    where: tuple[Filter, ...] = ()
    """A row is kept if it passes every filter."""
    choices: tuple[Choice, ...] | None = None
    pairs: Mapping[str, Choice] = field(default_factory=dict)
    """The stimuli that each of the data's names stands for, from entries like `Q1 = A vs B`."""
    each: str | None = None
    column: Mapping[str, Assignment] = field(default_factory=dict)
    codes: tuple[str, ...] | None = None
    missing: tuple[str, ...] = ()
    """What stands for a missing response, besides an empty cell and NA."""
    pair_sessions: bool = False
    sheet: str | None = None
    encoding: str | None = None
    scale: ResponseScale = FORCED_CHOICE
    """The responses that a choice can have."""

    @classmethod
    def of(cls, **keywords: Unpack[DataKeywords]) -> "DataOptions":
        for name in keywords.keys() - DataKeywords.__annotations__.keys():
            hint = did_you_mean(name, DataKeywords.__annotations__)
            raise UsageError(f"there is no option called {name}", hint=hint)
        each, sheet = keywords.get("each"), keywords.get("sheet")
        if each is not None:
            each = each.lower().removesuffix("s")
            if each not in EACH:
                raise UsageError(f"--each takes {', '.join(EACH)}, not {keywords['each']}")
        choices, pairs = _choices(keywords.get("choices"))
        return cls(
            by=tuple(dict.fromkeys(name.strip() for name in _many(keywords.get("by")))),
            where=_where(keywords.get("where")),
            choices=choices,
            pairs=pairs,
            each=each,
            column=_assignments(keywords.get("column")),
            codes=_codes(keywords.get("codes")),
            missing=tuple(
                code for text in _many(keywords.get("missing")) for code in _listed(text)
            ),
            pair_sessions=bool(keywords.get("pair_sessions")),
            sheet=None if sheet is None else str(sheet),
            encoding=_encoding(keywords.get("encoding")),
        )


def is_template(name: str) -> bool:
    return PLACEHOLDER.search(name) is not None


def _encoding(name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError):
        hint = "common ones are utf-8, cp1252, cp1250, cp1251, mac_roman, shift_jis and gbk"
        raise UsageError(f"--encoding knows no encoding called {name}", hint=hint) from None
    return name


def _many(value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [str(item) for item in value]
    return [str(value)]


_VERSUS = r"\s+vs\.?\s+"
_QUOTED, _BRACED = r'"[^"]*"', r"\{\w+:[^{}]*\}"


def _split(text: str, separator: str = ",") -> list[str]:
    """Split outside double quotes, which are kept, and outside braces."""
    parts, start = [], 0
    for match in re.finditer(f"{_QUOTED}|{_BRACED}|({separator})", text, re.IGNORECASE):
        if match[1]:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def _listed(text: str) -> list[str]:
    return [_unquoted(part) for part in _split(text)]


def _equations(option: str, form: str, value: object) -> list[tuple[str, str]]:
    found = []
    for text in _many(value):
        name, equals, rest = text.partition("=")
        if not (equals and name.strip()):
            raise UsageError(f"{option} takes {form}, not {text}")
        found.append((name.strip(), rest.strip()))
    return found


def _where(value: object) -> tuple[Filter, ...]:
    pairs: Iterable[tuple[str, object]]
    is_mapping = isinstance(value, Mapping)
    pairs = value.items() if is_mapping else _equations("--where", "COLUMN=VALUE", value)  # type: ignore[attr-defined]
    allowed: dict[str, list[str]] = {}
    for name, values in pairs:
        allowed.setdefault(str(name).lower(), []).extend(_many("" if values is None else values))
    return tuple(
        Filter(name.removesuffix("!").strip(), tuple(values), keeps=not name.endswith("!"))
        for name, values in allowed.items()
    )


def _assignments(value: object) -> dict[str, Assignment]:
    found: list[tuple[str, Assignment]] = []
    if isinstance(value, Mapping):
        for role, given in value.items():
            ordered = isinstance(given, tuple)
            made = Assignment(given[0], tuple(_many(given[1]))) if ordered else _assignment(given)
            found.append((role, made))
    else:
        found = [(role, _assignment(t)) for role, t in _equations("--column", "ROLE=NAME", value)]
    assignments: dict[str, Assignment] = {}
    for written, assignment in found:
        role = written.lower()
        if role not in ROLES and not REPLICATE_COLUMN.fullmatch(role):
            listed = f"the roles are {', '.join(ROLES)}, replicate1, replicate2, ..."
            hint = did_you_mean(role, ROLES) or f"the role comes first, then the column; {listed}"
            raise UsageError(f"--column knows no role called {written}", hint=hint)
        if assignments.setdefault(role, assignment) != assignment:
            raise UsageError(f"--column gives the role {role} to two columns")
        if len(set(assignment.order)) < len(assignment.order):
            raise UsageError(f"--column {role}={assignment.name} lists a value twice")
    return assignments


def _assignment(given: object) -> Assignment:
    name, *rest = _split("" if given is None else str(given), ":")
    return Assignment(_unquoted(name) or None, tuple(_listed(":".join(rest)) if rest else ()))


def _codes(value: object) -> tuple[str, str] | None:
    if value is None:
        return None
    codes = _listed(value) if isinstance(value, str) else _many(value)
    if len(codes) != 2 or codes[0] == codes[1] or not all(codes):
        message = f"--codes takes two different codes, not {','.join(codes)}"
        raise UsageError(message, hint="give what stands for 1, then for 2: --codes R,S")
    return codes[0], codes[1]


def _choices(
    value: str | Sequence[str | tuple[str, str] | Choice] | None,
) -> tuple[tuple[Choice, ...] | None, dict[str, Choice]]:
    """The distinct choices, and the pair that each name stands for. Names may share a pair."""
    choices: dict[object, Choice] = {}
    pairs: dict[str, Choice] = {}
    for entry in _split(value) if isinstance(value, str) else value or ():
        parts = _split(entry, r"\s=\s") if isinstance(entry, str) else []
        named = len(parts) == 2 and len(_split(parts[0], _VERSUS)) < len(_split(parts[1], _VERSUS))
        choice = _choice(parts[1] if named else entry)
        if _unquoted(parts[0]) in pairs if named else unordered(choice) in choices:
            raise UsageError(f"--choices has {parts[0] if named else choice.name} twice")
        choices.setdefault(unordered(choice), choice)
        if named:
            pairs[_unquoted(parts[0])] = choice
    return tuple(choices.values()) or None, pairs


def unordered(choice: Choice) -> object:
    """A key that is the same for A vs B and B vs A."""
    return frozenset((choice.first, choice.second)) if choice.first else choice.name


def _choice(entry: str | tuple[str, str] | Choice) -> Choice:
    if isinstance(entry, Choice):
        return entry
    is_text = isinstance(entry, str)
    names = [_unquoted(n) for n in _split(entry, _VERSUS)] if is_text else _many(entry)  # type: ignore[arg-type]
    if len(names) not in (1, 2) or not all(names) or len(set(names)) < len(names):
        hint = 'write pairs of different stimuli: --choices "A vs B, B vs C, C vs A"'
        raise UsageError(f"--choices cannot read the entry '{entry}'", hint=hint)
    return Choice.between(*names) if len(names) == 2 else Choice(names[0])
