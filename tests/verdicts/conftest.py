from itertools import combinations

import numpy as np
import polars as pl
import pytest


@pytest.fixture
def counts():
    """Choice counts on all pairs, from how often each person chose each pair's first stimulus."""

    def frame(first, trials, stimuli="ABC"):
        pairs = list(combinations(stimuli, 2))
        rows = [
            (f"p{person}", *pair, int(n), trials - int(n))
            for person, own in enumerate(np.atleast_2d(first))
            for pair, n in zip(pairs, own, strict=True)
        ]
        header = ["participant", "first", "second", "chose_first", "chose_second"]
        return pl.DataFrame(rows, schema=header, orient="row")

    return frame


@pytest.fixture
def spec(tmp_path):
    def write(name, text):
        (path := tmp_path / f"{name}.marter").write_text(f"model {name} {text}\n")
        return path

    return write
