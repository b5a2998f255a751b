"""Running the readers of binary formats in a child process.

These readers are written in C or Rust. A damaged file can make them crash, which Python cannot
catch, or print a panic. In a child process, either becomes an ordinary error. One child serves
all files, because starting it takes longer than reading most of them.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from marterdsl.datasets.readers.sheets import Sheet
from marterdsl.support.diagnostics import DataError, Span

_ONE_AT_A_TIME = threading.Lock()


def read_in_child(name: str, kind: str, read: Callable[[], list[Sheet]]) -> list[Sheet]:
    """Return what `read` returns. If it fails, the file is reported as a damaged `kind`."""
    with _ONE_AT_A_TIME:
        child, outcome = _child(os.getpid()), None
        assert child.stdin and child.stdout
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                pickle.dump(read, child.stdin)
                child.stdin.flush()
                outcome = pickle.load(child.stdout)
        finally:
            # After a failure or an interruption, the child's memory and pipes cannot be trusted.
            if not isinstance(outcome, list):
                _child.cache_clear()
                _stop(child)
    if isinstance(outcome, list):
        return outcome
    hint = "use another copy, or save it again from the program that made it"
    raise outcome or DataError(f"cannot read the {kind}: it is damaged", Span(name), hint)


@cache
def _child(parent: int) -> subprocess.Popen[bytes]:
    """The child is cached by its `parent`, so that a forked process starts one of its own."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
        start_new_session=True,  # Ctrl-C at an idle Python prompt must not end it.
    )
    atexit.register(_stop, child)
    return child


def _stop(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:
        child.kill()


def _serve() -> None:
    """Answer each request in turn. Any other exception ends the child, as does a closed pipe."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not mix with the answers.
    while True:
        try:
            outcome = pickle.load(sys.stdin.buffer)()
        except DataError as error:
            outcome = error
        pickle.dump(outcome, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
