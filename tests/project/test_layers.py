"""Imports run one way, and the light commands stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import marterdsl

SOURCE = Path(marterdsl.__file__).parent

# A part may import itself and the parts in earlier rows.
LAYERS = [
    {"support", "progress", "grammar", "library"},
    {"parallel"},
    {"model"},
    {"results"},
    {"language", "datasets", "kernels"},
    {"stats"},
    {"compiler", "likelihood"},
    {"regions", "fitting", "iid"},
    {"simulate"},
    {"inference"},
    {"planning", "decoding"},
    {"api"},
    {"render"},
    {"cli"},
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}
MAY_RENDER = {"results/document.py", "api/graph.py", "api/report.py"}
FRONT_END = {"language", "compiler", "grammar", "library"}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        for name in names:
            if name.startswith("marterdsl.") and "__version__" not in name:
                yield name.split(".")[1]


@pytest.fixture(scope="module")
def imports():
    """(file, its part, a part that it imports), for all imports that cross between parts."""
    found = set()
    for path in SOURCE.rglob("*.py"):
        file = path.relative_to(SOURCE)
        part = file.parts[0].removesuffix(".py")
        if not part.startswith("__"):
            assert part in RANK, f"give {part} a place in LAYERS"
            found |= {
                (file.as_posix(), part, used) for used in imported_parts(path) if used != part
            }
    return sorted(found)


def test_imports_run_one_way(imports):
    upward = [
        (file, used)
        for file, part, used in imports
        if RANK[used] >= RANK[part] and not (used == "render" and file in MAY_RENDER)
    ]
    assert upward == []


def test_backends_know_nothing_of_syntax(imports):
    users = {part for _, part, used in imports if used in FRONT_END}
    assert users <= FRONT_END | {"api", "render", "cli"}


def test_only_the_command_line_prints():
    printers = [
        path.name
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Name) and node.id == "print" and path.parent.name != "cli"
    ]
    assert printers == []


def test_light_commands_load_no_heavy_library():
    script = """
import sys
from marterdsl.cli import main
for line in ["--help", "specs", "check transitive4", "fmt --flatten transitive4",
             "compile sst", "compile intrans2 --json"]:
    assert main(line.split()) == 0, line
heavy = {"numba", "scipy", "polars", "pandas", "matplotlib", "jsonschema"}
sys.exit(", ".join(heavy & set(sys.modules)) or None)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
