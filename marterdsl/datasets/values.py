"""A column as its distinct values and a code for each row.

Whatever is asked of a column is asked once of each value, and reaches the rows by look-up.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from marterdsl.arrays import Bools, Ints
from marterdsl.datasets.cells import ESCAPED

MISSING_WORDS = ("", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", ".", "?", "-", "--")
_EDGES = " \t\r\n\u00a0\u202f\u200b\u3000\ufeff\x1a"
_WHOLE = re.compile(r"0|[1-9][0-9]{0,8}|")
_SPARE_NUMBERS = 10_000


@dataclass(frozen=True)
class Values:
    name: str
    codes: Ints
    levels: pl.Series
    """Each one used, in natural order: text, an empty cell being "", or else whole numbers."""

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def is_text(self) -> bool:
        return self.levels.dtype == pl.String

    @cached_property
    def text(self) -> pl.Series:
        return self.levels.cast(pl.String).fill_null("")

    @cached_property
    def texts(self) -> list[str]:
        return self.text.to_list()

    def at(self, row: int) -> str:
        level = self.levels[int(self.codes[row])]
        return "" if level is None else str(level)

    def among(self, words: Iterable[str]) -> Bools:
        """[level]: whether it is one of the words, in any letter case."""
        lowered = [word.lower() for word in words]
        if not self.is_text and not any(word.isdecimal() for word in lowered):
            return self.levels.is_null().to_numpy() & ("" in lowered)
        return self.text.str.to_lowercase().is_in(lowered).to_numpy()

    def spread(self, per_level: NDArray[Any]) -> NDArray[Any]:
        return per_level.take(self.codes, axis=0)

    def first_row(self, marked: Bools) -> int | None:
        """The first row whose level is marked."""
        return int(self.spread(marked).argmax()) if marked.any() else None

    def in_file_order(self) -> list[str]:
        return [self.texts[code] for code in pl.Series(self.codes).unique(maintain_order=True)]

    def take(self, rows: Ints | Bools) -> "Values":
        return replace(self, codes=self.codes[rows])._compacted()

    def _compacted(self) -> "Values":
        used = np.zeros(len(self), bool)
        used[self.codes] = True
        if used.all():
            return self
        renumbered = (np.cumsum(used) - 1).astype(narrow(int(used.sum())))
        return Values(self.name, renumbered.take(self.codes), self.levels.filter(used))


def narrow(size: int) -> type[np.signedinteger[Any]]:
    """The smallest integer type that can count to `size`."""
    return next(t for t in (np.int8, np.int16, np.int32, np.int64) if size <= np.iinfo(t).max)


def looks_whole(sample: Iterable[str]) -> bool:
    return all(_WHOLE.fullmatch(text) for text in sample)


def encode(cells: pl.LazyFrame, wanted: Mapping[str, tuple[str, bool]]) -> dict[str, Values]:
    """Read text columns in one pass. `wanted` has each one's name, and whether it looks whole.

    Whole numbers are their own codes, which spares a dictionary of ten million session numbers.
    """
    dictionaries = {key: pl.Categories.random() for key, (_, whole) in wanted.items() if not whole}
    selected = []
    for key in wanted:
        text = pl.col(key)
        if key in dictionaries:
            selected.append(text.cast(pl.Categorical(dictionaries[key])))
        else:
            number = text.cast(pl.Int32, strict=False)
            padded = text.str.starts_with("0") & (text.str.len_bytes() > 1)
            selected += [
                number,
                (number.is_null() | padded).and_(text.is_not_null()).alias(f"{key}?"),
            ]
    frame = cells.select(selected).collect(engine="streaming")
    found, again = {}, {}
    for key, (name, _) in wanted.items():
        column = frame.drop_in_place(key)
        if key in dictionaries:
            found[key] = _from_text(name, column.to_physical(), dictionaries[key].to_series())
        elif frame[f"{key}?"].any():
            again[key] = (name, False)
        else:
            found[key] = _from_numbers(name, column)
    return found | (encode(cells, again) if again else {})


def _from_numbers(name: str, column: pl.Series) -> Values:
    gaps = column.has_nulls()
    if column.null_count() == len(column):
        return Values(name, np.zeros(len(column), np.int8), pl.Series([""] * gaps, dtype=pl.String))
    lowest, highest = int(column.min()) - gaps, int(column.max())  # type: ignore[arg-type]
    if highest - lowest > len(column) + _SPARE_NUMBERS or lowest < -(2**31):
        codes = (column.rank("dense") - 1 + gaps).fill_null(0).to_numpy()
        return Values(name, codes.astype(np.int32), column.unique().sort())
    numbers = (column.fill_null(lowest) if gaps else column).to_numpy()
    codes = np.subtract(
        numbers, lowest, out=np.empty(len(numbers), narrow(highest - lowest + 1)), casting="unsafe"
    )
    levels = pl.Series(np.arange(lowest, highest + 1, dtype=np.int32))
    return Values(name, codes, levels.scatter(0, None) if gaps else levels)._compacted()


def _from_text(name: str, codes: pl.Series, written: pl.Series) -> Values:
    if codes.has_nulls():
        codes, written = codes.fill_null(len(written)), written.extend_constant("", 1)
    cleaned = _cleaned(written)
    levels = naturally_sorted(cleaned.unique())
    positions = cleaned.cast(pl.Enum(levels)).to_physical().to_numpy()
    return Values(name, positions.astype(narrow(len(levels))).take(codes.to_numpy()), levels)


def _cleaned(texts: pl.Series) -> pl.Series:
    """Without padding, a spreadsheet's .0, or the apostrophe that guards against a formula."""
    bare = pl.first().str.strip_chars(_EDGES).str.replace(ESCAPED, "${1}")
    # 1.000 and 1,000 may be thousands, unless the whole column has three decimals.
    thousand = r"^-?[1-9][0-9]{0,2}[.,]000$"
    uniform = (bare.str.contains(r"[.,]000$") | ~bare.str.contains("[0-9]")).all()
    whole = bare.str.replace(r"^(-?[0-9]+)[.,]0+$", "${1}")
    result = pl.when(bare.str.contains(thousand) & ~uniform).then(bare).otherwise(whole)
    return texts.to_frame().select(result.str.normalize("NFC")).to_series()


def naturally_sorted(texts: pl.Series) -> pl.Series:
    """Numbers by size, and then names with 2 before 10, whatever their letter case."""
    text = pl.first()
    number = pl.when(text == "").then(-np.inf).otherwise(text.cast(pl.Float64, strict=False))
    words = pl.when(number.is_null()).then(text.str.to_lowercase())
    padded = words.str.replace_all("[0-9]+", "0" * 12 + "${0}").str.replace_all(
        "0*([0-9]{12})", "${1}"
    )
    return texts.to_frame().sort(number, padded, text, nulls_last=True).to_series()
