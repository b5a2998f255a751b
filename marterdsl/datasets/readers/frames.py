"""A pandas or polars data frame, or a Parquet file, as a grid."""

import io
import re
from typing import Any

import numpy as np
import polars as pl

from marterdsl.datasets.readers.sheets import GridSheet, Sheet
from marterdsl.support.diagnostics import DataError, Span, UsageError

FRAME = "data frame"


def parquet_sheets(name: str, content: bytes) -> list[Sheet]:
    try:
        return [frame_sheet(pl.read_parquet(io.BytesIO(content)), name)]
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"cannot read the Parquet file: {reason}", Span(name)) from None


def frame_sheet(frame: Any, source: str = FRAME) -> Sheet:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        names, columns = frame.columns, frame.get_columns()
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        names, columns = _pandas_columns(frame)
    else:
        message = f"data must be a path, or a pandas or polars frame, not {type(frame).__name__}"
        raise UsageError(message)
    grid = pl.DataFrame([_flat(column).alias(str(i)) for i, column in enumerate(columns)])
    numbered = names == grid.columns
    automatic = numbered or all(re.fullmatch(r"column_[0-9]+", name) for name in names)
    return GridSheet(source, grid, None if automatic else [name.strip() for name in names])


def _flat(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(
            [None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String
        )
    return column.fill_nan(None) if column.dtype.is_float() else column


def _pandas_columns(frame: Any) -> tuple[list[str], list[pl.Series]]:
    """The names and columns of a pandas frame, converted one by one so as to need no pyarrow."""
    named = [(str(name), frame.iloc[:, i]) for i, name in enumerate(frame.columns)]
    square = all(re.fullmatch("[12]+", str(label)) for label in frame.index[:9])
    crosstab = square and all(re.fullmatch("[12]+|All", name) for name, _ in named)
    for level, name in enumerate(frame.index.names):
        if crosstab or (name is not None and name not in frame.columns):
            named.insert(level, (str(name or ""), frame.index.get_level_values(level)))
    columns = []
    for _, values in named:
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
            columns.append(pl.Series(values.to_numpy()))
        else:
            codes, distinct = (values.map(str) if _unhashable(values) else values).factorize()
            texts = pl.Series([*map(str, distinct), None], dtype=pl.String)
            columns.append(texts.gather(codes))
    return [name for name, _ in named], columns


def _unhashable(values: Any) -> bool:
    return values.dtype == object and any(cell.__hash__ is None for cell in values)
