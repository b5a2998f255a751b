"""Every option, once, so that it means the same in each command.

An option's name, with underscores, is the keyword of the command's function. Defaults are the
functions' own: an option that the user did not give is not passed.
"""

from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any, NamedTuple


class Option(NamedTuple):
    flags: tuple[str, ...]
    settings: dict[str, Any]


def option(flags: str, metavar: str | None, help: str, **settings: Any) -> Option:
    shape = {"metavar": metavar} if metavar else {"action": "store_true"}
    return Option(tuple(flags.split()), {"help": help, **shape, **settings})


def _whole(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        try:
            number = int(text)
        except ValueError:
            raise ArgumentTypeError(f"{text!r} is not a whole number") from None
        if number < least:
            raise ArgumentTypeError(f"must be at least {least}, not {number}")
        return number

    return convert


def _sizes(text: str) -> list[int]:
    return [_whole(1)(part) for part in text.split(",")]


def _level(text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"must be a number between 0 and 1, such as 0.05, not {text!r}")


def output(help: str, *, required: bool = False) -> Option:
    return option("-o --output", "FILE", help, required=required)


FIX = option("--fix", "NAME=VALUE", "pin a parameter or a quantity (repeats)", action="append")
VALUES = (
    option("--set", "NAME=VALUE", "give a parameter a value (repeats)", action="append"),
    FIX,
    option("--from", "FIT.json", "take values from a saved fit", dest="from_"),
)

DATA = (
    option("--by", "COLUMN", "a separate analysis for each value (repeats)", action="append"),
    option(
        "--where", "COLUMN=VALUE", "keep only these rows; != drops them (repeats)", action="append"
    ),
    option("--choices", "PAIRS", 'the data\'s names for the choices: "X vs Y, Y vs Z, Z vs X"'),
    option("--each", "triple", "a separate analysis for every triple of stimuli"),
    option(
        "--column",
        "ROLE=NAME",
        "a column's role, as in participant=ID, session=time:before,after, choice=p+x, or "
        '"response={choice}_{replicate}" for a wide file (repeats)',
        action="append",
    ),
    option("--codes", "R,S", "what stands for responses 1 and 2"),
    option("--missing", "CODE", "another code for no response (repeats)", action="append"),
    option("--pair-sessions", None, "treat successive sessions as two replicates"),
    option("--sheet", "NAME", "the name or number of the worksheet to read"),
    option("--encoding", "NAME", "the data file's text encoding, such as cp1251 or shift_jis"),
)

STAND_IN = option("--choices", "PAIRS", 'for a spec that has none: "A vs B, B vs C, C vs A"')
LIKE = option(
    "--like", "DATA", "copy a file's participants, sessions, times and covariates", nargs="+"
)
_SIZES = {
    "--sessions": "sessions for each participant",
    "--participants": "participants",
    "--replicates": "replicates in each session",
}
SIZE = tuple(option(flag, "N", what, type=_whole(1)) for flag, what in _SIZES.items())
SIZES = tuple(option(flag, "N,N,...", what, type=_sizes) for flag, what in _SIZES.items())

CRITERION = (
    option(
        "--criterion",
        "g|chi2",
        "what a fit of a pattern table minimises (default g)",
        choices=("g", "chi2"),
        type=str.lower,
    ),
    option("--partition", "8x2", "fit the table of repeated and unrepeated patterns"),
)
PLAN = (
    option(
        "--people",
        "differ|same",
        "whether error rates may differ between people (default), or the spec is fitted as written",
        choices=("differ", "same"),
        type=str.lower,
    ),
    option(
        "--intervals",
        "METHOD",
        "profile, quadratic (quick and rough) or none",
        choices=("profile", "quadratic", "none"),
        type=str.lower,
    ),
)
MAX_ITERATIONS = option("--max-iterations", "N", "the optimiser's limit", type=_whole(1))
BOOTSTRAP = option(
    "--bootstrap",
    "N",
    "resamples behind p-values (0: asymptotic only; default: until the verdict is clear)",
    type=_whole(0),
)
SEED = option("--seed", "N", "the seed of the random numbers", type=_whole(0))
JOBS = option("--jobs", "N", "cores to use (default: all)", type=_whole(1))
SCHEDULER = option("--scheduler", "ADDRESS", "do the work on this Dask cluster")
WORK = (SEED, JOBS, SCHEDULER)

STUDIES = (
    option("--fit", "SPEC", "the models to fit (default: SPEC)", nargs="+", action="extend"),
    option("--studies", "N", "studies to simulate at each size (default 200)", type=_whole(1)),
    option("--alpha", "LEVEL", "the level of the tests (default 0.05)", type=_level),
)

JSON = option("--json", None, "print one JSON document instead")
CSV = option("--csv", None, "print one table as CSV instead")
TABLE = option("--table", "NAME", "which table --csv or a .csv file holds (default: the main one)")


def save(flags: str) -> Option:
    what = "also write the result: .json, .csv, .html, .txt, or its figure as .svg, .png, .pdf"
    return option(flags, "FILE", f"{what} (repeats)", action="append", dest="save")
