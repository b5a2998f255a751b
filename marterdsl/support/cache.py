"""The folder for files that are slow to make and can always be made again."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs

from marterdsl.support.version import __version__

ENTRIES_KEPT = 16
"""How many sets of compiled kernels are kept, and how many tables of the parser."""
# Nothing but these names is ever deleted, since the user may have chosen a folder with other files.
_KINDS = (r"kernels-[\w.-]*-[0-9a-f]{16}", r"grammar-[0-9a-f]{8}\.\w+")


def cache_folder() -> Path:
    """This version's folder in the user's cache, or in `MARTERDSL_CACHE_DIR` if that is set.

    The folder is created if it can be. Callers must carry on without it if it cannot be written.
    """
    chosen = os.environ.get("MARTERDSL_CACHE_DIR")
    folder = Path(chosen or platformdirs.user_cache_dir("marterdsl", appauthor=False), __version__)
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def trim_cache() -> None:
    """Delete all but the latest entries of each kind, over the folders of all versions.

    A process that still uses a deleted entry makes it again.
    """
    with suppress(OSError):
        entries = sorted(cache_folder().parent.glob("[0-9]*/*-*"), key=os.path.getmtime)
        for kind in _KINDS:
            for old in [one for one in entries if re.fullmatch(kind, one.name)][:-ENTRIES_KEPT]:
                (shutil.rmtree if old.is_dir() else os.remove)(old)
