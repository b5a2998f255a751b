"""Keeping text as text in a CSV file that a spreadsheet opens."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?")

ESCAPED = r"^'('*[=+\-@\t\r])"
"""Replacing this by its group undoes `spreadsheet_safe`."""


def spreadsheet_safe(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
