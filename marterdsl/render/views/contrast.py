"""What `compile` shows of several specs."""

from marterdsl.render.blocks import Block, Cell, Code, Heading, Table, Text
from marterdsl.render.views.compile import choice_blocks
from marterdsl.results.contrast import AllowedPattern, ContrastResult, Separation
from marterdsl.support.wording import counted, listed

_MOST_ROWS = 64


def blocks(result: ContrastResult) -> list[Block]:
    telling_first = sorted(result.patterns, key=lambda entry: len(entry.models))
    preferred = _choices(result)
    return [
        Heading(f"True patterns of {', '.join(model.name for model in result.models)}"),
        *choice_blocks(result.choices, result.stimuli, assumed=result.assumed_choices),
        _patterns(result, telling_first).shortened(_MOST_ROWS, "--json").without_blank_columns(),
        *(
            Text(f"Only {model.name} allows {listed(model.only, whole=True)}.")
            for model in result.models
            if model.only
        ),
        *([preferred.shortened(_MOST_ROWS, "--json")] if preferred.rows else []),
        *(Text(_verdict(pair), "verdict") for pair in result.pairs),
        *(Code(str(warning)) for warning in result.warnings),
    ]


def _patterns(result: ContrastResult, entries: list[AllowedPattern]) -> Table:
    names = [model.name for model in result.models]
    rows: list[list[Cell]] = [
        [
            entry.pattern,
            "intransitive" if entry.intransitive else entry.ranking,
            *("yes" if name in entry.models else "no" for name in names),
        ]
        for entry in entries
    ]
    return Table("Patterns that each allows", ["pattern", "ranking", *names], rows)


def _choices(result: ContrastResult) -> Table:
    rows: list[list[Cell]] = []
    for at, (choice, sides) in enumerate(zip(result.choices, result.stimuli, strict=True)):
        preferred = dict(zip("12?", [*(sides or "12"), "either"], strict=True))
        rows.append([choice, *(preferred[model.digits[at]] for model in result.models)])
    header = ["choice", *(model.name for model in result.models)]
    differing = [row for row in rows if len(set(row[1:])) > 1]
    return Table("What each prefers, where they differ", header, differing)


def _verdict(pair: Separation) -> str:
    both = f"{pair.first} and {pair.second}"
    if not pair.separating:
        return f"{both} allow the same patterns, so no choice separates them."
    if pair.opposed:
        return f"{both} share no pattern, and always disagree on {listed(pair.opposed)}."
    shared = counted(pair.n_shared, "pattern") if pair.n_shared else "no pattern"
    choices = listed(pair.separating) + (" together" if len(pair.separating) > 1 else "")
    own = {pair.first: pair.only_first, pair.second: pair.only_second}
    more = " and ".join(f"{name} has {len(only):,} more" for name, only in own.items() if only)
    lead = f"{both} share {shared}" + (f"; {more}" if pair.n_shared else "")
    return f"{lead}. They are separated by {choices}."


def tidy(result: ContrastResult) -> dict[str, Table]:
    patterns: list[list[Cell]] = [
        [entry.pattern, entry.ranking, model.name, int(model.name in entry.models)]
        for entry in result.patterns
        for model in result.models
    ]
    choices: list[list[Cell]] = [
        [
            pair.first,
            pair.second,
            choice,
            int(choice in pair.opposed),
            int(choice in pair.separating),
        ]
        for pair in result.pairs
        for choice in result.choices
    ]
    return {
        "patterns": Table("Patterns", ["pattern", "ranking", "model", "allowed"], patterns),
        "choices": Table(
            "Choices", ["first", "second", "choice", "opposed", "separating"], choices
        ),
    }
