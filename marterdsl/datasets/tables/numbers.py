"""Reading a column's values as numbers, with either decimal mark, unless they are ambiguous."""

import re
from itertools import chain

import numpy as np
import polars as pl

from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.support.arrays import Floats
from marterdsl.support.wording import shown

_DECIMAL_COMMA = re.compile(r"-?[0-9][0-9.]*,(?![0-9]{3}$)[0-9]+")
_GROUPED = r"^[+-]?[1-9][0-9]{0,2}(M[0-9]{3})+(D[0-9]*)?$"


def numbers_of(table: SourceTable, column: Values, *, whole: bool = False) -> Floats:
    """[level]: its number, or NaN. In a column of `whole` numbers, 1,500 is fifteen hundred."""
    if column.stored is not None:
        return column.stored.cast(pl.Float64, strict=False).to_numpy()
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
    """Whether the decimal mark is a comma, judged by values such as 0,5, else by the separator."""
    text = column.text
    numeric = text.str.contains(r"^[+-]?[0-9.,]*[0-9]([eE][+-]?[0-9]+)?$")
    ambiguous = text.str.contains(r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$")
    clear = text.filter(numeric & ~ambiguous)
    if clear.str.contains(r"^[^,]*,[^,.]*$|^[^,]*\.[^,]*\.[^,]*$").any():
        return True
    row = column.first_row(ambiguous.to_numpy())
    if clear.str.contains("[.,]").any() or row is None:
        return False
    commas, continental = text.filter(ambiguous).str.contains(",").any(), table.separator == ";"
    if commas != continental:  # The mark is not the decimal mark that goes with the separator.
        settled = whole
    else:
        # Whatever wrote 998 would not have written one and a quarter as 1.250.
        padded = len(clear) and text.filter(ambiguous).str.ends_with("0").any()
        mixed = padded or clear.str.contains("[0-9]{3}").any()
        settled = not (mixed or (not commas and _shows_decimal_commas(table)))
    if settled:
        return continental
    message = (
        f"the mark in {shown(column.at(row))} in {column.name} may be for decimals or thousands"
    )
    hint = "write the numbers without marks for thousands, or with other than three decimals"
    raise table.error(message, row, hint)


def _shows_decimal_commas(table: SourceTable) -> bool:
    cells = chain(*table.samples.values())
    return table.separator != "," and any(map(_DECIMAL_COMMA.fullmatch, cells))
