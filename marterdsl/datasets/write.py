"""Writing a data set in a layout that reads back as it was."""

import io
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import polars as pl
from numpy.typing import NDArray

from marterdsl.datasets.cells import spreadsheet_safe
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.datasets.groups import Group
from marterdsl.datasets.headers.roles import TRUE_STATE, role_of
from marterdsl.model.scale import FIRST, ResponseScale
from marterdsl.support.arrays import Ints
from marterdsl.support.diagnostics import UsageError

_WORKSHEET_ROWS = 1_048_575
_MOST_TABULATED = 8
"""Up to this many choices, all patterns are spelt once and looked up."""


def write_sessions(
    dataset: Dataset, true_states: Column | None = None, suffix: str = ".csv"
) -> bytes:
    """The sessions layout, or pattern counts if rows have weights. `suffix` may be a whole path."""
    frame = _patterns_frame(dataset)
    if true_states is not None:
        frame = frame.with_columns(_texts(true_states.levels, true_states.codes).alias(TRUE_STATE))
    return encoded(frame, suffix)


def write_clean(groups: Sequence[Group], suffix: str) -> bytes:
    """All groups in one table, with a column for each label that tells them apart."""
    frames = []
    for group in groups:
        frame = clean_frame(group.dataset)
        known = {*frame.columns, *group.dataset.columns, *map(role_of, frame.columns)}
        labels = {
            _roleless(name.lower()): pl.lit(value)
            for name, value in group.labels.items()
            if name.lower() not in known and (role_of(name) or "") not in known
        }
        frame = frame.with_columns(**labels)
        several = len(groups) > 1
        frames.append(frame.with_columns(pl.col(pl.Enum).cast(pl.String)) if several else frame)
    return encoded(pl.concat(frames, how="diagonal_relaxed"), suffix)


def clean_frame(dataset: Dataset) -> pl.DataFrame:
    """The plainest layout that holds all of the data set, the names of its choices included."""
    if dataset.unit == "response":
        return _counts_frame(dataset)
    named = any(choice.name != str(i + 1) for i, choice in enumerate(dataset.choices))
    return (
        _trials_frame(dataset) if named and dataset.unit == "session" else _patterns_frame(dataset)
    )


def encoded(frame: pl.DataFrame, suffix: str) -> bytes:
    """As CSV, unless the suffix asks for TSV or xlsx."""
    kind = PurePath(f"_{suffix}").suffix.lower()
    buffer = io.BytesIO()
    if kind == ".xlsx":
        _write_workbook(frame, buffer)
    elif kind in (".xls", ".ods"):
        raise UsageError(f"cannot write {kind} files", hint="end the name in .csv, .tsv or .xlsx")
    else:
        escaped(frame).write_csv(buffer, separator="\t" if kind in (".tsv", ".tab") else ",")
    return buffer.getvalue()


def escaped(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with an apostrophe before any text that a spreadsheet would run as a formula."""
    return pl.DataFrame([_safe(column).alias(spreadsheet_safe(column.name)) for column in frame])


def _safe(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Enum):
        texts = column.dtype.categories
    elif column.dtype == pl.String:
        texts = column.filter(column.str.contains(r"^[^\w?]")).unique()
    else:
        return column
    changed = {text: safe for text in texts if (safe := spreadsheet_safe(text)) != text}
    return column.cast(pl.String).replace(changed) if changed else column


def _write_workbook(frame: pl.DataFrame, buffer: io.BytesIO) -> None:
    import xlsxwriter  # type: ignore[import-untyped]

    if frame.height > _WORKSHEET_ROWS:
        message = (
            f"a worksheet holds {_WORKSHEET_ROWS:,} rows, and these data have {frame.height:,}"
        )
        raise UsageError(message, hint="end the name in .csv")
    literal = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(buffer, literal) as book:
        sheet = book.add_worksheet("data")
        for number, row in enumerate([frame.columns, *frame.iter_rows()]):
            for position, cell in enumerate(row):
                if isinstance(cell, str):
                    # A typed cell needs no guard, unless it looks as if it had one.
                    text = spreadsheet_safe(cell) if cell.startswith("'") else cell
                    sheet.write_string(number, position, text)
                elif cell is not None:
                    sheet.write_number(number, position, cell)


def _texts(levels: Sequence[str], codes: Ints) -> pl.Series:
    """A column of text as an enumeration, so that each text is stored and escaped only once."""
    distinct = pl.Enum(list(dict.fromkeys(levels)))
    return pl.Series([level or None for level in levels], dtype=distinct).gather(codes)


def _keys(dataset: Dataset, rows: Ints | slice) -> dict[str, pl.Series]:
    """The columns that say whose row it is, when it was, and under what conditions."""
    columns = {"participant": _texts(dataset.participant.levels, dataset.participant.codes[rows])}
    if dataset.unit == "session":
        columns["session"] = pl.Series(dataset.session[rows])
    if dataset.time is not None:
        whole = (dataset.time % 1 == 0).all() and abs(dataset.time).max() < 2**53
        columns["time"] = pl.Series(dataset.time[rows].astype(np.int64 if whole else float))
    for name, column in dataset.columns.items():
        if not column.varies_at:
            heading = name if name == "time" and dataset.time is None else _roleless(name)
            columns[heading] = _texts(column.levels, column.codes[rows])
    return columns


def _roleless(name: str) -> str:
    """Rename a column that had no role, if its name would give it one when read back."""
    return name if role_of(name) in (None, "trial") else f"original_{name}"


def _patterns_frame(dataset: Dataset) -> pl.DataFrame:
    columns = _keys(dataset, slice(None))
    for number, responses in enumerate(dataset.responses.swapaxes(0, 1), 1):
        columns[f"replicate{number}"] = _patterns(responses, dataset.scale)
    if dataset.weight is not None:
        columns["count"] = pl.Series(dataset.weight)
    return pl.DataFrame(columns)


def _patterns(responses: NDArray[np.int8], scale: ResponseScale) -> pl.Series:
    width = responses.shape[1]
    if width > _MOST_TABULATED or len(responses) < scale.radix**width:
        return _spelt(responses)
    codes = np.zeros(len(responses), np.int32)
    for digits in responses.T:
        codes *= scale.radix
        codes += digits.view(np.uint8)
    spelt = _spelt(np.indices((scale.radix,) * width, np.int8).reshape(width, -1).T)
    return spelt.cast(pl.Enum(spelt.drop_nulls())).gather(codes)


def _spelt(responses: NDArray[np.int8]) -> pl.Series:
    """Each row as a pattern, or null where every response is missing."""
    letters = np.ascontiguousarray(np.frombuffer(b"?123456789", np.uint8)[responses])
    texts = pl.Series(letters.view(f"S{responses.shape[1]}")[:, 0]).cast(pl.String)
    return texts.scatter(np.flatnonzero(~responses.any(axis=1)), None)


def _choice_columns(dataset: Dataset, choice: Ints) -> dict[str, pl.Series]:
    if all(one.first for one in dataset.choices):
        return {
            "first": _texts([str(one.first) for one in dataset.choices], choice),
            "second": _texts([str(one.second) for one in dataset.choices], choice),
        }
    return {"choice": _texts([one.name for one in dataset.choices], choice)}


def _trials_frame(dataset: Dataset) -> pl.DataFrame:
    """A row for each response, and a blank one for a session, replicate or choice that has none."""
    written = dataset.responses != 0
    written[~written.any(axis=(1, 2)), 0, 0] = True
    written[0, ~written.any(axis=(0, 2)), 0] = True
    written[0, 0, ~written.any(axis=(0, 1))] = True
    rows, replicate, choice = np.nonzero(written)
    response = dataset.responses[written]
    columns = _keys(dataset, rows) | {"replicate": pl.Series(replicate + 1)}
    columns |= _choice_columns(dataset, choice)
    if "choice" in columns:
        return pl.DataFrame(columns | {"response": _texts(["", *dataset.scale.digits], response)})
    answers = [name or "" for one in dataset.choices for name in (None, one.first, one.second)]
    return pl.DataFrame(
        columns | {"chosen": _texts(answers, dataset.scale.radix * choice + response)}
    )


def _counts_frame(dataset: Dataset) -> pl.DataFrame:
    rows, _, choice = np.nonzero(dataset.responses)
    first = dataset.responses[rows, 0, choice] == FIRST
    keys = _keys(dataset, rows) | _choice_columns(dataset, choice)
    counts = {
        "chose_first": dataset.weights[rows] * first,
        "chose_second": dataset.weights[rows] * ~first,
    }
    return pl.DataFrame(keys | counts).group_by(list(keys), maintain_order=True).sum()
