"""Finding and reading the file that a user names."""

import os
from pathlib import Path

from marterdsl.compiler.loading import bundled
from marterdsl.language.syntax.mistakes import too_long
from marterdsl.language.syntax.tree import Source
from marterdsl.model import limits
from marterdsl.support.diagnostics import Span, SpecError, did_you_mean
from marterdsl.support.encodings import decode_text


def locate(name: str | Path) -> Path:
    """A file of that name, with or without its suffix, or else the bundled spec."""
    for path in (str(name), f"{name}{bundled.SUFFIX}"):
        if os.path.exists(path) and not os.path.isdir(path):
            return Path(path)
    if found := bundled.find(str(name)):
        return found
    if os.path.isdir(name):
        raise SpecError(
            "this is a folder, not a spec", Span(str(name)), "name a .marter file in it"
        )
    hint = did_you_mean(Path(name).stem[:80], bundled.names())
    hint = (
        f"{hint} (a bundled spec needs no path)"
        if hint
        else "marterdsl specs lists the bundled ones"
    )
    raise SpecError(f"there is no file or bundled spec called {name}", Span(str(name)), hint)


def read_source(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            content = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise SpecError(f"cannot read the file: {error.strerror}", Span(str(path))) from None
    if len(content) > limits.SPEC_BYTES:
        raise too_long(str(path))
    decoded = decode_text(content)
    if decoded is None:
        raise SpecError("this is not a text file", Span(str(path)), "save the spec as UTF-8 text")
    return Source(str(path), decoded.text)
