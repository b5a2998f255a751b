"""Compiled kernels, stored in the user's cache folder for later runs and for workers.

numba's own cache does not serve. It writes beside the package unless a setting of the whole process
is changed. It overlooks edits to a function that a kernel calls from another file, fails on a
damaged file, and has an index that processes overwrite when they compile at the same time.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, registry, serialize

from marterdsl import progress
from marterdsl.model import graph
from marterdsl.support.cache import cache_folder, trim_cache
from marterdsl.support.files import replace_atomically

_DIGITS = 16


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One file for each signature of a kernel, led by a checksum of its content.

    A file that is missing, damaged or unwritable only means that the kernel is compiled again.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Read now: by the time of the first call, an upgrade may have replaced the files.
        self._source = _source_digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        parts = self._read(signature)
        if parts is None:
            with progress.task(progress.COMPILING):  # numba compiles next, so tell the user why.
                return None
        return compiler.CompileResult._rebuild(context, *parts)

    def _read(self, signature: Any) -> Any:
        try:
            stored = self._file(signature).read_bytes()
        except OSError:
            return None
        checksum, content = stored[:_DIGITS], stored[_DIGITS:]
        if checksum != _digest(content).encode():
            return None
        compiled_for, parts = pickle.loads(content)
        # Two types may print alike, and so share a file name.
        return parts if compiled_for == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # The code holds addresses in this process.
            return
        file, content = self._file(signature), serialize.dumps((signature, compiled._reduce()))
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            replace_atomically(file, _digest(content).encode() + content)
            trim_cache()

    def _file(self, signature: Any) -> Path:
        identity = f"{self._function.__module__}.{self._function.__qualname__}{signature}"
        name = f"{self._function.__name__}-{_digest(identity.encode())}"
        return _build_folder(self._source) / name


@cache
def _build_folder(source: str) -> Path:
    """A folder named for all that machine code depends on, which is marked as used now."""
    system, processor, features = registry.cpu_target.target_context.codegen().magic_tuple()
    libraries = sys.version, numba.__version__, np.__version__
    settings = numba.config.OPT, numba.config.BOUNDSCHECK
    key = _digest(repr((source, system, features, libraries, settings)).encode())
    folder = cache_folder() / f"kernels-{processor}-{key}"
    with suppress(OSError):
        os.utime(folder)
    return folder


@cache
def _source_digest() -> str:
    """A checksum of the kernels' files, and of the file whose operation codes they compile in."""
    files = [*sorted(Path(__file__).parent.rglob("*.py")), Path(graph.__file__)]
    return _digest(b"".join(file.read_bytes() for file in files))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]
