"""Turning columns of text into values and codes, in one pass over the file."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl

from marterdsl.datasets.cells import ESCAPED
from marterdsl.datasets.tables.values import Values, smallest_int

_EDGES = " \t\r\n\u00a0\u202f\u200b\u3000\ufeff\x1a"
_WIDE = {chr(ord(mark) + 0xFEE0): mark for mark in "0123456789.-"}
"""The numerals of East Asian keyboards."""
_WHOLE = re.compile(r"0|[1-9][0-9]{0,8}|")
_DECIMAL = re.compile(r"(-?(0|[1-9][0-9]{0,11})(\.[0-9]+)?([eE][+-]?[0-9]+)?)?")
_FRACTION = re.compile(r"\.(?![0-9]{3}$)|^-?0\.")
"""A point that cannot be one between thousands."""
_LABEL = "\x1f"
_MANY = 100
_SPARE_NUMBERS = 10_000


def encode(
    cells: pl.LazyFrame,
    names: Mapping[str, str],
    samples: Mapping[str, Sequence[str]],
    measures: Collection[str] = (),
    *,
    thousands: str = "",
    whole_rows: bool = False,
) -> dict[str, Values]:
    """Dictionary-encode the columns in `names`. Their `samples` show which hold numbers.

    Numbers are parsed directly, which avoids a dictionary of millions of distinct times. Only
    `measures` may be read as fractions, since 1.1 and 1.10 can name two participants.
    `thousands` is the mark that may group digits in this file. With `whole_rows`, polars parses
    every cell, and so notices a row that is too long.
    """
    numeric = {
        key: parsed
        for key in names
        if key in samples and (parsed := _as_numbers(key, samples[key], key in measures))
    }
    texts = {key: pl.Categories.random() for key in names if key not in numeric}
    selected = [
        (pl.col(key).cast(pl.Categorical(found)).to_physical() + 1).fill_null(0)
        for key, found in texts.items()
    ]
    for key, (number, inexact) in numeric.items():
        selected += [number, (inexact & pl.col(key).is_not_null()).alias(f"{key} inexact ")]
    flags = pl.QueryOptFlags(projection_pushdown=not whole_rows)
    frame = cells.select(selected).collect(engine="streaming", optimizations=flags)
    found, again = {}, {}
    for key, name in names.items():
        column = frame.drop_in_place(key)
        if key in texts:
            found[key] = _from_text(name, column, texts[key], thousands if key in measures else "")
        elif frame[f"{key} inexact "].any():
            again[key] = name
        else:
            found[key] = _from_numbers(name, column)
    return found | (encode(cells, again, {}, measures, thousands=thousands) if again else {})


def _as_numbers(key: str, sample: Sequence[str], measure: bool) -> tuple[pl.Expr, pl.Expr] | None:
    """If the sample is numeric, give expressions for each number and for whether it loses text."""
    text = pl.col(key)
    if all(map(_WHOLE.fullmatch, sample)):
        number = text.cast(pl.Int32, strict=False)
        return number, number.is_null() | ((text < "1") & (text != "0"))  # As 04 does.
    fractions = measure and any(map(_FRACTION.search, sample))
    if fractions and len(set(sample)) > _MANY and all(map(_DECIMAL.fullmatch, sample)):
        number = text.cast(pl.Float64, strict=False)
        return number, ~number.is_finite().fill_null(False)
    return None


def _from_text(name: str, codes: pl.Series, found: pl.Categories, thousands: str) -> Values:
    """Code 0 is an empty cell, and the others are the categories `found`, from 1."""
    texts = _cleaned(pl.Series([""]).append(found.to_series()), thousands)
    if len(codes) and codes.min() != 0:  # An unused level would have to be sought in every row.
        texts = texts.scatter(0, texts[1])
    return _split_labels(Values.of(name, texts, codes))


def with_labels(cells: pl.Expr, labels: Mapping[str, str]) -> pl.Expr:
    """Each code followed by its value label, which `encode` takes apart again."""
    return cells.replace({code: f"{code}{_LABEL}{label}" for code, label in labels.items()})


def _split_labels(column: Values) -> Values:
    if not column.levels.str.contains(_LABEL, literal=True).any():
        return column
    code, label = column.levels.str.splitn(_LABEL, 2).struct.unnest()
    order = code.cast(pl.Float64, strict=False).fill_null(-np.inf).rank("ordinal").arg_sort()
    codes = column.by_row(order.arg_sort().to_numpy().astype(column.codes.dtype))
    return Values(column.name, codes, label.fill_null(code).gather(order), code.gather(order))


def _from_numbers(name: str, column: pl.Series) -> Values:
    gaps = column.has_nulls()
    if column.null_count() == len(column):
        return Values(name, np.zeros(len(column), np.int8), pl.Series([""] * gaps, dtype=pl.String))
    lowest, highest = int(column.min()) - gaps, int(column.max())  # type: ignore[arg-type]
    if column.dtype.is_float() or highest - lowest > len(column) + _SPARE_NUMBERS:
        codes = (column.rank("dense") - 1 + gaps).fill_null(0).to_numpy().astype(np.int32)
        rows = np.empty(codes.max() + 1, np.int32)
        rows[codes] = np.arange(len(codes), dtype=np.int32)
        return Values(name, codes, column.gather(rows))
    numbers = (column.fill_null(lowest) if gaps else column).to_numpy()
    codes = np.empty(len(numbers), smallest_int(highest - lowest + 1))
    np.subtract(numbers, lowest, out=codes, casting="unsafe")
    levels = pl.Series(np.arange(lowest, highest + 1, dtype=np.int32))
    return Values(name, codes, levels.scatter(0, None) if gaps else levels).compacted()


def _cleaned(texts: pl.Series, mark: str) -> pl.Series:
    """The cells without padding, a spreadsheet's .0 or E+02, or an apostrophe against formulas."""
    text = texts.str.strip_chars(_EDGES)
    if text.str.contains(r"[^ -~]").any():
        text = text.str.normalize("NFC").str.replace_all("\u00a0", " ")
        numeral = text.str.contains("^[0-9\uff10-\uff19\uff0d\uff0e.-]+$")
        text = text.str.replace_many(_WIDE).zip_with(numeral, text)
    if not text.str.contains(r"^'|[.,]0+$|[eE]\+").any():
        return text
    text = text.str.replace(ESCAPED, "${1}")
    # 1.000 and 1,000 may be thousands, unless the whole column has the file's decimal mark and 000.
    decimals = text.str.contains(f"[{'.,'.replace(mark, '')}]000$")
    uniform = (decimals | ~text.str.contains("[0-9]")).all()
    thousands = text.str.contains(r"^-?[1-9][0-9]{0,2}[.,]000$") & (not uniform)
    text = text.zip_with(thousands, text.str.replace(r"^(-?[0-9]+)[.,]0+$", "${1}"))
    # Only where every digit is there: a pattern rounded to 1.11222E+27 must not pass.
    unit, rest, power = text.str.extract_groups(
        r"^([1-9])[.,]?([0-9]*)[eE]\+([0-9]+)$"
    ).struct.unnest()
    exact = (rest.str.len_bytes() == power.cast(pl.UInt32, strict=False)).fill_null(False)
    return (unit + rest).zip_with(exact, text)
