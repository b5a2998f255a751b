"""SPSS and Stata files, as grids with value labels."""

import io
from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from marterdsl.datasets.readers.frames import frame_sheet
from marterdsl.datasets.readers.sheets import Sheet
from marterdsl.support.diagnostics import DataError, Span


def labelled_sheets(name: str, content: bytes, program: str, encoding: str | None) -> list[Sheet]:
    """The codes that the file declares missing become empty cells."""
    import pyreadstat

    read: Any = {"SPSS": pyreadstat.read_sav, "Stata": pyreadstat.read_dta}[program]
    try:
        frame, facts = read(io.BytesIO(content), output_format="polars", encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        hint = "save it again; if it is an old file that is not Unicode, add --encoding NAME"
        raise DataError(f"cannot read the {program} file: {error}", Span(name), hint) from None
    types = facts.readstat_variable_types
    columns = [_as_typed(column, types[column.name] == "float") for column in frame]
    sheet = frame_sheet(pl.DataFrame(columns), name)
    sheet.value_labels = {
        position: _labels(facts.variable_value_labels[column])
        for position, column in enumerate(frame.columns)
        if column in facts.variable_value_labels
    }
    stated = (encoding or facts.file_encoding or "utf").lower()
    sheet.encoding = None if stated.startswith("utf") else stated
    return [sheet]


def _as_typed(column: pl.Series, single: bool) -> pl.Series:
    """Spell 1 and 0.1 as they were typed, although they are stored as 1.0 and 0.100000001."""
    if not column.dtype.is_float():
        return column
    return (
        column.cast(pl.Float32 if single else pl.Float64)
        .fill_nan(None)
        .cast(pl.String)
        .str.strip_suffix(".0")
    )


def _labels(labels: Mapping[object, str]) -> dict[str, str]:
    """A label that two codes share is followed by the code, so that they stay apart."""
    uses = Counter(label.strip() for label in labels.values())
    spelt = {str(code).removesuffix(".0"): label.strip() for code, label in labels.items()}
    return {
        code: label if uses[label] == 1 else f"{label} ({code})"
        for code, label in spelt.items()
        if label
    }
