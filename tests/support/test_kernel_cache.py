"""Compiled code on disk: where it goes, and what happens when it is stale, damaged or shared."""

import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import numba
import pytest

import marterdsl
from marterdsl import progress
from marterdsl.kernels import cache
from marterdsl.kernels.jit import kernel
from marterdsl.support.cache import ENTRIES_KEPT, cache_folder, trim_cache


def twice(x):
    return 2 * x


def compilations(*arguments):
    """How often `twice` is compiled for these calls, in what could be a new process."""
    compiled = kernel(twice)
    assert [compiled(x) for x in arguments] == [2 * x for x in arguments]
    return sum(compiled.stats.cache_misses.values())


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MARTERDSL_CACHE_DIR", str(tmp_path / "cache"))
    cache._build_folder.cache_clear()
    yield tmp_path / "cache"
    cache._build_folder.cache_clear()


def stored(root):
    return [path for path in root.rglob("*") if path.is_file()]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other conventions")
def test_the_default_folder_is_the_users(tmp_path, monkeypatch):
    monkeypatch.delenv("MARTERDSL_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "marterdsl" / marterdsl.__version__


def test_each_signature_is_compiled_once_and_stored_by_version_and_processor(root):
    assert (compilations(1, 1.5), compilations(1.5, 1)) == (2, 0)
    (folder,) = {file.parent for file in stored(root)}
    assert folder.parent == root / marterdsl.__version__
    assert numba.core.codegen.ll.get_host_cpu_name() in folder.name
    assert list(Path(__file__).parent.rglob("*.nb?")) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: content[:900] + bytes([content[900] ^ 1]) + content[901:],
    ],
    ids=["empty", "cut short", "zeroed", "one bit"],
)
def test_a_damaged_file_is_rebuilt(damage, root):
    compilations(1)
    (file,) = stored(root)
    file.write_bytes(damage(file.read_bytes()))
    assert (compilations(1), compilations(1)) == (1, 0)


def test_the_user_is_told_only_when_something_is_compiled(root):
    labels = []
    with progress.listening(lambda label, total: labels.append(label) or nullcontext()):
        compilations(1), compilations(1)
    assert labels == [progress.COMPILING]


def test_a_folder_that_is_deleted_during_a_run_is_made_again(root):
    compilations(1)
    shutil.rmtree(root)
    assert (compilations(1), compilations(1)) == (1, 0)


def test_kernels_run_where_no_cache_can_be_written(root):
    root.write_text("a file in the folder's place")
    assert (compilations(1), compilations(1)) == (1, 1)


def test_only_the_builds_that_were_used_longest_ago_are_removed(root):
    old = [root / "0.0.1" / f"kernels-generic-{n:016x}" for n in range(ENTRIES_KEPT + 3)]
    foreign = root / "2024" / "kernels-chapter-2"
    for time, folder in enumerate([foreign, *old]):
        folder.mkdir(parents=True)
        os.utime(folder, (time, time))
    compilations(1)
    assert [folder for folder in [foreign, *old] if not folder.exists()] == old[:4]
    assert compilations(1) == 0


def test_old_tables_of_the_parser_are_removed_too(root):
    tables = [cache_folder() / f"grammar-{n:08x}.pickle" for n in range(ENTRIES_KEPT + 2)]
    for time, table in enumerate(tables):
        table.touch()
        os.utime(table, (time, time))
    trim_cache()
    assert sorted(stored(root)) == tables[2:]


def test_copies_with_different_kernels_share_the_folder(root, tmp_path):
    """The copies differ only in a function that the kernel calls from another file."""
    outer = (
        "from marterdsl.kernels.jit import kernel\n"
        "from marterdsl.kernels.callee import value\n"
        "outer = kernel(lambda: value())\n"
    )
    for number in (1, 2):
        package = tmp_path / str(number) / "marterdsl"
        shutil.copytree(marterdsl.__path__[0], package, ignore=shutil.ignore_patterns("__py*"))
        (package / "kernels/caller.py").write_text(outer)
        callee = f"from marterdsl.kernels.jit import inner\nvalue = inner(lambda: {number})\n"
        (package / "kernels/callee.py").write_text(callee)
    script = (
        "import numba; before = dict(vars(numba.config))\n"
        "from marterdsl.kernels.caller import outer\n"
        "print(outer(), len(outer.stats.cache_hits), vars(numba.config) == before)"
    )

    def at_once():
        command = [sys.executable, "-c", script]
        runs = [subprocess.Popen(command, cwd=tmp_path / n, stdout=subprocess.PIPE) for n in "12"]
        return [run.communicate()[0].decode().strip() for run in runs]

    assert at_once() == ["1 0 True", "2 0 True"]
    assert at_once() == ["1 1 True", "2 1 True"]
