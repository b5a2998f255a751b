"""The commands: what each takes, and an example of it."""

from typing import Literal, NamedTuple

from marterdsl.cli import options as o

Operands = Literal["SPEC", "SPEC...", "DATA...", "SPEC DATA...", "SPEC... DATA...", "[NAME]"]


class Command(NamedTuple):
    summary: str
    operands: Operands
    examples: tuple[str, ...]
    options: tuple[o.Option, ...] = ()
    reads_data: bool = False
    has_tables: bool = True


_FITTING = (*o.VALUES, *o.CRITERION, *o.PLAN, o.BOOTSTRAP, o.MAX_ITERATIONS, *o.WORK)

COMMANDS = {
    "check": Command(
        "find every mistake in a spec",
        "SPEC...",
        ("check mine.marter",),
        has_tables=False,
    ),
    "compile": Command(
        "show a spec's states and matrices, or how several differ",
        "SPEC...",
        ("compile intrans2", "compile trans1 --set q=0.2", "compile transitive4 intransitive4"),
        (*o.VALUES, o.STAND_IN),
    ),
    "run": Command(
        "simulate data from a spec",
        "SPEC",
        ("run intrans2 -o data.csv", "run intrans2 --set p=0.2 --sessions 40 --participants 30"),
        (o.output("write the data here; - is standard output"), *o.VALUES, *o.SIZE, o.LIKE, o.SEED),
        reads_data=True,
    ),
    "data": Command(
        "show what was understood of a data file",
        "DATA...",
        ("data data.csv", "data export.xlsx --column participant=Subject -o clean.csv"),
        (o.output("write the data in clean form; - is standard output"),),
        reads_data=True,
    ),
    "fit": Command(
        "estimate a model and test its fit",
        "SPEC DATA...",
        ("fit transitive4 data.csv", "fit intrans2 data.csv --by participant -o fit.json"),
        _FITTING,
        reads_data=True,
    ),
    "compare": Command(
        "fit several models and set them side by side",
        "SPEC... DATA...",
        ("compare te transitive4 intransitive4 data.csv",),
        _FITTING,
        reads_data=True,
    ),
    "decode": Command(
        "find each session's most likely true state",
        "SPEC DATA...",
        ("decode intrans2 data.csv -o states.csv",),
        (
            o.output("write each session's state and probabilities; - is standard output"),
            *_FITTING,
        ),
        reads_data=True,
    ),
    "independence": Command(
        "test whether responses are independent and identically distributed",
        "DATA...",
        ("independence data.csv",),
        (o.BOOTSTRAP, *o.WORK),
        reads_data=True,
    ),
    "bayes": Command(
        "Bayes factors of binary models for each participant",
        "SPEC... DATA...",
        ("bayes wst mst sst mmtp data.csv",),
        (o.FIX, *o.WORK),
        reads_data=True,
    ),
    "power": Command(
        "simulate many studies to plan the size of one",
        "SPEC",
        ("power intrans2 --fit transitive4 --sessions 10,20,40 -o curves.png",),
        (*o.STUDIES, *o.SIZES, o.LIKE, *o.VALUES, *o.PLAN, o.BOOTSTRAP, *o.WORK),
        reads_data=True,
    ),
    "report": Command(
        "write every analysis that applies to one HTML page",
        "SPEC... DATA...",
        ("report intrans2 transitive4 wst data.csv -o report.html",),
        (o.output("the page to write", required=True), *_FITTING),
        reads_data=True,
        has_tables=False,
    ),
    "graph": Command(
        "draw a spec's states and transitions",
        "SPEC",
        ("graph intrans2 -o intrans2.svg", "graph intrans2 --from fit.json -o fitted.pdf"),
        (
            o.output("a .svg, .png, .pdf or .dot file; without it, DOT is printed"),
            *o.VALUES,
            o.STAND_IN,
        ),
        has_tables=False,
    ),
    "fmt": Command(
        "rewrite specs in the standard style",
        "SPEC...",
        ("fmt mine.marter", "fmt transitive4 --flatten > alone.marter"),
        (
            o.option("--check", None, "change nothing; end with 1 if a file would change"),
            o.option("--flatten", None, "print one spec that needs no other file"),
        ),
        has_tables=False,
    ),
    "specs": Command(
        "list the bundled specs, or show or copy one",
        "[NAME]",
        ("specs", "specs intrans2 -o mine.marter"),
        (o.output("copy the spec to this file or folder"),),
        has_tables=False,
    ),
}
