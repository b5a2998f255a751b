"""A square table of counts, rewritten as pattern counts."""

import numpy as np
import polars as pl

from marterdsl.datasets.header import MARGINS, Header, pattern_label
from marterdsl.datasets.sheets import Body
from marterdsl.diagnostics import DataError, Span

NAMES = ["rows", "columns", "cells"]
ROLES = {"replicate1": 0, "replicate2": 1, "count": 2}


def melted(header: Header) -> Body:
    """A row for each cell, without the margins. A pivot table leaves its zeros blank."""
    names, width = header.names, len(header.names)
    labelled = [i for i in range(1, width) if names[i] and names[i].casefold() not in MARGINS]
    body = header.sheet.body(header.first_row, width)
    grid = body.cells.select(pl.all().str.strip_chars().fill_null("")).collect()
    first = body.lines
    lines = first + np.arange(grid.height) if isinstance(first, int) else first
    cells, origins = [], []
    for line, row in zip(lines, grid.iter_rows(), strict=True):
        label = row[labelled[0] - 1]
        if label.casefold() in MARGINS or not any(row[i] for i in labelled):
            continue
        short = header.sheet.separator and _is_short(header, int(line), labelled[-1])
        if row[width] or short:
            message = f"this row has {'fewer' if short else 'more'} cells than the header"
            raise DataError(message, Span(header.sheet.name, int(line)))
        for i in labelled:
            cells.append((pattern_label(label), pattern_label(names[i]), row[i] or "0", None))
            origins.append(line)
    frame = pl.DataFrame(cells, schema=dict.fromkeys("0123", pl.String), orient="row")
    return Body(frame.lazy(), np.array(origins, np.int32))


def _is_short(header: Header, line: int, last: int) -> bool:
    """A count left out of a typed row would move the later ones to other columns."""
    row = header.first_row + line - header.sheet.line(header.first_row)
    return row < len(header.sheet.head) and len(header.sheet.head[row]) <= last
