"""From the words of a command line to a call."""

import inspect
import shlex
from typing import get_args

import pytest

import marterdsl
from marterdsl.cli import main, options
from marterdsl.cli.commands import COMMANDS
from marterdsl.cli.operands import arrange
from marterdsl.cli.parser import parse


def keywords(group):
    flags = {option.flags[-1]: option.settings.get("dest") for option in group}
    return {dest or flag[2:].replace("-", "_") for flag, dest in flags.items()}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_options_are_its_functions_keywords(name):
    parameters = inspect.signature(getattr(marterdsl, name)).parameters.values()
    named = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY}
    for rest in (p for p in parameters if p.kind is p.VAR_KEYWORD):
        named |= set(get_args(rest.annotation)[0].__annotations__)
    command = COMMANDS[name]
    assert keywords([*command.options, *options.DATA * command.reads_data]) == named


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(name, capsys):
    assert main([name, "--help"]) == 0
    examples = capsys.readouterr().out.partition("example:\n")[2].splitlines()
    assert examples
    for example in examples:
        command, given = parse(shlex.split(example.partition(">")[0])[1:])
        assert command == name
        arrange(name, given.get("operands", []))


def test_options_may_stand_between_operands():
    _, given = parse(["compare", "te", "--by", "a", "wst", "x.csv", "--by", "b", "--seed=3"])
    assert given == {"operands": ["te", "wst", "x.csv"], "by": ["a", "b"], "seed": 3}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fit te a.csv b.CSV", ["te", ["a.csv", "b.CSV"]]),
        ("fit model.txt a.txt", ["model.txt", ["a.txt"]]),
        ("fit te -", ["te", ["-"]]),
        ("compare te my.marter a.xlsx b.dat", [["te", "my.marter"], ["a.xlsx", "b.dat"]]),
        ("compare te wst export b.csv", [["te", "wst"], ["export", "b.csv"]]),
        ("bayes wst sst absent", [["wst", "sst"], ["absent"]]),
    ],
)
def test_specs_are_told_from_data(line, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "export").touch()
    name, *words = line.split()
    assert arrange(name, words) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "usage: marterdsl"),
        ("comapre", "did you mean compare?"),
        ("fit", "fit needs a spec"),
        ("fit te", "fit needs a data file"),
        ("fit x.csv te", "needs a spec before the data file x.csv"),
        ("fit te wst x.csv", "marterdsl compare fits several"),
        ("compare te x.csv a.marter y.csv", "a.marter comes after the data file x.csv"),
        ("fit te x.csv --sed 1", "did you mean --seed?"),
        ("fit te x.csv --bootstrap -1", "at least 0"),
        ("fit te x.csv -o fit.docx", "end the name with one of .json"),
        ("fit te x.csv -o a.json -o ./a.json", "named for two outputs"),
        ("fit te x.csv --table states", "add --csv"),
        ("run te --sessions 1e3", "not a whole number"),
        ("run te -o - --json", "only one of"),
        ("power te --fit te --alpha 5", "between 0 and 1"),
        ("report te x.csv", "-o"),
    ],
)
def test_a_wrong_call_ends_with_2_and_says_why(line, message, capsys):
    assert main(line.split()) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert message in printed.err
