"""Recognising a table by its cells, where names do not tell: crosstabs and bare patterns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from marterdsl.datasets.cells import MISSING_WORDS
from marterdsl.datasets.headers.roles import role_of
from marterdsl.datasets.options import DataOptions
from marterdsl.datasets.readers.sheets import Sheet

MARGINS = ("total", "totals", "sum", "all", "grand total", "row total", "column total")


def rows_below(sheet: Sheet, row: int) -> list[list[str]]:
    return [cells for cells in sheet.head[row + 1 : row + 21] if any(cells)]


def aligned_names(sheet: Sheet, row: int) -> list[str]:
    """The row's names, with a blank one in front if R left the column of row names unnamed."""
    names, below = sheet.head[row], rows_below(sheet, row)
    shifted = below and all(len(cells) == len(names) + 1 for cells in below)
    if shifted and mostly(bool(cells[-1]) for cells in below):
        labels = {cells[0] for cells in below}
        # If patterns already stand under replicate1, it is the last column that has no name.
        firsts = [at for at, name in enumerate(names) if role_of(name) == "replicate1"]
        unnamed = firsts and all(
            re.fullmatch("[12?]+", cells[firsts[0]]) and len(cells[firsts[0]]) == len(cells[-1]) > 1
            for cells in below
        )
        if len(labels) == len(below) and not unnamed:
            return ["", *names]
    return names


@lru_cache
def pattern_label(text: str) -> str:
    """A pattern without the X that R puts before a number, or a spreadsheet's .0 or E+02."""
    plain = unicodedata.normalize("NFKC", text)
    parts = re.fullmatch(r"([12])[.,]([12]+)E\+0?([0-9])", plain)
    if parts and len(parts[2]) == int(parts[3]):
        return parts[1] + parts[2]
    return re.sub(r"^X(?=[0-9])|[.,]0+$", "", plain)


def _is_pattern(text: str, options: DataOptions) -> bool:
    digits = {*"".join(options.codes or ()).casefold(), *options.scale.digits, "?"}
    label = pattern_label(text).casefold()
    return bool(label) and set(label) <= digits


def mostly(truths: Iterable[bool]) -> bool:
    found = list(truths)
    return 2 * sum(found) > len(found)


def heads_crosstab(sheet: Sheet, row: int, options: DataOptions) -> bool:
    names, below = aligned_names(sheet, row), rows_below(sheet, row)
    labelled = [i for i, name in enumerate(names) if i and name and name.casefold() not in MARGINS]
    labels = [pattern_label(names[i]) for i in labelled]
    if len(labels) < 2 or len(set(labels)) < len(labels):
        return False
    # Any two symbols will do, so that the error for RR, RS, ... can ask for --codes.
    symbols, width = set("".join(labels)) - {"?"}, len(labels[0])

    def is_label(text: str) -> bool:
        label = pattern_label(text)
        return len(label) == width and (set(label) <= symbols or _is_pattern(text, options))

    side = labelled[0] - 1
    rows = [
        cells for cells in below if any(cells[side + 1 :]) and cells[side].casefold() not in MARGINS
    ]
    if len(symbols) > options.scale.size or not all(map(is_label, labels)) or is_label(names[side]):
        return False
    # Patterns with no header look much the same if the very first one is missing.
    counts = [cell for cells in rows for cell in cells[side + 1 :] if cell]
    patterns_below = width > 1 and mostly(map(is_label, counts))
    sides = [pattern_label(cells[side]) for cells in rows]
    return mostly(map(is_label, sides)) and (sorted(sides) == sorted(labels) or not patterns_below)


def holds_only_patterns(cells: Sequence[str], options: DataOptions) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING_WORDS]
    same_width = len({len(pattern_label(cell)) for cell in filled}) == 1
    return same_width and all(_is_pattern(cell, options) for cell in filled)
