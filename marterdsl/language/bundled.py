"""The specs that ship with the package."""

from importlib import import_module
from pathlib import Path

SUFFIX = ".marter"
FOLDER = Path(import_module("marterdsl.library").__path__[0])


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob(f"*{SUFFIX}"))


def find(name: str) -> Path | None:
    """The file of `te` or `te.marter`."""
    stem = name.removesuffix(SUFFIX)
    return FOLDER / f"{stem}{SUFFIX}" if stem in names() else None
