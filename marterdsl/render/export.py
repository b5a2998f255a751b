"""A whole result as blocks, a table, a data frame or a file."""

import csv
import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from marterdsl.datasets.cells import spreadsheet_safe
from marterdsl.render import html, terminal
from marterdsl.render.blocks import Cell, Table
from marterdsl.render.cells import visible
from marterdsl.render.figures import figure_of as figure_of
from marterdsl.render.views import blocks_of, tables_of
from marterdsl.results.document import Document
from marterdsl.support.diagnostics import UsageError, did_you_mean
from marterdsl.support.files import write_whole

PICTURE_SUFFIXES = (".svg", ".png", ".pdf")
SUFFIXES = (".json", ".csv", ".html", ".txt", *PICTURE_SUFFIXES)


def text(result: Document) -> str:
    return terminal.render(blocks_of(result)).removesuffix("\n")


def fragment(result: Document) -> str:
    return html.fragment(blocks_of(result))


def page(result: Document) -> str:
    """A report's own page, or for any other result what the command prints."""
    from marterdsl.results.report import ReportResult

    if isinstance(result, ReportResult):
        from marterdsl.render.report.page import whole_page

        return whole_page(result)
    command = type(result).__module__.rpartition(".")[2]
    return html.page(f"marterdsl {command}", html.render(blocks_of(result), "h2"))


def table_names(result: Document) -> list[str]:
    return list(tables_of(result))


def _table(result: Document, name: str | None) -> Table:
    """The named tidy table, or the main one."""
    found = tables_of(result)
    if not found:
        raise UsageError("this result has no tables")
    if name is not None and name not in found:
        hint = did_you_mean(name, found) or f"its tables are {', '.join(found)}"
        raise UsageError(f"this result has no table called {name}", hint=hint)
    return found[next(iter(found)) if name is None else name]


def columns(result: Document, name: str | None) -> dict[str, list[Any]]:
    """The table by column. A repeated heading, as from `--by model`, gains an underscore."""
    table, found = _table(result, name), dict[str, list[Any]]()
    for position, heading in enumerate(table.header):
        while heading in found:
            heading += "_"
        found[heading] = [row[position] for row in table.rows]
    return found


def table_csv(result: Document, name: str | None) -> str:
    return to_csv(_table(result, name))


def to_csv(table: Table) -> str:
    buffer = io.StringIO()
    rows = ([_csv_cell(cell) for cell in row] for row in (table.header, *table.rows))
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def _csv_cell(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return None if isinstance(cell, float) and math.isnan(cell) else cell
    return spreadsheet_safe(visible(cell))


def suffix_of(path: str | Path, allowed: Iterable[str] = SUFFIXES) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        hint = f"end the name with one of {', '.join(allowed)}"
        raise UsageError(f"cannot tell what to write to {path}", hint=hint)
    return suffix


def picture(result: Document, suffix: str) -> bytes:
    from marterdsl.render.figures.style import encode

    return encode(result.plot(), suffix)


def save(
    result: Document, path: str | Path, name: str | None = None, inputs: Iterable[str | Path] = ()
) -> None:
    """Write the result in the form that the file's suffix names."""
    content: str | bytes
    match suffix := suffix_of(path):
        case ".json":
            content = result.to_json()
        case ".csv":
            content = result.to_csv(name)
        case ".html":
            content = result.to_html()
        case ".txt":
            content = f"{result}\n"
        case _:
            content = picture(result, suffix)
    data_files = getattr(getattr(result, "data", None), "files", ())
    write_whole(path, content, [*inputs, *data_files])
