"""What an installed copy holds, and that it works away from the source."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import marterdsl

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = {"marterdsl": "marterdsl", "grammar": "marterdsl/grammar", "specs": "marterdsl/library"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel, built from a copy of the project and unpacked."""
    copy, site = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("site")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, copy)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=copy, check=True, capture_output=True)
    (wheel,) = (copy / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    return site


def files_under(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in found if "__pycache__" not in path.parts}


def test_the_wheel_holds_every_file_once(installed):
    wanted = {
        Path(to, file) for folder, to in FOLDERS.items() for file in files_under(ROOT / folder)
    }
    assert {Path("marterdsl", file) for file in files_under(installed / "marterdsl")} == wanted


def test_the_wheel_runs_from_another_folder(installed, tmp_path):
    script = (
        "import marterdsl.grammar as g, marterdsl.library as l, marterdsl as m;"
        "print(g.__file__, l.__file__, m.compile('transitive4').n_free, sep='\\n')"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", script],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(installed)},
        capture_output=True,
        text=True,
        check=True,
    )
    *places, n_free = done.stdout.splitlines()
    assert all(Path(place).is_relative_to(installed) for place in places)
    assert n_free == "6"


def test_the_version_agrees_everywhere():
    assert f"\nversion: {marterdsl.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {marterdsl.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_every_public_name_loads():
    assert [getattr(marterdsl, name).__name__ for name in marterdsl.__all__] == marterdsl.__all__
