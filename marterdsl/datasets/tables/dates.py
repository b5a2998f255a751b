"""Reading a column's values as dates, in the usual spellings, unless they are ambiguous."""

import numpy as np
import polars as pl

from marterdsl.datasets.tables.numbers import numbers_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.support.arrays import Floats

DATE_LIKE = 19_000_000
"""Numbers that begin this high are dates or clock readings, such as 20240131, not a count."""

_CLOCKS = (
    "",
    " %H:%M",
    " %H:%M:%S%.f",
    " %I:%M %p",
    " %I:%M:%S %p",
    " %H%M",
    " %H%M%S%.f",
    " %Hh%M.%S%.f",
)
_ZONES = (" %H:%M:%S%.f%#z", " %H:%M%#z")
_PLAIN_DAYS = ("%Y-%m-%d", "%d-%B-%Y", "%B-%d-%Y", "%Y-%B-%d", "%d-%B-%y")
_MICROSECONDS_A_DAY = 86_400e6
_DAY, _MONTH, _YEAR = "(0[1-9]|[12][0-9]|3[01])", "(0[1-9]|1[0-2])", "((?:19|20|21)[0-9]{2})"
_COMPACT_CLOCK = r"(?:[T_ ]?([0-9]{2}:?[0-9]{2}(?::?[0-9]{2})?.*))?$"
_YEAR_FIRST = f"^{_YEAR}{_MONTH}{_DAY}{_COMPACT_CLOCK}"
_YEAR_LAST = f"^{_DAY}{_DAY}((?:19[5-9]|20[0-4])[0-9]){_COMPACT_CLOCK}"
_SHORT = f"^(?:[0-9]{{2}}{_MONTH}{_DAY}|{_DAY}{_MONTH}[0-9]{{2}}|{_MONTH}{_DAY}[0-9]{{2}})$"
_SAMPLE = 50


def days_of(table: SourceTable, column: Values) -> Floats:
    """[level]: its date and time as days since 1970, or NaN."""
    if not column.text.str.contains("[0-9]{7}|[0-9][-/._, a-zA-Z]+[0-9]").any():
        return np.full(len(column), np.nan)
    text = (
        _with_separators(column)
        .str.replace(r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")
        .str.replace(r"^([0-9]{1,2})([A-Za-z]{3})([0-9]{2})", "${1}-${2}-${3}")
        .str.replace(r"([0-9])(st|nd|rd|th)\b", "${1}")
        .str.replace(r"^([^\W_]+)[-/._, ]+([^\W_]+)[-/._, ]+([0-9]+)[T_, ]*", "${1}-${2}-${3} ")
        .str.replace(r" ?(Z|UTC|GMT)$", "+00:00")
        .str.strip_chars()
    )
    days = _parsed(text, _PLAIN_DAYS)
    if not text.str.contains("^[0-9]{1,2}-[0-9]{1,2}-").any():
        return days
    day_first = _parsed(text, ("%d-%m-%Y", "%d-%m-%y"))
    month_first = _parsed(text, ("%m-%d-%Y", "%m-%d-%y"))
    lead = np.isnan(month_first).sum() - np.isnan(day_first).sum()
    dotted = column.text.str.contains(r"^[0-9]{1,2}\.[0-9]{1,2}\.").any()
    if lead == 0 and not dotted:
        differing = ~np.isnan(day_first) & (day_first != month_first)
        hint = "write dates as year-month-day: 2024-02-01"
        table.refuse(column, differing, "may have the day or the month first", hint)
    return np.where(np.isnan(days), month_first if lead < 0 else day_first, days)


def _parsed(text: pl.Series, day_formats: tuple[str, ...]) -> Floats:
    days = np.full(len(text), np.nan)
    for day in day_formats:
        # %Y would take the 24 of 01-02-24 for a year in antiquity.
        shape = "^[0-9]{4}-" if day.startswith("%Y") else r"^\w+-\w+-[0-9]{4}( |$)"
        fitting = text.str.contains(r"^[0-9]{1,2}-\w+-[0-9]{2}( |$)" if "%y" in day else shape)
        for clock in (*_CLOCKS, *_ZONES):
            pending = np.flatnonzero(np.isnan(days) & fitting.to_numpy())
            if not len(pending):
                break
            moments = text.gather(pending).str.to_datetime(
                day + clock, time_unit="us", strict=False
            )
            days[pending] = moments.dt.epoch("us").cast(pl.Float64).to_numpy() / _MICROSECONDS_A_DAY
    return days


def _compact_form(column: Values) -> tuple[pl.Series, str] | None:
    """The texts and their pattern, if all are dates written like 20240131 or 31012024."""
    for size in (_SAMPLE, len(column)):  # The first few spare a column of numbers the work.
        text = column.levels.head(size).cast(pl.String).fill_null("")
        # A spreadsheet drops the leading zero of 01022024.
        text = text.str.replace("^([0-9]{7})$", "0${1}")
        dates = text.filter(text.str.contains("[0-9]"))
        forms = [form for form in (_YEAR_FIRST, _YEAR_LAST) if dates.str.contains(form).all()]
        if dates.is_empty() or not forms:
            return None
    return text, forms[0]


def _with_separators(column: Values) -> pl.Series:
    text, form = _compact_form(column) or (column.text, _YEAR_FIRST)
    return text.str.replace(form, "${1}-${2}-${3} ${4}")


def verify_not_short_dates(table: SourceTable, column: Values, hint: str) -> None:
    """Stop at numbers such as 300124 and 010224, which may be dates in any of three orders."""
    for size in (_SAMPLE, len(column)):
        text = column.levels.head(size).cast(pl.String).drop_nulls()
        text = text.filter(text.str.contains("[0-9]"))
        padded = text.str.replace("^([0-9]{5})$", "0${1}")
        if len(text) < 2 or not padded.str.contains(_SHORT).all():
            return
    six_digits = (column.text.str.len_chars() == 6).to_numpy()
    hint = f"write dates as year-month-day, as in 2024-02-01; or {hint}"
    table.refuse(column, six_digits, "may be a number or a date", hint)


def times_of(table: SourceTable, column: Values, *, whole: bool = False) -> tuple[Floats, bool]:
    """[level]: its number, or its date in days, or NaN; and whether the column holds dates."""
    numbers = numbers_of(table, column, whole=whole)
    known = np.count_nonzero(~np.isnan(numbers))
    if known and not _compact_form(column):
        return numbers, False
    days = days_of(table, column)
    dated = np.count_nonzero(~np.isnan(days))
    return (days, True) if dated and dated >= known else (numbers, False)
