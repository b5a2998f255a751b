"""Opening the files and frames that the user gave as data, by their format."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from marterdsl.datasets import limits
from marterdsl.datasets.options import DataOptions, DataSource, Source
from marterdsl.datasets.readers.delimited import delimited_sheets
from marterdsl.datasets.readers.file_names import in_numerical_order
from marterdsl.datasets.readers.frames import frame_sheet, parquet_sheets
from marterdsl.datasets.readers.isolation import read_in_child
from marterdsl.datasets.readers.labelled import labelled_sheets
from marterdsl.datasets.readers.sheets import Sheet
from marterdsl.results.run import RunResult
from marterdsl.support.diagnostics import DataError, Span, UsageError, did_you_mean

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LABELLED_MARKS = re.compile(rb"(?P<SPSS>\$FL[23])|(?P<Stata><stata_dta>|[h-s][\x01\x02]\x01)")


@dataclass(frozen=True)
class BufferedFile:
    """A path whose bytes are kept, since a pipe can be read only once."""

    name: str
    content: bytes = field(repr=False)

    def __fspath__(self) -> str:
        return self.name


def sources_of(data: DataSource) -> list[Source]:
    """Each source by itself, with patterns such as `*.csv` expanded."""
    several = isinstance(data, Iterable) and not isinstance(data, str | bytes)
    given = list(data) if several and not hasattr(data, "columns") else [data]  # type: ignore[arg-type]
    if not given:
        raise UsageError("no data file was given")
    sources: list[Any] = []
    for one in given:
        if isinstance(one, str | Path):
            sources += _expanded(one)
        else:
            sources.append(one.dataset if isinstance(one, RunResult) else one)
    return in_numerical_order(sources)


def _expanded(path: str | Path) -> Sequence[str | Path]:
    """The files that a pattern matches, since Windows shells leave that to the program."""
    pattern = os.fspath(path)
    if os.path.lexists(pattern) or not re.search(r"[*?\[]", pattern):
        return [path]
    matches = glob.glob(os.path.expanduser(pattern), recursive=True)
    # Excel keeps a lock file called ~$NAME beside each open workbook.
    files = [m for m in matches if os.path.isfile(m) and not Path(m).name.startswith("~$")]
    if not files:
        raise DataError("there is no such data file: nothing matches this pattern", Span(pattern))
    return sorted(files)


def held(data: DataSource) -> list[Source]:
    """The same data, in a form that can be loaded more than once."""
    return [_file(one) if isinstance(one, str | os.PathLike) else one for one in sources_of(data)]


def sheets_of(source: Source, options: DataOptions) -> list[Sheet]:
    """The grids that a source may hold: one for each worksheet, or each possible separator."""
    if not isinstance(source, str | os.PathLike):
        return [frame_sheet(source)]
    file = _file(source)
    name, content = file.name, file.content
    if content.startswith(_WORKBOOK_MARKS):
        from marterdsl.datasets.readers.workbooks import worksheets

        return worksheets(name, content, options.sheet)
    if mark := _LABELLED_MARKS.match(content):
        program = str(mark.lastgroup)
        read = partial(labelled_sheets, name, content, program, options.encoding)
        return read_in_child(name, f"{program} file", read)
    if content.startswith(b"PAR1") and b"\0" in content:
        return read_in_child(name, "Parquet file", partial(parquet_sheets, name, content))
    return delimited_sheets(name, content, options.encoding)


def _file(path: str | os.PathLike[str]) -> BufferedFile:
    name = os.fspath(path)
    return path if isinstance(path, BufferedFile) else BufferedFile(name, _read_bytes(name))


def _read_bytes(name: str) -> bytes:
    try:
        if name == "-":
            content = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        elif Path(name).is_file():
            limits.verify_bytes(name, Path(name).stat().st_size)
            content = Path(name).read_bytes()
        else:
            with open(name, "rb") as stream:
                content = stream.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        folder = Path(name).parent
        hint = did_you_mean(Path(name).name, os.listdir(folder)) if folder.is_dir() else None
        raise DataError("there is no such data file", Span(name), hint) from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise DataError(f"cannot read the data file: {reason}", Span(name)) from None
    limits.verify_bytes(name, len(content))
    return content
