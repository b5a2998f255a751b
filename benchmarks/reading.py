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
COLUMNS = 5_000
LINEAR_WITHIN = 1.25
"""How much longer than in proportion to its columns a wide file may take."""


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


def wide(rng: np.random.Generator, columns: int, rows: int = 1_000) -> tuple[pl.DataFrame, int]:
    """A row for each person, who answers each question twice; and how many responses are 1."""
    names = [f"q{question}_{showing}" for showing in (1, 2) for question in range(columns // 2)]
    answers = rng.integers(1, 3, size=(rows, len(names)), dtype=np.int8)
    return pl.DataFrame(answers, names).with_row_index("id"), int((answers == 1).sum())


def _times(
    make: Callable[[np.random.Generator], tuple[pl.DataFrame, int]],
) -> tuple[float, float, str]:
    """Our seconds, those of the bare read, and the evidence that we read the file rightly."""
    frame, firsts = make(np.random.default_rng())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        frame.write_csv(path)
        theirs, _ = timed(partial(pl.read_csv, path), 9)
        ours, loaded = timed(partial(load_data, path, DataOptions(), None), 9)
    found = int(loaded.groups[0].dataset.choice_counts()[..., 0].sum())
    return ours, theirs, f"{found:,} responses read as 1, of {firsts:,} written so"


def measure() -> list[Comparison]:
    found = []
    for job, make in (("trial rows", trials), ("sessions", sessions)):
        ours, theirs, evidence = _times(make)
        job = f"read and check a million {job}"
        found.append(Comparison(job, ours, "polars.read_csv alone", theirs, 1 / AT_MOST, evidence))
    ours, _, evidence = _times(partial(wide, columns=COLUMNS))
    quarter = _times(partial(wide, columns=COLUMNS // 4))[0]
    job = f"read and check a wide file of {COLUMNS:,} columns and 1,000 rows"
    peer = "four times our own read of a quarter of the columns"
    return [*found, Comparison(job, ours, peer, 4 * quarter, 1 / LINEAR_WITHIN, evidence)]
