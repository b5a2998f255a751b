"""An output file is written whole or left as it was."""

import errno
import os
import stat

import pytest

from marterdsl import MarterError
from marterdsl.support.files import write_whole

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.csv").write_text("old")
    return tmp_path / "old.csv"


def assert_refused(path, old, cause, inputs=()):
    before = sorted(old.parent.iterdir())
    with pytest.raises(MarterError, match=cause):
        write_whole(path, "new", inputs)
    assert (old.read_text(), sorted(old.parent.iterdir())) == ("old", before)


def test_a_write_protected_file_is_not_replaced(old):
    old.chmod(0o444)
    assert_refused(old, old, "write-protected")


def test_a_file_given_on_standard_input_is_not_replaced(old, monkeypatch):
    with old.open() as given:
        monkeypatch.setattr("sys.stdin", given)
        assert_refused(old, old, "one of this command's inputs")


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(link, old):
    link(old, other := old.with_name("other.csv"))
    assert_refused(other, old, "one of this command's inputs", ["-", "x" * 5000, old])


@posix
def test_a_loop_of_links_gets_a_message(old):
    (loop := old.with_name("loop.csv")).symlink_to("loop.csv")
    assert_refused(loop, old, "cannot write the file")


@pytest.mark.parametrize(
    ("error", "cause"),
    [(OSError(errno.ENOSPC, "No space"), "No space"), (PermissionError(13, "no"), "has it open")],
)
def test_a_failure_leaves_the_file_and_no_draft(error, cause, old, monkeypatch):
    def fail(draft, target):
        assert (draft.parent, draft.read_text()) == (old.parent.resolve(), "new")
        raise error

    monkeypatch.setattr(os, "replace", fail)
    assert_refused(old, old, cause)


def test_an_unwritable_folder_is_tried_once(old, monkeypatch):
    """Windows tells `os.access` that every folder can be written, and then refuses."""
    tries = []

    def refuse(*arguments):
        tries.append(arguments)
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("marterdsl.support.files.open", refuse, raising=False)
    assert_refused(old.with_name("new.csv"), old, "Permission denied")
    assert len(tries) == 1


@posix
def test_permissions_and_links_are_kept(old):
    (new := old.with_name("n" * 250)).touch()
    usual = new.stat().st_mode
    new.unlink()
    write_whole(new, "new")
    old.chmod(0o640)
    (link := old.with_name("link.csv")).symlink_to(old)
    write_whole(link, "new")
    assert (new.stat().st_mode, stat.S_IMODE(old.stat().st_mode)) == (usual, 0o640)
    assert (link.is_symlink(), old.read_text()) == (True, "new")
