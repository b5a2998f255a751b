# PYTHON_ARGCOMPLETE_OK
"""The command line: a thin layer on the functions of `marterdsl`."""

from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. With no arguments, take over the process."""
    if arguments is None:
        from marterdsl.cli.process import run_process

        return run_process()
    from marterdsl.cli.execute import execute

    return execute(arguments)
