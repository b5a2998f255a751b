"""Writing files whole."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from marterdsl.support.diagnostics import MarterError, Span, UsageError


def refuse_overwriting(path: str | Path, inputs: Iterable[str | Path]) -> None:
    target = Path(path)
    if target.exists() and any(Path(p).exists() and target.samefile(p) for p in inputs):
        raise UsageError(f"{path} is one of this command's inputs", hint="choose another name")


def write_whole(path: str | Path, content: bytes | str, inputs: Iterable[str | Path] = ()) -> None:
    """Replace the file in one step, or leave it as it was."""
    refuse_overwriting(path, inputs)
    data = content.encode() if isinstance(content, str) else content
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # A device or pipe must be written to, not replaced.
            return
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".marterdsl") as scratch:
            draft = Path(scratch, target.name)
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            os.replace(draft, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MarterError(f"cannot write the file: {error.strerror}", Span(str(path))) from None
