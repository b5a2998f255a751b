"""Telling a command's specs from its data files."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from marterdsl.cli.commands import COMMANDS
from marterdsl.support.diagnostics import UsageError

_DATA_SUFFIXES = {
    *(".csv", ".tsv"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".sav", ".zsav", ".por", ".dta", ".parquet"),
}


def expand(words: Sequence[str], suffix: str = "") -> list[str]:
    """Replace each pattern that has this suffix by its files, as Windows' shells do not."""
    expanded = []
    for word in words:
        pattern = word.lower().endswith(suffix) and not os.path.exists(word)
        expanded += (pattern and sorted(glob.glob(word))) or [word]
    return expanded


def arrange(name: str, words: Sequence[str]) -> list[str | list[str]]:
    """The positional arguments of the command's function."""
    shape = COMMANDS[name].operands

    def wrong(message: str) -> UsageError:
        return UsageError(message, hint=f"the form is: marterdsl {name} {shape}")

    if not words and shape != "[NAME]":
        raise wrong(f"{name} needs {'a data file' if shape == 'DATA...' else 'a spec'}")
    if shape in ("SPEC", "[NAME]"):
        if len(words) > 1:
            raise wrong(f"{name} takes one spec, but was also given {words[1]}")
        return [*words]
    if " " not in shape:
        return [list(words)]

    if _suffix(words[0]) in _DATA_SUFFIXES:
        raise wrong(f"{name} needs a spec before the data file {words[0]}")
    if len(words) == 1 or _suffix(words[-1]) == ".marter":
        raise wrong(f"{name} needs a data file, after the spec")
    first_data = next((at for at in range(1, len(words)) if _is_data(words[at])), len(words) - 1)
    specs, data = list(words[:first_data]), list(words[first_data:])
    if misplaced := [word for word in data if _suffix(word) == ".marter"]:
        raise wrong(f"the spec {misplaced[0]} comes after the data file {data[0]}")
    if shape == "SPEC... DATA...":
        return [specs, data]
    if len(specs) > 1:
        hint = "marterdsl compare fits several"
        raise UsageError(f"{name} takes one spec, but was also given {specs[1]}", hint=hint)
    return [specs[0], data]


def _suffix(word: str) -> str:
    return Path(word).suffix.lower()


def _is_data(word: str) -> bool:
    """A bundled spec has no suffix and is no file; any other spec ends in .marter."""
    return _suffix(word) != ".marter" if _suffix(word) else os.path.isfile(word)
