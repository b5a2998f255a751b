"""Imports run one way, and the light commands stay light."""

import ast
import pickle
import subprocess
import sys
from graphlib import TopologicalSorter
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
    {"render"},
    {"api"},
    {"__init__"},
    {"cli"},
    {"__main__"},
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}
FRONT_END = {"language", "compiler", "grammar", "library"}


MODULES = {
    path.relative_to(SOURCE).with_suffix("").parts: path for path in sorted(SOURCE.rglob("*.py"))
}


def module_named(name):
    """The file that holds a dotted name, as its path within the package."""
    parts = tuple(name.split(".")[1:])
    while parts not in MODULES and (*parts, "__init__") not in MODULES:
        parts = parts[:-1]
    return parts if parts in MODULES else (*parts, "__init__")


@pytest.fixture(scope="module")
def imports():
    """(importer, imported) for every import, those in functions and for type checking included."""
    found = set()
    for module, path in MODULES.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                source = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = [source + alias.name for alias in node.names]
                found |= {
                    (module, module_named(n)) for n in names if n.split(".")[0] == "marterdsl"
                }
    return sorted(found)


def test_imports_run_one_way(imports):
    assert [(a, b) for a, b in imports if a[0] != b[0] and RANK[b[0]] >= RANK[a[0]]] == []


def test_no_modules_import_each_other_in_a_cycle(imports):
    order = TopologicalSorter()
    for importer, imported in imports:
        order.add(importer, imported)
    order.prepare()  # Raises CycleError, which lists the cycle.


def test_no_packages_import_each_other_in_a_cycle(imports):
    """An import counts against the two folders or files at which its paths part."""
    order = TopologicalSorter()
    for importer, imported in imports:
        depth = 1 + [a == b for a, b in zip(importer, imported, strict=False)].index(False)
        order.add(importer[:depth], imported[:depth])
    order.prepare()


def test_backends_know_nothing_of_syntax(imports):
    users = {importer[0] for importer, imported in imports if imported[0] in FRONT_END}
    assert users <= FRONT_END | {"api", "render", "cli"}


def test_an_unpickled_result_finds_its_renderer():
    result = marterdsl.compile("te")
    script = "import pickle, sys; r = pickle.load(sys.stdin.buffer); print(r, r.to_csv())"
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(result), capture_output=True, check=True
    )
    assert done.stdout.decode().split() == f"{result} {result.to_csv()}".split()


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
