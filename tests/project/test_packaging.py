"""What an installed copy holds, and that it works away from the source."""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

import marterdsl

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = {"marterdsl": "marterdsl", "grammar": "marterdsl/grammar", "specs": "marterdsl/library"}


def built(hook, folder):
    """The wheel that a build hook makes of the project."""
    script = f"from hatchling.build import {hook}; {hook}({str(folder)!r})"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return built("build_wheel", tmp_path_factory.mktemp("regular"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    return site


class Environment:
    """A virtual environment that borrows our dependencies, but not our copy of marterdsl."""

    def __init__(self, folder):
        venv.create(folder, symlinks=os.name == "posix")
        places = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
        self.folder, self.site = folder, Path(places["purelib"])
        self.scripts = Path(places["scripts"])
        borrowed = [path for path in sys.path if Path(path).name == "site-packages"]
        (self.site / "zz_dependencies.pth").write_text("\n".join(borrowed), encoding="utf-8")

    def run(self, program, *arguments, cwd=None):
        command = [self.scripts / program, *arguments]
        done = subprocess.run(command, cwd=cwd or self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def install(self, wheel):
        options = ["--no-deps", "--no-index", "--no-compile", "--force-reinstall"]
        self.run("python", "-m", "pip", "install", *options, wheel)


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


def test_a_regular_install_and_then_an_editable_one_both_run(wheel, tmp_path):
    """This is the order of the README's two commands."""
    environment = Environment(tmp_path / "venv")
    environment.install(wheel)
    as_installed = files_under(environment.site / "marterdsl")
    simulate = ["run", "intrans2", "--sessions=5", "--seed=1"]
    expected = environment.run("marterdsl", *simulate)
    assert files_under(environment.site / "marterdsl") == as_installed
    assert list(environment.site.rglob("*.nb?")) == []

    # Python prefers the folder that it starts in to the installed copy.
    where = "import marterdsl as m; m.compile('transitive4'); print(m.__path__[0])"
    assert Path(environment.run("python", "-c", where, cwd=ROOT)).resolve() == ROOT / "marterdsl"

    # Version 0.1.1 left compiled code here, which pip does not remove.
    leftover = environment.site / "marterdsl/kernels/__pycache__/walk.walk-9.py311.nbi"
    leftover.parent.mkdir(exist_ok=True)
    leftover.touch()
    environment.install(built("build_editable", tmp_path))
    assert leftover.exists()
    assert Path(environment.run("python", "-c", where)) == ROOT / "marterdsl"
    assert environment.run("marterdsl", *simulate) == expected


def test_the_version_agrees_everywhere():
    assert f"\nversion: {marterdsl.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {marterdsl.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_every_public_name_loads():
    assert [getattr(marterdsl, name).__name__ for name in marterdsl.__all__] == marterdsl.__all__
