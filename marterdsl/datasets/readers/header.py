"""Finding the header: under any titles, with any separator, on whichever worksheet has one."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from marterdsl.datasets.checks import limits
from marterdsl.datasets.layouts import roles as role_names
from marterdsl.datasets.layouts.roles import Layout
from marterdsl.datasets.options import DataOptions
from marterdsl.datasets.readers.sheets import Sheet
from marterdsl.datasets.readers.values import MISSING_WORDS
from marterdsl.support.diagnostics import DataError, Span, did_you_mean
from marterdsl.support.wording import argument, listed

MARGINS = ("total", "totals", "sum", "all", "grand total", "row total", "column total")
_LAYOUTS = (
    "give each role its column with --column ROLE=NAME. Trials need left, right and chosen, or "
    "choice and response; sessions need replicate1, replicate2, ...; pattern counts need those and "
    "count; choice counts need first, second, chose_first and chose_second"
)


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    names: list[str]
    layout: Layout
    roles: dict[str, int]
    """The position of each role's column."""
    row: int
    """Where the table begins in the sheet."""
    written: bool = True
    """False if the table begins with data, and its columns are known by number."""

    @property
    def first_row(self) -> int:
        return self.row + self.written

    @property
    def span(self) -> Span:
        return Span(self.sheet.name, self.sheet.line(self.row))

    @property
    def shifted(self) -> bool:
        """Whether the rows begin with a name of their own, for which the header has no cell."""
        return self.written and len(self.names) > len(self.sheet.head[self.row])

    @property
    def titles(self) -> int:
        return sum(any(row) for row in self.sheet.head[: self.row])


def find_header(sheets: Sequence[Sheet], options: DataOptions, *, design: bool) -> Header:
    """`sheets` are the ways to read one source. A `design` may lack response columns."""
    found = []
    for sheet in sheets:
        if header := _header_in(sheet, options):
            found.append(header)
            if sheet.tab is None:
                break
    if len(found) > 1:
        tabs = [str(header.sheet.tab) for header in found]
        message = f"several sheets hold data: {listed(tabs)}"
        raise DataError(message, Span(sheets[0].name), f"pick one: --sheet {argument(tabs[0])}")
    header = found[0] if found else _likeliest(sheets, options)
    _verify(header, options)
    if not found and not (design and _named(header)):
        raise _unrecognised(header, options)
    return header


def _header_in(sheet: Sheet, options: DataOptions) -> Header | None:
    for row, cells in enumerate(sheet.head):
        if not any(cells):
            continue
        names = _aligned(sheet, row)
        found = role_names.candidates(names, options.column)
        if made := role_names.layout_of(found, names, options.column):
            return Header(sheet, names, *made, row)
        if _heads_crosstab(sheet, row, options):
            return Header(sheet, names, "crosstab", {}, row)
        if _holds_only_patterns(cells, options):
            return _bare_patterns(sheet, row, options)
    return _by_number(sheet, options)


def _below(sheet: Sheet, row: int) -> list[list[str]]:
    return [cells for cells in sheet.head[row + 1 : row + 21] if any(cells)]


def _aligned(sheet: Sheet, row: int) -> list[str]:
    """The row's names, after a blank if R wrote no name above its row names."""
    names, below = sheet.head[row], _below(sheet, row)
    shifted = below and all(len(cells) == len(names) + 1 for cells in below)
    if shifted and _mostly(bool(cells[-1]) for cells in below):
        labels = {cells[0] for cells in below}
        if len(labels) == len(below):
            return ["", *names]
    return names


def pattern_label(text: str) -> str:
    """Without the X that R puts before a number, or a spreadsheet's .0 or E+02."""
    plain = unicodedata.normalize("NFKC", text)
    if (parts := re.fullmatch(r"([12])[.,]([12]+)E\+0?([0-9])", plain)) and len(parts[2]) == int(
        parts[3]
    ):
        return parts[1] + parts[2]
    return re.sub(r"^X(?=[0-9])|[.,]0+$", "", plain)


def _is_pattern(text: str, options: DataOptions) -> bool:
    digits = {*"".join(options.codes or ()).casefold(), *options.scale.digits, "?"}
    label = pattern_label(text).casefold()
    return bool(label) and set(label) <= digits


def _mostly(truths: Iterable[bool]) -> bool:
    found = list(truths)
    return 2 * sum(found) > len(found)


def _heads_crosstab(sheet: Sheet, row: int, options: DataOptions) -> bool:
    names, below = _aligned(sheet, row), _below(sheet, row)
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
    patterns_below = width > 1 and _mostly(map(is_label, counts))
    sides = [pattern_label(cells[side]) for cells in rows]
    return _mostly(map(is_label, sides)) and (sorted(sides) == sorted(labels) or not patterns_below)


def _holds_only_patterns(cells: Sequence[str], options: DataOptions) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING_WORDS]
    same_width = len({len(pattern_label(cell)) for cell in filled}) == 1
    return same_width and all(_is_pattern(cell, options) for cell in filled)


def _bare_patterns(sheet: Sheet, row: int, options: DataOptions) -> Header | None:
    while row and any(sheet.head[row - 1]) and set(sheet.head[row - 1]) <= {"", "NA"}:
        row -= 1
    rows = [sheet.head[row], *_below(sheet, row)]
    filled = sorted({i for cells in rows for i, cell in enumerate(cells) if cell})
    above = [sum(map(bool, cells)) for cells in sheet.head[:row] if any(cells)]
    # One word above one column of patterns is a title, but above a column of 1 and 2 it is a name.
    title = len(filled) == 1 and len(pattern_label(sheet.head[row][filled[0]])) > 1
    headed = bool(above) and (max(above) > len(filled) or (above[-1] == len(filled) and not title))
    mostly = _mostly(_holds_only_patterns(cells, options) for cells in rows)
    if headed or options.column or not mostly:
        return _by_number(sheet, options)
    names = [str(i + 1) for i in range(filled[-1] + 1)]
    roles = {f"replicate{i - filled[0] + 1}": i for i in range(filled[0], len(names))}
    return Header(sheet, names, "sessions", roles, row, written=False)


def _by_number(sheet: Sheet, options: DataOptions) -> Header | None:
    """A table with no header, whose columns the user gave by number."""
    numbers = [given.name for given in options.column.values() if given.name]
    if not (numbers and all(name.isdecimal() for name in numbers) and sheet.head):
        return None
    names = [str(i + 1) for i in range(max(map(len, sheet.head)))]
    made = role_names.layout_of(role_names.candidates(names, options.column), names, options.column)
    return made and Header(sheet, names, *made, 0, written=False)


def _likeliest(sheets: Sequence[Sheet], options: DataOptions) -> Header:
    """The row that looks most like a header, though it makes no layout."""
    found = []
    for sheet in sheets:
        for row, cells in enumerate(sheet.head):
            if any(cells):
                names = _aligned(sheet, row)
                roles = role_names.candidates(names, options.column)
                # The words of a title would otherwise pass for many columns.
                separated = sheet.separator != " " or len(roles) > 1
                score = (separated, len(roles), sum(map(bool, cells)) > 1, len(cells))
                found.append(
                    (score, Header(sheet, names, "design", role_names.design_roles(roles), row))
                )
    if not found:
        raise DataError("the file is empty", Span(sheets[0].name) if sheets else None)
    return max(found, key=lambda scored: scored[0])[1]


def _named(header: Header) -> bool:
    return any(re.search(r"[^\W\d]", name) for name in header.names)


def _verify(header: Header, options: DataOptions) -> None:
    if len(header.names) > limits.COLUMNS:
        message = f"the table has more than the limit of {limits.COLUMNS:,} columns"
        raise DataError(message, header.span, "leave out columns that are not needed")
    named = [name for name in header.names if name]
    for role, given in options.column.items():
        if given.name is None or (role, given.name.lower()) == ("participant", "file"):
            continue
        if role_names.position_of(given.name, header.names) is None:
            near = did_you_mean(given.name, named)
            hint = f"{near + ' ' if near else ''}The columns are {listed(named, 40)}"
            raise DataError(f"there is no column called {given.name}", header.span, hint)
        if role not in header.roles and header.layout != "design":
            message = f"--column {role}={given.name} has no use here: the layout is {header.layout}"
            raise DataError(message, header.span, _LAYOUTS)
    for role, position in header.roles.items():
        name = header.names[position]
        if sum(other.lower() == name.lower() for other in named) > 1:
            message = f"two columns are called {name}, so either could be the {role}"
            raise DataError(message, header.span, "rename or remove one of them")


def _unrecognised(header: Header, options: DataOptions) -> DataError:
    named = [name for name in header.names if name]
    symbols = sorted(set("".join(named)))
    hint = _LAYOUTS
    if len(symbols) == 2 and len(set(map(len, named))) == 1 and symbols != ["1", "2"]:
        hint = (
            f"if these are patterns, say what stands for 1 and for 2: --codes {','.join(symbols)}"
        )
    elif not _named(header):
        hint = (
            "add a header, or give the columns by number: --column session=1 --column replicate1=2"
        )
    elif found := role_names.candidates(header.names, options.column):
        hint = f"the roles found are {', '.join(sorted(found))}; {hint}"
    message = f"no layout is recognised in the header; the columns found are {listed(named, 40)}"
    return DataError(message, header.span, hint)
