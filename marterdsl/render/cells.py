"""How numbers and users' text are spelt, the same in every output."""

import math
import re
from collections.abc import Iterable
from numbers import Real

from marterdsl.render.blocks import Cell, Numeral, Table
from marterdsl.support.significance import is_resampling_bound, monte_carlo_se

ABSENT = "-"

# Control codes, line separators, marks that reverse the direction of text, and what XML forbids.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str, keep: str = "") -> str:
    """The text with control codes, other than those in `keep`, written as escapes."""
    return _UNSAFE.sub(lambda code: code[0] if code[0] in keep else ascii(code[0])[1:-1], text)


def format_p(p: float, resamples: int = 0, *, bound: bool = False) -> str:
    """A p-value, which is never shown as zero.

    A bound is rounded up. A resampled value ends at the digit that its standard error leaves
    uncertain, since any further digits would be noise.
    """
    if p >= 1e-16 and (bound or is_resampling_bound(p, resamples)):
        unit = 10.0 ** (math.floor(math.log10(p)) - 1)
        return f"<={math.ceil(p / unit - 1e-6) * unit:.2g}"
    if resamples:
        places = math.ceil(-math.log10(min(2 * monte_carlo_se(min(p, 0.5), resamples), p)))
        return f"{p:.{max(places, 1)}f}"
    if p >= 0.000095:
        return f"{p:.3f}" if p >= 0.001 else f"{p:.4f}"
    return f"{p:.1e}" if p >= 1e-16 else "<1e-16"


def resamples_in(p_method: str) -> int:
    """Read the number of resamples from a method such as "permutation, 199 resamples"."""
    found = re.search(r"(\d+) resamples", p_method)
    return int(found[1]) if found else 0


def p_cell(p: float | None, resamples: int = 0, *, bound: bool = False) -> Cell:
    return None if p is None else Numeral(format_p(p, resamples, bound=bound))


def p_phrase(p: float, resamples: int = 0, *, bound: bool = False) -> str:
    """Such as "p = 0.3" or "p <= 0.005"."""
    text = format_p(p, resamples, bound=bound)
    number = text.lstrip("<=")
    return f"p {text.removesuffix(number) or '='} {number}"


def format_cell(cell: Cell, style: str = ".3f") -> str:
    if isinstance(cell, float) and not math.isnan(cell):
        if style == "p":
            return format_p(cell)
        text = format(cell, style)
        return text[1:] if re.fullmatch(r"-0[0.]*%?", text) else text
    return ABSENT if cell is None or isinstance(cell, float) else visible(str(cell))


def formatted_rows(table: Table) -> list[list[str]]:
    each = table.column_formats
    return [
        [format_cell(cell, style) for cell, style in zip(row, each, strict=True)]
        for row in table.rows
    ]


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold numbers, and so line up on the right."""
    return [_holds_numbers(row[at] for row in table.rows) for at in range(len(table.header))]


def _holds_numbers(cells: Iterable[object]) -> bool:
    return any(isinstance(cell, Real | Numeral) for cell in cells)
