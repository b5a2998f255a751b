"""The column names of a wide file, which say what question and showing each column holds.

A template such as `{choice}_{replicate}` matches them, as `names_pattern` does in tidyr's
`pivot_longer`. Each placeholder is a role, whose value is then read from the column's name.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from marterdsl.datasets.options import PLACEHOLDER
from marterdsl.support.diagnostics import UsageError

Labels = tuple[tuple[str, str], ...]
"""The value of each role that a column's name gives, sorted by role."""
Matches = Mapping[Labels, int]
"""The position of each column that a template matches."""

NUMBERED = ("session", "replicate", "trial")
_NAMED = ("choice", "left", "right", "first", "second")


def listed_values(template: str) -> dict[str, list[str]]:
    """The values that each placeholder lists, as `{session:pre,post}` does; else none."""
    return {
        role.lower(): [value.strip() for value in values.split(",") if value.strip()]
        for role, values in PLACEHOLDER.findall(template)
    }


def matches(template: str, names: Mapping[int, str]) -> Matches:
    pattern, found = _pattern(template), dict[Labels, int]()
    for position, name in names.items():
        if match := pattern.fullmatch(name):
            labels = tuple(sorted(match.groupdict().items()))
            if found.setdefault(labels, position) != position:
                message = (
                    f"{template} cannot tell the columns {names[found[labels]]} and {name} apart"
                )
                raise UsageError(message, hint="rename one, or add a placeholder for what differs")
    return found


@lru_cache
def _pattern(template: str) -> re.Pattern[str]:
    """Letter case does not matter, `*` matches any text, and `_` any punctuation or none."""
    values, roles = listed_values(template), [r.lower() for r, _ in PLACEHOLDER.findall(template)]
    if len(roles) > len(values) or not values.keys() <= {*NUMBERED, *_NAMED}:
        hint = f"each may be used once: {', '.join(f'{{{role}}}' for role in (*_NAMED, *NUMBERED))}"
        raise UsageError(f"--column cannot read the placeholders in {template}", hint=hint)
    texts: Sequence[str] = PLACEHOLDER.split(template)[::3]
    groups = [
        f"(?P<{role}>{'|'.join(map(re.escape, values[role])) or _any_value(role)})"
        for role in roles
    ]
    return re.compile(
        "".join(_literal(text) + group for text, group in zip(texts, [*groups, ""], strict=True)),
        re.IGNORECASE,
    )


def _any_value(role: str) -> str:
    return "(?<![0-9])[0-9]+(?![0-9])" if role in NUMBERED else ".+?"


def _literal(text: str) -> str:
    words = (re.escape(word).replace(r"\*", ".*") for word in re.split(r"[\s_.-]+", text))
    return r"[\s_.-]*".join(words)
