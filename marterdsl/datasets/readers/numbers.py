"""Reading a column's values as numbers or dates, however they are spelt, and never by guessing."""

import numpy as np
import polars as pl

from marterdsl.datasets.readers.table import SourceTable
from marterdsl.datasets.readers.values import Values
from marterdsl.support.arrays import Floats
from marterdsl.support.wording import shown

DATE_LIKE = 19_000_000
"""Numbers that begin this high are dates or clock readings, such as 20240131, not a count."""

_GROUPED = r"^[+-]?[1-9][0-9]{0,2}(M[0-9]{3})+(D[0-9]*)?$"
_CLOCKS = ("", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p", " %H%M", " %Hh%M.%S%.f")
_ZONES = (" %H:%M:%S%.f%#z", " %H:%M%#z")
_PLAIN_DAYS = ("%Y-%m-%d", "%d-%B-%Y", "%B-%d-%Y", "%Y-%B-%d", "%d-%B-%y")
_MICROSECONDS_A_DAY = 86_400e6


def numbers_of(table: SourceTable, column: Values, *, whole: bool = False) -> Floats:
    """[level]: its number, or NaN. If `whole` numbers are due, 1,500 cannot be one and a half."""
    if not column.is_text:
        return column.levels.cast(pl.Float64).to_numpy()
    if not column.text.str.contains(r"^[-+\u2212]?[.,]?[0-9]").any():
        return np.full(len(column), np.nan)
    text = column.text.str.replace_all(r"^\u2212", "-")
    text = text.str.replace_all("([0-9])[ '\u2019\u00a0\u202f]([0-9]{3})", "${1}${2}")
    grouping, decimal = (".", ",") if _has_decimal_comma(table, column, whole) else (",", ".")
    grouped = text.str.contains(_grouped(grouping, decimal))
    text = text.str.replace_all(grouping, "", literal=True).zip_with(grouped, text)
    numbers = text.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _grouped(grouping: str, decimal: str) -> str:
    return _GROUPED.replace("M", f"[{grouping}]").replace("D", f"[{decimal}]")


def _has_decimal_comma(table: SourceTable, column: Values, whole: bool) -> bool:
    numeric = column.text.str.contains(r"^[+-]?[0-9.,]*[0-9]([eE][+-]?[0-9]+)?$")
    doubtful = column.text.str.contains(r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$")
    telling = column.text.filter(numeric & ~doubtful)
    if telling.str.contains(r"^[^,]*,[^,.]*$|^[^,]*\.[^,]*\.[^,]*$").any():
        return True
    if telling.str.contains("[.,]").any() or not doubtful.any():
        return False
    commas = column.text.filter(doubtful).str.contains(",", literal=True).any()
    continental = table.separator == ";"
    if continental and (commas or whole):
        return True
    row = column.first_row(doubtful.to_numpy())
    if (commas or continental) and not whole and row is not None:
        message = (
            f"the mark in {shown(column.at(row))} in {column.name} may be for decimals or thousands"
        )
        hint = "write the numbers without marks for thousands, or with other than three decimals"
        raise table.error(message, row, hint)
    return False


def days_of(table: SourceTable, column: Values) -> Floats:
    """[level]: its date and time as days since 1970, or NaN."""
    if not column.text.str.contains("[0-9]{8}|[0-9][-/._, a-zA-Z]+[0-9]").any():
        return np.full(len(column), np.nan)
    text = (
        column.text.str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})($|T)", "${1}-${2}-${3}${4}")
        .str.replace(r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")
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
    differing = ~np.isnan(day_first) & (day_first != month_first)
    if lead == 0 and not dotted and (row := column.first_row(differing)) is not None:
        message = f"{shown(column.at(row))} in {column.name} may have the day or the month first"
        raise table.error(message, row, "write dates as year-month-day: 2024-02-01")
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


def times_of(table: SourceTable, column: Values) -> tuple[Floats, bool]:
    """[level]: its number, or its date in days, or NaN; and whether the column holds dates."""
    numbers = numbers_of(table, column)
    known = numbers[~np.isnan(numbers)]
    compact_dates = len(known) and known.min() > DATE_LIKE and known.max() < 22_000_000
    if len(known) and not compact_dates:
        return numbers, False
    days = days_of(table, column)
    dated = np.count_nonzero(~np.isnan(days))
    return (days, True) if dated and dated >= len(known) else (numbers, False)
