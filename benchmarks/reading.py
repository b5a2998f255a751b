"""Reading data, against the table library's bare read of the same file."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Comparison, timed
from marterdsl.datasets.load import load_data
from marterdsl.datasets.options import DataOptions

ROWS = 1_000_000
AT_MOST = 3
"""How many times as long as the bare read ours may take."""


def trials(rng: np.random.Generator, rows: int = ROWS) -> tuple[pl.DataFrame, int]:
    """Five stimuli on either side, each block in random order; and how many responses are 1."""
    names = pl.Series(["Gamble A", "Gamble B", "Gamble C", "Gamble D", "Gamble E"])
    pairs = np.array(np.triu_indices(len(names), 1)).T
    blocks = np.tile(np.arange(len(pairs)), (rows // len(pairs), 1))
    shown = pairs[rng.permuted(blocks, axis=1).ravel()]
    row, side, response = np.arange(rows), rng.integers(2, size=rows), rng.integers(2, size=rows)
    frame = pl.DataFrame(
        {
            "participant": row // 2000 + 1,
            "session": row // 20 % 100 + 1,
            "replicate": row // 10 % 2 + 1,
            "left": names.gather(shown[row, side]),
            "right": names.gather(shown[row, 1 - side]),
            "chosen": names.gather(shown[row, response]),
        }
    )
    return frame, int((response == 0).sum())


def sessions(rng: np.random.Generator, rows: int = ROWS) -> tuple[pl.DataFrame, int]:
    """As `run` writes them; and how many responses are 1."""
    digits = rng.integers(1, 3, size=(rows, 3, 3), dtype=np.int16)
    patterns = digits @ np.array([100, 10, 1], np.int16)
    frame = pl.DataFrame(
        {
            "participant": np.ones(rows, np.int8),
            "session": np.arange(1, rows + 1),
            "replicate1": patterns[:, 0],
            "replicate2": patterns[:, 1],
            "true_state": patterns[:, 2],
        }
    )
    return frame, int((digits[:, :2] == 1).sum())


def _compare(
    job: str, make: Callable[[np.random.Generator], tuple[pl.DataFrame, int]]
) -> Comparison:
    frame, firsts = make(np.random.default_rng())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        frame.write_csv(path)
        theirs, _ = timed(partial(pl.read_csv, path), 9)
        ours, loaded = timed(partial(load_data, path, DataOptions(), None), 9)
    found = int(loaded.groups[0].dataset.choice_counts()[..., 0].sum())
    evidence = f"{found:,} responses read as 1, of {firsts:,} written so"
    return Comparison(job, ours, "polars.read_csv alone", theirs, 1 / AT_MOST, evidence)


def measure() -> list[Comparison]:
    return [
        _compare("read and check a million trial rows", trials),
        _compare("read and check a million sessions", sessions),
    ]
