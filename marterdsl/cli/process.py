"""Settings for the whole process, which only the command line may change: signals and streams."""

import gc
import io
import os
import signal
import socket
import sys
import threading
import time
from typing import TextIO

from marterdsl.parallel.executors import ONE_THREAD

INTERRUPTED = 130
PIPE_CLOSED = 141
NOTICE_SECONDS, UNWIND_SECONDS = 1.0, 5.0
"""How long Python has to notice Ctrl-C, and then to clean up, before the process is ended."""

_interrupted = threading.Event()


def run_process() -> int:
    _prepare()
    try:
        from marterdsl.cli.execute import execute

        return execute(sys.argv[1:])
    except BrokenPipeError:
        return PIPE_CLOSED
    except BaseException as error:
        # Extension modules may turn an interrupt into an error of their own.
        if isinstance(error, KeyboardInterrupt) or _interrupted.is_set():
            return INTERRUPTED
        raise
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again as it ends, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        gc.freeze()  # This skips the garbage collection at exit, which numba makes slow.


def _prepare() -> None:
    if os.environ.keys().isdisjoint(ONE_THREAD):
        os.environ.update(ONE_THREAD)
    gc.set_threshold(200_000)  # Imports make many objects and almost no garbage.
    # A stream that the caller has closed is None.
    sys.stdout, sys.stderr = sys.stdout or _nowhere(), sys.stderr or _nowhere()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What is redirected may be a spec or a DOT file, which are UTF-8 wherever they go.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    if sys.platform == "win32":
        import colorama

        colorama.just_fix_windows_console()  # The classic console ignores colour codes until asked.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        reader, writer = socket.socketpair()  # Windows cannot report a signal through a pipe.
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.detach())
        signal.signal(signal.SIGINT, _on_interrupt)
        threading.Thread(target=_enforce_interrupt, args=(reader,), daemon=True).start()


def _nowhere() -> TextIO:
    return open(os.devnull, "w", encoding="utf-8")


def _on_interrupt(number: int, frame: object) -> None:
    """Act only on the first Ctrl-C, so that another cannot disturb the cleaning up."""
    if not _interrupted.is_set():
        _interrupted.set()
        sys.unraisablehook = lambda unraisable: None
        raise KeyboardInterrupt


def _enforce_interrupt(signals: socket.socket) -> None:
    """End the process if Ctrl-C has not: Python cannot interrupt a compiled loop."""
    while signals.recv(1)[0] != signal.SIGINT:
        pass
    if _interrupted.wait(NOTICE_SECONDS):
        time.sleep(UNWIND_SECONDS)
    os._exit(INTERRUPTED)
