from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def paper_tables():
    """The folder with Birnbaum and Wan's printed tables."""
    return ROOT / "tests" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Published data sets that may not be distributed with the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the published data sets are not in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def _no_terminal_width(monkeypatch):
    """Parallel test runners set COLUMNS, which would wrap the output."""
    monkeypatch.delenv("COLUMNS", raising=False)
