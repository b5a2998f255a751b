"""The order that a column of sessions, replicates or times gives to its values."""

import numpy as np
import polars as pl

from marterdsl.datasets import limits
from marterdsl.datasets.keys import Key, first_varying, grouped
from marterdsl.datasets.readers.file_names import unsortable_date
from marterdsl.datasets.remedies import Option, assigning, spelt
from marterdsl.datasets.tables.dates import DATE_LIKE, times_of, verify_not_short_dates
from marterdsl.datasets.tables.numbers import numbers_of
from marterdsl.datasets.tables.reshape import listed_order
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.wording import listed, shown

_SHORTEST_DATE = 10_100
"""1 January 2000 written as 010100, once its leading zero is lost."""
_MOST_LISTED = 200


def given_order(table: SourceTable, role: str) -> Floats | None:
    """[level]: its place, from 1, in the order that --column gave the role."""
    assignment, column = table.options.column.get(role), table.of(role)
    if not (order := (assignment and assignment.order) or listed_order(table, role)):
        return None
    places = {value.casefold(): place for place, value in enumerate(order, 1)}
    places |= {value: place for place, value in enumerate(order, 1)}
    found = np.array(
        [places.get(t) or places.get(t.casefold(), np.nan) for t in column.texts], float
    )
    if np.isnan(found).any():
        hint = f"list all of {listed(column.in_file_order())}, or keep some rows with --where"
        table.refuse(column, np.isnan(found), "is not in the order given for it", hint)
    return found


def verify_filled(table: SourceTable, role: str) -> None:
    column = table.of(role)
    blank = column.absent()
    if role == "participant" and column.is_text:
        # NA may be someone's initials, but not among numbers.
        numbered = column.text.filter(~blank).str.contains("^[0-9]+$").all()
        blank = blank if numbered and not blank.all() else column.among([""])
        blank = blank | column.text.str.contains("^#[A-Z/0]+[!?]$").to_numpy()
    if (row := column.first_row(blank)) is not None:
        message = f"this row has no {role}: {column.name} holds {shown(column.at(row))}"
        hint = f"fill it in, or add --column {role}= if the column should not give the {role}"
        raise table.error(message, row, hint)


def session_order(table: SourceTable) -> tuple[Key, Ints | None]:
    """Each row's session in rising order, and their numbers; None if they have only an order."""
    column = table.of("session")
    numbers, dated = given_order(table, "session"), False
    if numbers is None and not column.is_text and column.levels[0] < _SHORTEST_DATE:
        return column.key, column.levels.to_numpy()
    if numbers is None:
        hint = f"list them from first to last, as in {spelt(_in_file_order(column))}"
        verify_not_short_dates(table, column, hint)
        numbers, dated = times_of(table, column, whole=True)
    if np.isnan(numbers).any():
        numbers = _numbers_in_names(table, column, numbers)
    distinct, ranks = np.unique(numbers, return_inverse=True)
    counting = not dated and distinct[0] < DATE_LIKE and abs(distinct).max() < limits.SESSION_NUMBER
    whole = counting and (distinct % 1 == 0).all()
    key = Key(column.by_row(ranks.astype(np.int32)), len(distinct))
    return key, distinct.astype(np.int32) if whole else None


def _numbers_in_names(table: SourceTable, column: Values, numbers: Floats) -> Floats:
    """The numbers in names such as S1 and S10. Words such as `before` must be put in order."""
    if len(column) == 1:
        return np.ones(1)
    parts = column.text.str.to_lowercase().str.extract_groups(r"^(\D*?)[ _#-]*([0-9]{1,9})(\D*)$")
    prefix, number, suffix = parts.struct.unnest()
    last_numbers = column.text.str.extract(r"([0-9]+)\D*$").drop_nulls()
    if not all(map(unsortable_date, last_numbers)):
        if not number.has_nulls() and prefix.n_unique() == suffix.n_unique() == 1:
            return number.cast(pl.Float64).to_numpy()
        if table.roles["session"] == "file" and (last := _last_numbers(table, column)) is not None:
            return last
    if 2 * np.isnan(numbers).sum() <= len(numbers):
        table.refuse(column, np.isnan(numbers), "is not a session number or a date")
    values = listed(column.in_file_order())
    message = f"the sessions in {column.name} are text, which has no order: {values}"
    row, option = column.first_row(np.isnan(numbers)), _in_file_order(column)
    raise table.error(message, row, f"list them from first to last, as in {spelt(option)}", option)


def _in_file_order(column: Values) -> Option:
    return assigning("session", column.name, order=column.in_file_order()[:_MOST_LISTED])


def _last_numbers(table: SourceTable, files: Values) -> Floats | None:
    """The number that ends each name such as ann_day2, if a person's names differ only there."""
    stem, number, _ = files.text.str.extract_groups(r"^(.*?)([0-9]{1,9})(\D*)$").struct.unnest()
    if number.has_nulls():
        return None
    stems = Values.of("", stem, files.codes)
    alike = first_varying(stems.codes, grouped(table.key_of("participant"))) is None
    return number.cast(pl.Float64).to_numpy() if alike else None


def replicate_order(table: SourceTable) -> Key:
    column = table.of("replicate")
    places = given_order(table, "replicate")
    if places is None and column.is_text:
        places = numbers_of(table, column)
    if places is None or np.isnan(places).any():
        return column.key
    distinct, ranks = np.unique(places, return_inverse=True)
    return Key(column.by_row(ranks.astype(np.int32)), len(distinct))
