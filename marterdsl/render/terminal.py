"""Blocks as lines of text. A table too wide for the screen is folded; nothing is ever cut."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

from rich.cells import cell_len

from marterdsl.render.blocks import Block, Code, Heading, Table, Text
from marterdsl.render.cells import formatted_rows, numeric_columns, visible

GAP = "  "
LONGEST_SENTENCE_LINE = 100
NARROWEST_WRAPPED_COLUMN = 24

_STYLES = {
    "heading": "1;4",
    "title": "1",
    "verdict": "1",
    "note": "2",
    "rule": "2",
    "warning": "1;33",
    "error": "1;31",
    "help": "1;36",
    "comment": "2",
    "keyword": "1;34",
    "string": "32",
    "number": "35",
}


@dataclass(frozen=True)
class Screen:
    width: int | None = None
    """None for a file or a pipe, where lines are left whole."""
    colour: bool = False

    @classmethod
    def of(cls, stream: TextIO) -> "Screen":
        terminal = stream.isatty()
        sized = terminal or os.environ.get("COLUMNS", "").isdigit()
        colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(shutil.get_terminal_size().columns if sized else None, colour)

    def paint(self, text: str, style: str) -> str:
        code = _STYLES.get(style)
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour and code and text else text


PLAIN = Screen()


def render(blocks: Iterable[Block], screen: Screen = PLAIN) -> str:
    lines: list[str] = []
    previous: Block | None = None
    for block in blocks:
        runs_on = isinstance(block, Text) and isinstance(previous, Text | Heading)
        if previous is not None and not runs_on:
            lines.append("")
        lines.extend(_lines(block, screen))
        previous = block
    return "".join(line + "\n" for line in lines)


def _lines(block: Block, screen: Screen) -> Iterable[str]:
    match block:
        case Heading(text):
            return _paragraph(text, "heading", screen)
        case Text(text, tone):
            return _paragraph(text, tone, screen)
        case Code():
            return [_code(block, screen)]
        case Table():
            return _table(block, screen)


def _paragraph(text: str, style: str, screen: Screen) -> list[str]:
    width = screen.width and min(screen.width, LONGEST_SENTENCE_LINE)
    return [screen.paint(line, style) for line in _wrap(visible(text), width)]


def _wrap(text: str, width: int | None) -> list[str]:
    """Break at spaces only, counting wide characters as two cells."""
    if width is None or cell_len(text) <= width:
        return [text]
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        if cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += " " + word
        else:
            lines.append(word)
    return lines


def _code(block: Code, screen: Screen) -> str:
    text = visible(block.text.replace("\r\n", "\n"), keep="\n\t").removesuffix("\n")
    if not screen.colour:
        return text
    from marterdsl.render.highlight import pieces

    return "".join(screen.paint(piece, kind) for kind, piece in pieces(text, block.language))


@dataclass
class _Column:
    cells: list[str]
    """The heading, then the rows."""
    numeric: bool
    width: int

    def narrow(self, excess: int) -> None:
        """Shrink by up to `excess` cells, by wrapping the heading and any text but no numbers."""
        body = max(map(cell_len, self.cells[1:]), default=0)
        least = body if self.numeric else min(body, NARROWEST_WRAPPED_COLUMN)
        wanted = max(self.width - excess, least, 1)
        self.width = max(cell_len(line) for cell in self.cells for line in _wrap(cell, wanted))

    def pad(self, text: str) -> str:
        room = " " * (self.width - cell_len(text))
        return room + text if self.numeric else text + room


def _table(table: Table, screen: Screen) -> Iterator[str]:
    grid = [[visible(name) for name in table.header], *formatted_rows(table)]
    columns = [
        _Column(list(cells), numeric, max(map(cell_len, cells)))
        for cells, numeric in zip(zip(*grid, strict=True), numeric_columns(table), strict=True)
    ]
    if table.title:
        yield from _paragraph(table.title, "title", screen)
    for position, panel in enumerate(_panels(columns, screen.width)):
        if position:
            yield ""
        yield from _row(panel, 0)
        yield screen.paint(GAP.join("-" * column.width for column in panel), "rule")
        for row in range(1, len(grid)):
            yield from _row(panel, row)
    if table.note:
        yield from _paragraph(table.note, "note", screen)


def _span(columns: Sequence[_Column]) -> int:
    return sum(column.width for column in columns) + len(GAP) * (len(columns) - 1)


def _panels(columns: list[_Column], width: int | None) -> list[list[_Column]]:
    """Split a wide table into panels that fit the screen, each repeating the first column."""
    if width is None:
        return [columns]
    for column in sorted(columns, key=lambda column: -column.width):
        if (excess := _span(columns) - width) > 0:
            column.narrow(excess)
    panels = [columns[:2]]
    for column in columns[2:]:
        if _span([*panels[-1], column]) <= width:
            panels[-1].append(column)
        else:
            panels.append([columns[0], column])
    return panels


def _row(panel: Sequence[_Column], row: int) -> Iterator[str]:
    wrapped = [_wrap(column.cells[row], column.width) for column in panel]
    for line in range(max(map(len, wrapped), default=0)):
        parts = (lines[line] if line < len(lines) else "" for lines in wrapped)
        yield GAP.join(map(_Column.pad, panel, parts)).rstrip()
