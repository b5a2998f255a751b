"""Signals, pipes and the shell, in a real process."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")

MARTERDSL = [sys.executable, "-m", "marterdsl"]

BUSY = """
import sys, time, hashlib, marterdsl, marterdsl.cli
def specs():
    print("working", flush=True)
    {work}
marterdsl.specs = specs
sys.argv = ["marterdsl", "specs"]
sys.exit(marterdsl.cli.main())
"""


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*MARTERDSL, "specs", "te"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_file_is_written_even_if_both_streams_are_closed(tmp_path):
    command = ["sh", "-c", '"$@" >&- 2>&-', "sh", *MARTERDSL, "specs", "te", "-o", "te.marter"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert "model te" in (tmp_path / "te.marter").read_text()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_an_error_with_no_traceback():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*MARTERDSL, "specs", "te"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr.startswith(b"error: cannot write to standard output")


@pytest.mark.parametrize(
    "work",
    ["time.sleep(600)", "hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)"],
    ids=["in Python", "in compiled code"],
)
def test_an_interrupt_ends_quietly(work):
    # A test runner in the background ignores interrupts, and its children would inherit that.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + BUSY
    command = [sys.executable, "-c", script.format(work=work)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"working\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
            assert b"Traceback" not in process.stderr.read()
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("marterdsl comp", {"compare", "compile"}),
        ("marterdsl fit transi", {"transitive", "transitive4"}),
    ],
)
def test_the_shell_completes_commands_and_specs(line, offered, tmp_path):
    answer = tmp_path / "answer"
    variables = {
        "_ARGCOMPLETE": "1",
        "_ARGCOMPLETE_IFS": "\n",
        "_ARGCOMPLETE_STDOUT_FILENAME": str(answer),
        "COMP_LINE": line,
        "COMP_POINT": str(len(line)),
    }
    subprocess.run(MARTERDSL, env=os.environ | variables, cwd=tmp_path, check=True)
    assert set(answer.read_text().split()) == offered


SHARING = """
import os, time
from marterdsl.parallel import executors
def work():
    print("working", flush=True)
    time.sleep(600)
with executors.local(2) as (pool, _):
    pool.submit(os.getpid).result()
    pool.submit(work).result()
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_busy_and_idle_workers_end_with_their_parent(name):
    command = [sys.executable, "-c", SHARING]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            assert process.stdout.readline() == b"working\n"
            process.send_signal(getattr(signal, name))
            # The pipes stay open for as long as any process that inherited them lives.
            _, errors = process.communicate(timeout=60)
            assert b"Traceback" not in errors
        finally:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
