"""What the names of data files say about their order. A shell lists them alphabetically."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from marterdsl.datasets.options import Source

_MONTHS = "january february march april may june july august september october november december"
_SHORT_MONTHS = " ".join(month[:3] for month in _MONTHS.split())
_MONTH = f"(?:{_MONTHS} {_SHORT_MONTHS})".replace(" ", "|")
_DATE = re.compile(
    r"(?<![0-9])(?:"
    r"(?P<sortable>(?:19|20)[0-9]{2}[-._]?[01][0-9][-._]?[0-3][0-9](?:[-._ t]?[0-9]{6})?)"
    r"|[0-3]?[0-9]([-._ ]?)[0-3]?[0-9]\2(?:19|20)[0-9]{2}"
    r"|[0-3][0-9]([-._]?)[0-3][0-9]\3[0-9]{2}"
    rf"|[0-3]?[0-9][-._ ]?{_MONTH}[-._ ]?[0-9]{{2,4}}"
    r")(?![0-9])"
)
_SEQUENCES = (
    "baseline pre mid post followup",
    "pretest posttest",
    "before during after",
    "test retest",
    "vorher nachher",
    "mon tue wed thu fri sat sun",
    "monday tuesday wednesday thursday friday saturday sunday",
    _MONTHS,
    _SHORT_MONTHS,
    "one two three four five six seven eight nine ten",
)
"""Words whose order in time is not alphabetical."""


def unsortable_date(name: str) -> str:
    """A date such as 30-01-2024 or 013024 in the name, which does not sort in order of time."""
    found = _DATE.search(Path(name).name.casefold())
    return found[0] if found and not found["sortable"] else ""


def in_numerical_order(sources: list[Source]) -> list[Source]:
    """Put day2 before day10. Files whose names differ in more than numbers keep their places."""
    series: dict[tuple[str, str], list[tuple[list[int], int]]] = {}
    for place, source in enumerate(sources):
        name = os.fspath(source).casefold() if isinstance(source, str | os.PathLike) else ""
        numbers = [int(number) for number in re.findall("[0-9]+", name)]
        form = re.sub("[0-9]+", "0", name), unsortable_date(name)
        series.setdefault(form, []).append((numbers, place))
    ordered = list(sources)
    for files in series.values():
        for (_, place), (_, taken) in zip(files, sorted(files), strict=True):
            ordered[place] = sources[taken]
    return ordered


def doubtful_step(steps: Sequence[tuple[str, str]]) -> tuple[str, str] | None:
    """Of pairs of files that follow each other, one whose names suggest the opposite order."""
    dated = [(a, b) for a, b in steps if unsortable_date(a) != unsortable_date(b)]
    if dated and all(a < b for a, b in dated):
        return dated[0]
    return next((step for step in steps if _goes_back(*step) and step not in dated), None)


def _goes_back(earlier: str, later: str) -> bool:
    """Whether the first number or word in which the names differ is a step back."""
    parts = (re.findall(r"[0-9]+|[^\W\d_]+", name.casefold()) for name in (earlier, later))
    for a, b in zip(*parts, strict=False):
        if a.isdecimal() and b.isdecimal():
            if int(a) != int(b):
                return int(a) > int(b)
        elif a != b:
            orders = (words for words in map(str.split, _SEQUENCES) if {a, b} <= set(words))
            return a < b and any(words.index(a) > words.index(b) for words in orders)
    return False
