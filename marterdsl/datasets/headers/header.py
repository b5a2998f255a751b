"""Finding the header: under any titles, with any separator, on whichever worksheet has one."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from marterdsl.datasets import limits
from marterdsl.datasets.headers.questions import question_columns
from marterdsl.datasets.headers.roles import (
    DESIGN_ROLES,
    Layout,
    Roles,
    candidates,
    layout_of,
    positions_of,
)
from marterdsl.datasets.headers.shapes import (
    aligned_names,
    heads_crosstab,
    holds_only_patterns,
    mostly,
    pattern_label,
    rows_below,
)
from marterdsl.datasets.options import REPLICATE_COLUMN, DataOptions, is_template
from marterdsl.datasets.readers.sheets import Sheet
from marterdsl.datasets.remedies import spelt
from marterdsl.support.diagnostics import DataError, Span, UsageError, did_you_mean
from marterdsl.support.wording import listed

LAYOUTS = (
    "Trials need left, right and chosen, or choice and response; sessions need replicate1, "
    "replicate2, ...; pattern counts need those and count; choice counts need first, second, "
    "chose_first and chose_second. With a column for each question, list each showing's columns, "
    "as in --column replicate1=Q1+Q2 --column replicate2=Q3+Q4"
)
FROM_FILE = ("participant", "session", "replicate")
"""The roles that a file's name can take, with `--column ROLE=file`."""
_JOINABLE = ("participant", "choice", "left", "right", "first", "second", "chosen")
_KEY_ROLES = ("participant", "session", "replicate", "time", "trial")
_IMPORT_ID = re.compile(r"""\{ ?["']ImportId["']""")
_RESPONSE_ID = re.compile("Response ID$")


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    names: list[str]
    layout: Layout
    roles: Roles
    row: int
    """Where the table begins in the sheet."""
    written: bool = True
    """False if the table begins with data, and its columns are known by number."""

    @cached_property
    def survey_rows(self) -> int:
        """How many further header rows Qualtrics wrote, for question texts and ImportIds."""
        below = self.sheet.head[self.row + 1 : self.row + 7] if self.written else []
        for marks in (_IMPORT_ID, _RESPONSE_ID):
            for count, cells in enumerate(below, 1):
                if any(map(marks.match, cells)) and sum(map(any, below[:count])) <= 2:
                    return count
        return 0

    @property
    def first_row(self) -> int:
        return self.row + self.written + self.survey_rows

    @property
    def sample(self) -> list[list[str]]:
        """The first rows of data."""
        return self.sheet.head[self.first_row :]

    def cells(self, position: int) -> list[str]:
        return [row[position] if position < len(row) else "" for row in self.sample]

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


class UnknownLayout(DataError):
    """The header was found, but the roles of its columns were not."""

    header: Header


def find_header(sheets: Sequence[Sheet], options: DataOptions, *, design: bool) -> Header:
    """Find the header among a source's worksheets or separators. A `design` needs no responses."""
    visible = [sheet for sheet in sheets if not sheet.hidden]
    found = []
    for sheet in visible:
        header = _header_in(sheet, options)
        if not (header and header.written):  # The answers of a wide table look like bare patterns.
            header = _wide_header_in(sheet, options) or header
        if header:
            found.append(header)
            if sheet.tab is None:
                break
    if len(found) > 1:
        tabs = [str(header.sheet.tab) for header in found]
        message = f"several sheets hold data: {listed(tabs)}"
        raise DataError(message, Span(sheets[0].name), f"pick one: {spelt(('sheet', tabs[0]))}")
    if not (header := found[0] if found else _likeliest(visible, options)):
        hidden = [("sheet", str(sheet.tab)) for sheet in sheets if sheet.hidden]
        hint = f"to read a hidden sheet, add {spelt(hidden[0])}" if hidden else None
        raise DataError("the file is empty", Span(sheets[0].name) if sheets else None, hint)
    _verify(header, options)
    if not found and not (design and is_named(header)):
        columns = listed(filter(None, header.names), 40)
        message = f"no layout is recognised in the header; the columns found are {columns}"
        error = UnknownLayout(message, header.span)
        error.header = header
        raise error
    return header


def _header_in(sheet: Sheet, options: DataOptions) -> Header | None:
    for row, cells in enumerate(sheet.head[: limits.HEADER_LINES]):
        if not any(cells):
            continue
        names = aligned_names(sheet, row)
        if made := layout_of(candidates(names, options), names, options):
            return Header(sheet, names, *made, row)
        if heads_crosstab(sheet, row, options):
            return Header(sheet, names, "crosstab", Roles(), row)
        if holds_only_patterns(cells, options):
            return _bare_patterns(sheet, row, options)
    return _by_number(sheet, options)


def _wide_header_in(sheet: Sheet, options: DataOptions) -> Header | None:
    has_answers = options.column.keys() & {"response", "chosen"}
    if has_answers or not (header := _likeliest([sheet], options)):
        return None
    roles = candidates(header.names, options)
    free = {i: name for i, name in enumerate(header.names) if name and i not in roles.positions}
    if not (found := question_columns(free, header.cells, options)):
        return None
    keys = [role for role in _KEY_ROLES if role not in dict(next(iter(found[1])))]
    keys += options.column.keys() & {"count"}
    roles = replace(roles.only(keys), wide={"response": found[1]}, templates={"response": found[0]})
    return replace(header, layout="trials", roles=roles)


def _bare_patterns(sheet: Sheet, row: int, options: DataOptions) -> Header | None:
    while row and any(sheet.head[row - 1]) and set(sheet.head[row - 1]) <= {"", "NA"}:
        row -= 1
    rows = [sheet.head[row], *rows_below(sheet, row)]
    filled = sorted({i for cells in rows for i, cell in enumerate(cells) if cell})
    above = [sum(map(bool, cells)) for cells in sheet.head[:row] if any(cells)]
    # One word above one column of patterns is a title, but above a column of 1 and 2 it is a name.
    title = len(filled) == 1 and len(pattern_label(sheet.head[row][filled[0]])) > 1
    headed = bool(above) and (max(above) > len(filled) or (above[-1] == len(filled) and not title))
    bare = mostly(holds_only_patterns(cells, options) for cells in rows)
    if headed or options.column or not bare:
        return _by_number(sheet, options)
    names = [str(i + 1) for i in range(filled[-1] + 1)]
    roles = {f"replicate{i - filled[0] + 1}": i for i in range(filled[0], len(names))}
    return Header(sheet, names, "sessions", Roles(roles), row, written=False)


def _by_number(sheet: Sheet, options: DataOptions) -> Header | None:
    """A table with no header, whose columns the user gave by number."""
    numbers = [given.name for given in options.column.values() if given.name]
    if not (numbers and all(re.fullmatch(r"[0-9+.]+", name) for name in numbers) and sheet.head):
        return None
    names = [str(i + 1) for i in range(max(map(len, sheet.head)))]
    made = layout_of(candidates(names, options), names, options)
    return made and Header(sheet, names, *made, 0, written=False)


def _likeliest(sheets: Sequence[Sheet], options: DataOptions) -> Header | None:
    """The row that looks most like a header, though it makes no layout.

    That is the first row with a different name for most columns, unless another has more roles.
    """
    found = []
    for sheet in sheets:
        filled = [sum(map(bool, cells)) for cells in sheet.head]
        for row in filter(filled.__getitem__, range(len(filled[: limits.HEADER_LINES]))):
            names, widest = aligned_names(sheet, row), max(filled[row : row + 21])
            roles = candidates(names, options)
            named = len(roles.names & {*_KEY_ROLES, *options.column})
            # The words of a title would otherwise pass for many columns.
            separated = (sheet.separator != " " or named > 1, filled[row] > 1)
            distinct = 3 * len(set(filter(None, names))) > 2 * widest
            score = (separated, named, distinct, widest > 1, -row, filled[row])
            found.append((score, Header(sheet, names, "design", roles.only(DESIGN_ROLES), row)))
    return max(found, key=lambda scored: scored[0])[1] if found else None


def is_named(header: Header) -> bool:
    return any(re.search(r"[^\W\d]", name) for name in header.names)


def _verify(header: Header, options: DataOptions) -> None:
    if len(header.names) > limits.COLUMNS:
        message = f"the table has more than the limit of {limits.COLUMNS:,} columns"
        raise DataError(message, header.span, "leave out columns that are not needed")
    for role, given in options.column.items():
        if given.name and not (role in FROM_FILE and given.name.lower() == "file"):
            _verify_assignment(header, role, given.name)
    uses = Counter(name.lower() for name in header.names)
    for position in sorted(header.roles.positions):
        if uses[(name := header.names[position]).lower()] > 1:
            message = f"two columns are called {name}, so either could be meant"
            raise DataError(message, header.span, "rename or remove one of them")


def no_such_column(name: str, names: Collection[str], span: Span, option: str = "") -> DataError:
    hint = f"{did_you_mean(name, names) or ''} The columns are {listed(names, 40)}".lstrip()
    return DataError(f"{option}there is no column called {name}", span, hint)


def _verify_assignment(header: Header, role: str, name: str) -> None:
    named, roles = list(filter(None, header.names)), header.roles
    if is_template(name):
        if role not in roles.wide:
            raise no_such_column(name, named, header.span)
        if len({tuple(dict(next(iter(found)))) for found in roles.wide.values()}) > 1:
            raise UsageError("the templates in --column must all have the same placeholders")
    elif not positions_of(name, header.names):
        parts = re.split(r"\+|\.\.", name)
        absent = next((part for part in parts if not positions_of(part, header.names)), name)
        raise no_such_column(absent, named, header.span)
    elif role in roles.joined and role not in _JOINABLE:
        raise UsageError(
            f"--column {role} takes one column; only {listed(_JOINABLE)} may have several"
        )
    elif role in roles.labelled:
        raise UsageError(f"--column gives the {role} both as a column and as a placeholder")
    elif (
        role not in roles.names
        and header.layout != "design"
        and not (roles.wide and REPLICATE_COLUMN.fullmatch(role))
    ):
        message = f"--column {role}={name} has no use here: the layout is {header.layout}"
        raise DataError(message, header.span, LAYOUTS)
