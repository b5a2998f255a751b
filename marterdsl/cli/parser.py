"""Building the argument parser from the table of commands in `commands.py`."""

import os
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import Any, NoReturn

from marterdsl.cli import options
from marterdsl.cli.commands import COMMANDS, Command
from marterdsl.support.diagnostics import UsageError, did_you_mean
from marterdsl.support.version import __version__

_OVERVIEW = """\
SPEC is a .marter file or the name of a bundled spec.
DATA is one or more CSV, TSV or xlsx files.

example:
  marterdsl run intrans2 -o data.csv
  marterdsl fit transitive4 data.csv

`marterdsl COMMAND --help` gives a command's options."""

_OPERANDS = {
    "SPEC": "SPEC is a .marter file or the name of a bundled spec",
    "DATA": "DATA is a CSV, TSV or xlsx file",
    "NAME": "NAME is a bundled spec",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message, hint=f"see {self.prog} --help")


def parse(arguments: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The command's name, and the operands and options that were given."""
    top, parsers = build()
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        argcomplete.autocomplete(top)
    if not arguments:
        top.exit(UsageError.exit_status, top.format_help())
    name, *rest = arguments
    if name not in parsers:
        if name.startswith("-"):
            top.parse_args([name])
        hint = did_you_mean(name, parsers) or f"the commands are {', '.join(parsers)}"
        raise UsageError(f"there is no command called {name}", hint=hint)
    parser = parsers[name]
    given, unknown = parser.parse_known_intermixed_args(rest)
    if unknown:
        flag = unknown[0].partition("=")[0]
        flags = [flag for _, group in option_groups(COMMANDS[name]) for o in group for flag in o[0]]
        hint = did_you_mean(flag, flags) or f"see {parser.prog} --help"
        raise UsageError(f"{name} has no option {flag}", hint=hint)
    return name, vars(given)


def build() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    top = _Parser(
        prog="marterdsl",
        description="Simulate, fit and test true-and-error models of choice.",
        epilog=_OVERVIEW,
        formatter_class=RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"marterdsl {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parsers: dict[str, ArgumentParser] = {}
    for name, command in COMMANDS.items():
        parsers[name] = commands.add_parser(
            name,
            help=command.summary,
            usage=f"marterdsl {name} {command.operands} [options]",
            description=f"{command.summary[0].upper()}{command.summary[1:]}.",
            epilog="\n  marterdsl ".join(["example:", *command.examples]),
            formatter_class=RawDescriptionHelpFormatter,
            argument_default=SUPPRESS,
            allow_abbrev=False,
        )
        _add_arguments(parsers[name], command)
    return top, parsers


def option_groups(command: Command) -> list[tuple[str, Sequence[options.Option]]]:
    showing = [options.JSON]
    if command.has_tables:
        writes_its_own = any("-o" in option.flags for option in command.options)
        saving = options.save("--save" if writes_its_own else "-o --output --save")
        showing += [options.CSV, saving, options.TABLE]
    return [
        ("command", command.options),
        ("reading the data", options.DATA if command.reads_data else ()),
        ("showing the result", showing),
    ]


def _add_arguments(parser: ArgumentParser, command: Command) -> None:
    meaning = "; ".join(text for word, text in _OPERANDS.items() if word in command.operands)
    operands = parser.add_argument("operands", nargs="*", metavar=command.operands, help=meaning)
    if command.operands != "DATA...":
        operands.completer = _complete_spec  # type: ignore[attr-defined]
    for title, group in option_groups(command):
        section = parser if title == "command" else parser.add_argument_group(title)
        for option in group:
            section.add_argument(*option.flags, **option.settings)


def _complete_spec(prefix: str, **_: object) -> list[str]:
    from argcomplete.completers import FilesCompleter

    from marterdsl.language import bundled

    return [*bundled.names(), *FilesCompleter()(prefix)]
