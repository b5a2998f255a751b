"""Writing output files, so that a failure or a slip of the user's loses nothing."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from marterdsl.support.diagnostics import MarterError, Span, UsageError


def write_whole(path: str | Path, content: bytes | str, inputs: Iterable[str | Path] = ()) -> None:
    """Write the file in one step, or leave it as it was and say why."""
    refuse_overwriting(path, inputs)
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with _explaining_failure(path):
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # A device or pipe must be written to, not replaced.
        else:
            replace_atomically(Path(os.path.realpath(path)), data)


def replace_atomically(target: Path, data: bytes) -> None:
    """Write a draft beside the target and rename it, so that no reader sees a partial file.

    `tempfile` is avoided because of Windows. There its folders pass owner-only permissions on to
    their files, and it retries almost for ever in a folder that cannot be written.
    """
    draft = target.with_name(f".marterdsl-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(OSError):  # The target may be new, or on a disk without permissions.
                draft.chmod(target.stat().st_mode)
            file.write(data)
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            draft.unlink()


def refuse_overwriting(path: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse an output path that names an input, a write-protected file or no possible file.

    Commands call this before they start, so that a long computation is not wasted.
    """
    if path == "-":  # Standard output.
        return
    if not path:
        raise UsageError("the name of the output file is empty")
    with _explaining_failure(path):
        if not os.path.basename(path) or os.path.isdir(path):
            raise _unwritable(path, "this names a folder", "end the path with a name for the file")
        folder = os.path.dirname(os.path.realpath(path))
        try:
            existing = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            if not os.path.isdir(folder):
                raise _unwritable(path, "no such folder") from None
        else:
            if not stat.S_ISREG(existing.st_mode):
                return
            if any(os.path.samestat(existing, one) for one in _input_statuses(inputs)):
                message = f"{path} is one of this command's inputs"
                raise UsageError(message, hint="choose another name")
            # A rename would succeed in spite of the protection. So would any write by root.
            if not (os.access(path, os.W_OK) and existing.st_mode & 0o222):
                hint = "choose another name, or lift the protection"
                raise _unwritable(path, "it is write-protected", hint)
        if not os.access(folder, os.W_OK):
            raise _unwritable(path, "its folder is write-protected")


def _input_statuses(inputs: Iterable[str | Path]) -> Iterator[os.stat_result]:
    """The status of each named input that is a file, and of standard input."""
    yield from (os.stat(path) for path in inputs if os.path.exists(path))
    with suppress(AttributeError, OSError, ValueError):  # Standard input may be absent or closed.
        yield os.fstat(sys.stdin.fileno())


@contextmanager
def _explaining_failure(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except PermissionError as error:
        hint = "close the file if another program has it open, or write to another folder"
        raise _unwritable(path, str(error.strerror), hint) from None
    except OSError as error:
        raise _unwritable(path, str(error.strerror)) from None
    except ValueError:
        raise _unwritable(path, "its name holds a character that no file name may") from None


def _unwritable(path: str | Path, cause: str, hint: str | None = None) -> MarterError:
    return MarterError(f"cannot write the file: {cause}", Span(str(path)), hint)
