"""Columns of patterns such as 221, as responses."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from marterdsl.datasets.headers.roles import replicate_roles
from marterdsl.datasets.layouts import choices as matching
from marterdsl.datasets.limits import verify_cells
from marterdsl.datasets.remedies import spelt, value_list
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.model.choice import Choice
from marterdsl.model.scale import MISSING
from marterdsl.support.diagnostics import DataError, Span, UsageError
from marterdsl.support.wording import counted, listed, shown

_GAPS = "?._- *"
_UNKNOWN = -1


def read_patterns(
    table: SourceTable, wanted: tuple[Choice, ...] | None
) -> tuple[tuple[Choice, ...], NDArray[np.int8]]:
    """The choices, and the responses as [row, replicate, choice]."""
    codes = table.options.codes or table.options.scale.digits
    if any(len(code) > 1 for code in codes):
        raise UsageError(
            f"in patterns each code is one character, unlike --codes {','.join(codes)}"
        )
    columns = [table.of(role) for role in replicate_roles(table.roles)]
    texts = [_spelt(table, column, codes) for column in columns]
    width = _width(table, columns, texts, codes, wanted)
    verify_cells(len(table), len(columns), width)
    responses = np.empty((len(table), len(columns), width), np.int8)
    for replicate, (column, text) in enumerate(zip(columns, texts, strict=True)):
        # As one opaque item, a pattern is copied in a single step.
        patterns = _digits(table, column, text, codes, width).view(f"V{width}")[:, 0]
        responses.view(f"V{width}")[:, replicate, 0] = column.by_row(patterns)
    return _named(table, responses, wanted)


def _spelt(table: SourceTable, column: Values, codes: tuple[str, ...]) -> pl.Series:
    """[level]: one character for each choice, or null for no pattern at all."""
    text = column.text
    absent = column.absent(*table.options.missing) & ~_only_codes(text, codes)
    spaced = text.filter(~absent).str.contains(r"^\S( \S)+$|^\S(,\S)+$|^\S(-\S)+$")
    if spaced.all():
        text = text.str.replace_all("(.).?", "${1}")
    return text.clone().scatter(np.flatnonzero(absent), None)


def _only_codes(text: pl.Series, codes: tuple[str, ...]) -> NDArray[np.bool_]:
    """[level]: whether it is made of the codes alone, as NA is with --codes N,A."""
    return ((text.str.strip_chars("".join(codes)) == "") & (text != "")).to_numpy()


def _width(
    table: SourceTable,
    columns: list[Values],
    texts: list[pl.Series],
    codes: tuple[str, ...],
    wanted: tuple[Choice, ...] | None,
) -> int:
    lengths = [text.str.len_chars().fill_null(0).to_numpy() for text in texts]
    found = set(np.concatenate(lengths).tolist()) - {0}
    if not found:
        raise table.error("every response is missing")
    if "0" in codes:  # A spreadsheet drops the leading zeros of 011.
        return max(*found, len(table.options.choices or wanted or ()))
    if len(found) == 1:
        return int(found.pop())
    rows = np.concatenate([c.by_row(n) for c, n in zip(columns, lengths, strict=True)])
    return int(np.bincount(rows[rows > 0]).argmax())


def _digits(
    table: SourceTable, column: Values, text: pl.Series, codes: tuple[str, ...], width: int
) -> NDArray[np.int8]:
    """[level, choice]: the responses that each pattern spells."""
    text = text.fill_null("?" * width)
    if "0" in codes:
        text = text.str.pad_start(width, "0").zip_with(text.str.contains("^[0-9]+$"), text)
    misfit = (text.str.len_chars() != width).to_numpy()
    even = text.str.slice(0, width).str.pad_end(width, "?").str.join("").item()
    symbols, positions = np.unique(
        np.frombuffer(even.encode("utf-32-le"), np.uint32), return_inverse=True
    )
    meaning = dict.fromkeys([*_GAPS, *table.options.missing], MISSING)
    for spell in (str.swapcase, str):
        meaning |= {spell(code): response for response, code in enumerate(codes, 1)}
    meanings = np.array([meaning.get(chr(symbol), _UNKNOWN) for symbol in symbols], np.int8)
    digits = meanings[positions].reshape(len(text), width)
    if (row := column.first_row((digits == _UNKNOWN).any(axis=1))) is not None:
        used = [chr(symbol) for symbol in symbols if chr(symbol) not in _GAPS]
        raise _uncoded(table, column, row, codes, used)
    if (row := column.first_row(misfit)) is not None:
        message = (
            f"{shown(column.at(row))} in {_title(table, column)} does not have "
            f"{counted(width, 'response')}, as the other patterns do"
        )
        raise table.error(message, row, "write ? for a missing response, as in 2?1")
    return digits


def _title(table: SourceTable, column: Values) -> str:
    if table.layout == "crosstab":
        return f"the labels of the {column.name}"
    return column.name if table.headers[0].written else f"column {column.name}"


def _uncoded(
    table: SourceTable, column: Values, row: int, codes: tuple[str, ...], used: list[str]
) -> DataError:
    cell, remedy = column.at(row), []
    words = column.text.filter(~column.absent(*table.options.missing)).to_list()
    if re.search(r"[0-9][eE]\+?[0-9]+$", cell) or (len(cell) > 15 and cell.endswith("0")):
        hint = "a spreadsheet has rounded it as a number; save the original column as text"
    elif len(used) == len(codes) or (
        len(words) == len(codes) and all(word.lower() != word.upper() for word in words)
    ):
        found = used if len(used) == len(codes) else words
        remedy = [("codes", value_list(found))]
        orders = f"{spelt(*remedy)} or {spelt(('codes', value_list(found[::-1])))}"
        hint = f"say what stands for 1 (the first stimulus) and for 2: {orders}"
    else:
        hint = f"the patterns use {listed(used)}; see --codes, and --missing for no response"
    message = f"{shown(cell)} in {_title(table, column)} is not a pattern of {' and '.join(codes)}"
    return table.error(message, row, hint, *remedy)


def _named(
    table: SourceTable, responses: NDArray[np.int8], wanted: tuple[Choice, ...] | None
) -> tuple[tuple[Choice, ...], NDArray[np.int8]]:
    """Name the positions of the patterns by the choices of --choices, or else of the spec."""
    given, width = table.options.choices, responses.shape[2]
    named = given or wanted or tuple(Choice(str(i + 1)) for i in range(width))
    if len(named) != width:
        asking = "--choices names" if given else "the spec has"
        due = counted(len(named), "choice")
        message = f"the patterns have {counted(width, 'response')} each, but {asking} {due}"
        hint = None
        if width == 1:
            hint = (
                "each cell must hold a whole pattern, such as 221; or join the columns of each "
                "replicate, as in --column replicate1=Q1+Q2+Q3"
            )
        elif width > len(named):
            hint = f"name all {width} with --choices; the spec then takes its own from among them"
        raise matching.OtherChoices(message, Span(table.files[0]), hint)
    if not (given and wanted):
        return named, responses
    if len(given) == len(wanted):
        return matching.renamed(table, given, wanted), responses
    places = matching.among(table, given, wanted)
    picked = np.zeros((*responses.shape[:2], len(wanted)), np.int8)
    for choice, (position, flipped) in places.items():
        digits = responses[:, :, given.index(choice)]
        picked[:, :, position] = table.options.scale.flipped(digits) if flipped else digits
    table.notes.append(f"Left out {width - len(places)} of the {width} choices in each pattern.")
    return wanted, picked
