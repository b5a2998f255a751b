"""Whether the parts of a saved result agree with each other, which a JSON Schema cannot say.

A path such as `matrices.transition.*` names attributes in turn, and `*` stands for each entry.
"""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from marterdsl.support.diagnostics import DataError, Span

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Shown = TypeVar("Shown")

REMEDY = "if the file was edited, undo the edit or run its command again"

_BY_STATE = "states matrices.stationary matrices.transition matrices.transition.* matrices.error"
SAME_LENGTH = {
    "Agreement": ["categories table table.*"],
    "CompileResult": [
        "choices stimuli",
        f"{_BY_STATE} matrices.start matrices.rates matrices.rates.*",
        "matrices.error.*",
    ],
    "ContrastResult": ["choices stimuli models.*.digits patterns.*.pattern"],
    "DataSummary": ["choices participants.*.chose_first participants.*.chose_second"],
    "Decoding": ["states intransitive share participants.*.probabilities.*"],
    "Fit": [_BY_STATE, "matrices.error.*"],
    "FittedTable": ["rows observed fitted", "columns observed.* fitted.*"],
    "GroupEvidence": [
        "choices participants.*.chose_first participants.*.chose_second "
        "participants.*.unconstrained_means participants.*.models.*.means"
    ],
    "Path": ["session replicate state likeliest probabilities"],
    "PowerResult": ["results.*.models"],
    "Reversals": ["gap mean pairs"],
    "RunResult": ["patterns crosstab", "crosstab.*"],
}
"""For each class, the groups of lists that have one entry for each of the same things."""

NOT_EMPTY = {
    "BayesResult": "models results",
    "ContrastResult": "models patterns pairs",
    "DataResult": "results",
    "DecodeResult": "results results.*.states",
    "FitResult": "fits",
    "GraphResult": "states",
    "IndependenceResult": "results",
    "PowerResult": "results results.*.models",
    "ReportResult": "models",
}


def contradictions(part: Any, place: str) -> Iterator[str]:
    """Describe each rule that this part of a result breaks, with its place in the JSON."""
    name = type(part).__name__
    for path in NOT_EMPTY.get(name, "").split():
        yield from (f"{at} is empty" for at, found in _follow(part, path, place) if not found)
    for group in SAME_LENGTH.get(name, ()):
        lists = (found for path in group.split() for found in _follow(part, path, place))
        first_at, first = next(lists, ("", ()))
        for at, other in lists:
            if len(other) != len(first):
                yield f"{at} has length {len(other)}, but {first_at} has length {len(first)}"


def parts(whole: Any, place: str = "$") -> Iterator[tuple[str, Any]]:
    """A result and every record inside it, each with its place in the JSON."""
    yield place, whole
    for at, child in _entries(whole, place):
        if _holds_records(child):
            yield from parts(child, at)


def _holds_records(part: Any) -> bool:
    """False for numbers and text, and for lists of them, which may be very long."""
    if isinstance(part, list):
        return bool(part) and _holds_records(part[0])
    return isinstance(part, dict) or is_dataclass(part)


def _entries(part: Any, place: str) -> Iterator[tuple[str, Any]]:
    if isinstance(part, list):
        return ((f"{place}[{position}]", entry) for position, entry in enumerate(part))
    named = (
        part if isinstance(part, dict) else {f.name: getattr(part, f.name) for f in fields(part)}
    )
    return ((f"{place}.{name}", entry) for name, entry in named.items())


def _follow(part: Any, path: str, place: str) -> Iterator[tuple[str, Any]]:
    """Yield each value that the path leads to, with its place. Absent values are skipped."""
    if part is None:
        return
    if not path:
        yield place, part
        return
    step, _, rest = path.partition(".")
    children = _entries(part, place) if step == "*" else [(f"{place}.{step}", getattr(part, step))]
    for at, child in children:
        yield from _follow(child, rest, at)


def blaming_its_file(
    show: Callable[Concatenate[Result, Arguments], Shown],
) -> Callable[Concatenate[Result, Arguments], Shown]:
    """Turn a failure to show a loaded result into a message that names its file.

    No list of rules covers every value that an edited file may hold, such as a state that does not
    exist. A failure to show a result that we have just computed is our fault, and is left as it is.
    """

    @wraps(show)
    def checked(result: Result, /, *more: Arguments.args, **keywords: Arguments.kwargs) -> Shown:
        try:
            return show(result, *more, **keywords)
        except (ArithmeticError, LookupError, MemoryError, TypeError, ValueError) as error:
            if (file := getattr(result, "_file", None)) is None:
                raise
            message = f"the values in this saved result do not fit together ({error!r})"
            raise DataError(message, Span(file), REMEDY) from error

    return checked
