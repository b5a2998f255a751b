"""Making one column of several: by joining them, or by melting a wide table into a long one."""

from dataclasses import replace

import numpy as np

from marterdsl.datasets.headers.roles import is_id
from marterdsl.datasets.headers.templates import Labels, listed_values
from marterdsl.datasets.keys import combined, grouped
from marterdsl.datasets.tables.numbers import numbers_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values


def add_joined(table: SourceTable) -> None:
    """Name each combination of values as `0.8/10`. A row with none of the values has no name."""
    for role, keys in table.joined.items():
        columns = [table[key] for key in keys]
        rows = grouped(combined(*(column.key for column in columns)))
        parts = [
            np.array(_parts(table, column, role), object)[column.codes[rows.first_rows]]
            for column in columns
        ]
        names = ["/".join(values) if any(values) else "" for values in zip(*parts, strict=True)]
        table.add(role, Values.of(table.names[table.roles[role]], names, rows.codes))


def _parts(table: SourceTable, column: Values, role: str) -> list[str]:
    """[level]: its text, spelt so that 0.80 and 0,8 are one attribute of a stimulus."""
    absent, texts = column.absent(), column.texts
    if role != "participant" and column.stored is None:
        numbers = numbers_of(table, column)
        texts = texts if np.isnan(numbers[~absent]).any() else [f"{n:.15g}" for n in numbers]
    return [
        "" if blank else f"({text})" if "/" in text else text
        for text, blank in zip(texts, absent, strict=True)
    ]


def assign_respondents(table: SourceTable) -> None:
    """In a file with a row for each respondent, a column called id or ResponseId names them."""
    if table.rows_are_people and "participant" not in {*table.roles, *table.options.column}:
        if ids := [key for key in table.others() if is_id(key)]:
            table.roles["participant"] = ids[0]
        else:
            table.declare("participant", "row")


def number_respondents(table: SourceTable) -> None:
    if not table.has(table.roles.get("participant", "")):
        numbers = np.arange(len(table))
        table.add("participant", Values.of("row", (numbers + 1).astype(str).tolist(), numbers))
        table.notes.append("There is no participant column, so each row is taken as one person.")


def _questions(table: SourceTable) -> list[Labels]:
    return list({labels: None for columns in table.wide.values() for labels in columns})


def add_stacked(table: SourceTable) -> None:
    """Read each role of a wide file as one column, with a cell for each row and question."""
    for role, columns in table.wide.items():
        keys = [columns.get(labels) for labels in _questions(table)]
        table.add(role, table.stacked(table.names[table.roles[role]], keys))


def melted(table: SourceTable) -> SourceTable:
    """A row for each row and question of a wide table, with the roles that column names give."""
    if not (questions := _questions(table)):
        return table
    stacked = {role: table.of(role) for role in table.wide}
    row, question = np.divmod(
        np.arange(len(table) * len(questions), dtype=np.int32), len(questions)
    )
    long = table.taking(row, without=[table.roles[role] for role in stacked])
    for role, values in stacked.items():
        long.add(role, replace(values, codes=values.codes.ravel()))
    for place, (role, _) in enumerate(questions[0]):
        long.add(role, Values.of(role, [labels[place][1] for labels in questions], question))
    return long


def listed_order(table: SourceTable, role: str) -> list[str]:
    """The order in which a template lists a role's values, as `{session:pre,post}` does."""
    templates = table.headers[0].roles.templates.values()
    return next(filter(None, (listed_values(one).get(role) for one in templates)), [])
