"""How the result of `data` reads."""

from marterdsl.render.blocks import Block, Cell, Heading, Table, Text, fields
from marterdsl.render.views.reading import reading_blocks
from marterdsl.results.data import DataResult, DataSummary, OtherColumn
from marterdsl.support.wording import counted, group_label

_GROUPS_IN_FULL = 12
_ROWS_SHOWN = 60
_NAMES, _COUNTS = ["name", "first", "second"], ["chose_first", "chose_second", "proportion"]


def blocks(result: DataResult) -> list[Block]:
    found = reading_blocks(result.data)
    unit = "cell" if result.data.layout == "crosstab" else "row"
    found.append(Text(f"{counted(result.rows, unit)} read, {result.dropped_rows:,} left out."))
    if len(result.results) > _GROUPS_IN_FULL:
        found.append(_groups(result).shortened(_ROWS_SHOWN, "--csv --table groups"))
    else:
        for summary in result.results:
            found += _summary(summary)
    if result.output not in (None, "-"):
        found.append(Text(f"Wrote the clean form to {result.output}."))
    return found


def _summary(summary: DataSummary) -> list[Block]:
    found: list[Block] = [Heading(group_label(summary.group))] if summary.group else []
    found.append(Text(_sizes(summary), "verdict"))
    if summary.columns:
        found.append(Text(f"Other columns: {', '.join(map(_column, summary.columns))}."))
    named = any(choice.first for choice in summary.choices)
    header = ["choice", "first", "second"][: 3 if named else 1]
    rows = [fields(choice, _NAMES[: len(header)] + _COUNTS) for choice in summary.choices]
    table = Table("Choices", [*header, "chose first", "chose second", "proportion first"], rows)
    return [*found, table.shortened(_ROWS_SHOWN, "--csv --table choices")]


def _sizes(summary: DataSummary) -> str:
    parts = [counted(summary.n_participants, "participant")]
    if summary.n_sessions is not None:
        each = [person.sessions or 0 for person in summary.participants]
        spread = f"{min(each):,}" if min(each) == max(each) else f"{min(each):,} to {max(each):,}"
        details = [f"{spread} each"] * (len(each) > 1)
        if summary.skipped_sessions:
            details.append(f"{summary.skipped_sessions:,} skipped")
        parts.append(
            counted(summary.n_sessions, "session") + f" ({', '.join(details)})" * bool(details)
        )
        parts.append(counted(summary.n_replicates or 0, "replicate"))
    parts += [counted(len(summary.choices), "choice"), counted(summary.n_responses, "response")]
    missing = "" if summary.missing is None else f", {summary.missing:,} missing"
    return f"{', '.join(parts)}{missing}."


def _column(column: OtherColumn) -> str:
    if column.n_values is None:
        return f"{column.name} (changes within sessions)"
    if column.n_values > len(column.values):
        return f"{column.name} ({column.n_values:,} values)"
    return f"{column.name} ({', '.join(value or 'empty' for value in column.values)})"


def _groups(result: DataResult) -> Table:
    header = ["participants", "sessions", "replicates", "choices", "responses", "missing"]
    rows: list[list[Cell]] = []
    for s in result.results:
        design = [s.n_participants, s.n_sessions, s.n_replicates, len(s.choices)]
        rows.append([*s.group.values(), *design, s.n_responses, s.missing])
    return Table("Groups", [*result.results[0].group, *header], rows)


def tidy(result: DataResult) -> dict[str, Table]:
    labels = list(result.results[0].group)
    others = [label for label in labels if label != "participant"]
    choices: list[list[Cell]] = []
    participants: list[list[Cell]] = []
    for summary in result.results:
        named = [fields(choice, _NAMES) for choice in summary.choices]
        group = summary.group.values()
        choices += [[*group, *fields(choice, _NAMES + _COUNTS)] for choice in summary.choices]
        for person in summary.participants:
            who = [*(summary.group[label] for label in others), person.participant]
            each = zip(named, person.chose_first, person.chose_second, strict=True)
            participants += [[*who, *names, first, second] for names, first, second in each]
    counts = ["choice", "first", "second", "chose_first", "chose_second"]
    return {
        "choices": Table("Choices", [*labels, *counts, "proportion"], choices),
        "participants": Table("Participants", [*others, "participant", *counts], participants),
        "groups": _groups(result),
    }
