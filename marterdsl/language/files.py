"""Finding and reading spec files."""

import os
from pathlib import Path
from typing import Protocol

from marterdsl.language import bundled
from marterdsl.language.syntax.mistakes import too_long
from marterdsl.language.syntax.source import Source
from marterdsl.model import limits
from marterdsl.support.diagnostics import Diagnostic, Span, SpecError, did_you_mean
from marterdsl.support.encodings import decode_text


class SpecFiles(Protocol):
    """Where the compiler gets a file's text. An editor can supply its unsaved documents."""

    def is_file(self, path: Path) -> bool: ...

    def read(self, path: Path) -> Source: ...


class DiskFiles:
    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path)

    def read(self, path: Path) -> Source:
        place = Span(str(path))
        try:
            with path.open("rb") as file:
                content = file.read(limits.SPEC_BYTES + 1)
        except OSError as error:
            raise SpecError(f"cannot read the file: {error.strerror}", place) from None
        if len(content) > limits.SPEC_BYTES:
            raise too_long(str(path))
        decoded = decode_text(content)
        if decoded is None:
            raise SpecError("this is not a text file", place, "save the spec as UTF-8 text")
        code_page = None if decoded.is_unicode else decoded.encoding
        return Source(str(path), decoded.text, code_page=code_page)


DISK = DiskFiles()


def not_unicode(source: Source) -> Diagnostic:
    """The warning for a file in a code page, whose bytes do not tell which one it is."""
    at = next((at for at, letter in enumerate(source.text) if not letter.isascii()), 0)
    message = "this file is not Unicode, so its letters are read as Windows-1252"
    return Diagnostic(message, source.span(at, at + 1), "save it as UTF-8", "warning")


def locate(name: str | Path) -> Path:
    """A file of that name, with or without its suffix, or else the bundled spec."""
    for path in (str(name), f"{name}{bundled.SUFFIX}"):
        if os.path.exists(path) and not os.path.isdir(path):
            return Path(path)
    if found := bundled.find(str(name)):
        return found
    place, hint = Span(str(name)), "marterdsl specs lists the bundled ones"
    if os.path.isdir(name):
        raise SpecError("this is a folder, not a spec", place, "name a .marter file in it")
    if near := did_you_mean(Path(name).stem[:80], bundled.names()):
        hint = f"{near} (a bundled spec needs no path)"
    raise SpecError(f"there is no file or bundled spec called {name}", place, hint)
