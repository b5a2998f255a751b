"""The folder for files that are slow to make and can always be made again."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from marterdsl import __version__


def cache_folder() -> Path:
    """This version's folder in the user's cache, or in `MARTERDSL_CACHE_DIR` if that is set.

    The folder is created if it can be. Callers must carry on without it if it cannot be written.
    """
    chosen = os.environ.get("MARTERDSL_CACHE_DIR")
    folder = Path(chosen or platformdirs.user_cache_dir("marterdsl", appauthor=False), __version__)
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
