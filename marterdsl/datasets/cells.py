"""Spreadsheet conventions: the names of cells, empty and broken ones, and text that stays text."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?")

ESCAPED = r"^'('*[=+\-@\t\r])"
"""Replacing this by its group undoes `spreadsheet_safe`."""

MISSING_WORDS = ("", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", ".", "?", "-", "--")
UNCOMPUTED = "#FORMULA!"
"""What a worksheet's grid holds for a formula whose value was never stored."""
ERROR = r"^#[¡¿]?[\p{Lu}/0_]+[!?]$|^Err:[0-9]{3}$"
"""An error such as #REF! or #DIV/0!, in any language of Excel or LibreOffice."""


def cell_name(line: int, position: int) -> str:
    """Such as B2. Lines count from 1, and positions from 0."""
    letters = ""
    while position >= 0:
        position, letter = divmod(position, 26)
        letters, position = chr(ord("A") + letter) + letters, position - 1
    return f"{letters}{line}"


def spreadsheet_safe(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
