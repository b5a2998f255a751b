"""The specs that ship with the package."""

from pathlib import Path

from marterdsl import library

SUFFIX = ".marter"
FOLDER = Path(library.__file__).parent


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob(f"*{SUFFIX}"))


def find(name: str) -> Path | None:
    """The file of `te` or `te.marter`."""
    stem = name.removesuffix(SUFFIX)
    return FOLDER / f"{stem}{SUFFIX}" if stem in names() else None
