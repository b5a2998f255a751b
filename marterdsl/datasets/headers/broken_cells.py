"""Spreadsheet cells that show an error, or whose formula was never computed."""

import polars as pl

from marterdsl.datasets.cells import ERROR, UNCOMPUTED, cell_name
from marterdsl.datasets.headers.header import Header
from marterdsl.datasets.remedies import spelt
from marterdsl.support.arrays import Bools
from marterdsl.support.diagnostics import DataError, Span


def are_broken(texts: pl.Series, *, worksheet: bool) -> Bools:
    """In a text file #N/A is a usual way to write no value. In a worksheet a look-up failed."""
    return texts.str.contains(f"{ERROR}|^#N/A$" if worksheet else ERROR).to_numpy()


def broken_cell(
    text: str, header: Header, line: int, position: int, *, answer: bool = False
) -> DataError:
    """An `answer` may be declared missing instead."""
    cell = f"cell {cell_name(line, position)}" if header.sheet.tab else header.names[position]
    place = Span(header.sheet.name, line)
    if text == UNCOMPUTED:
        hint = "open the workbook in a spreadsheet program, recalculate it, and save it"
        return DataError(f"the formula in {cell} was never computed", place, hint)
    hint = "mend or clear the cell"
    if answer:
        hint += f"; if it stands for no response, add {spelt(('missing', text))}"
    return DataError(f"{cell} holds the error {text}", place, hint)
