"""Specs of each released language version keep their meaning, and so the hash that results carry.

Never edit the files or these values: add a file when the language gains a form.
"""

from pathlib import Path

import pytest

import marterdsl

STORED = sorted(Path(__file__).with_name("stored").iterdir())
RELEASED = {
    "binary-1": ("cc22b44b6db85541", 5),
    "chain-1": ("fdf42ae93147f7de", 10),
    "mixture-1": ("5d9769819b1ad046", 6),
    "rates-1": ("eb900c3956917cf3", 3),
}


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_spec_compiles_to_the_same_model(path):
    compiled = marterdsl.compile(path)
    assert (compiled.hash, compiled.n_free) == RELEASED[path.stem]
