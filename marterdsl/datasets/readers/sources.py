"""From what the user gave as data to the grids that it may be meant as."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from marterdsl.datasets.checks import limits
from marterdsl.datasets.options import DataOptions, DataSource, Source
from marterdsl.datasets.readers.delimited import delimited_sheets
from marterdsl.datasets.readers.frames import frame_sheet
from marterdsl.datasets.readers.sheets import Sheet
from marterdsl.results.run import RunResult
from marterdsl.support.diagnostics import DataError, Span, UsageError, did_you_mean

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class HeldFile:
    """A path whose bytes are kept, since a pipe can be read only once."""

    name: str
    content: bytes = field(repr=False)

    def __fspath__(self) -> str:
        return self.name


def sources_of(data: DataSource) -> list[Source]:
    several = isinstance(data, Iterable) and not isinstance(data, str | bytes)
    sources = list(data) if several and not hasattr(data, "columns") else [data]  # type: ignore[arg-type]
    if not sources:
        raise UsageError("no data file was given")
    return [one.dataset if isinstance(one, RunResult) else one for one in sources]  # type: ignore[misc]


def held(data: DataSource) -> list[Source]:
    """The same data, in a form that can be loaded more than once."""
    return [_file(one) if isinstance(one, str | os.PathLike) else one for one in sources_of(data)]


def readings_of(source: Source, options: DataOptions) -> list[Sheet]:
    """One for each separator, or for each worksheet."""
    if not isinstance(source, str | os.PathLike):
        return [frame_sheet(source)]
    file = _file(source)
    if not file.content.startswith(_WORKBOOK_MARKS):
        return delimited_sheets(file.name, file.content, options.encoding)
    from marterdsl.datasets.readers.workbooks import worksheets

    return worksheets(file.name, file.content, options.sheet)


def _file(path: str | os.PathLike[str]) -> HeldFile:
    name = os.fspath(path)
    return path if isinstance(path, HeldFile) else HeldFile(name, _read_bytes(name))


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
