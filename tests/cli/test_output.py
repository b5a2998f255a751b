"""Where results and errors go, and the exit status."""

import csv
import errno
import json
import sys
from pathlib import Path

import pytest

import marterdsl
from marterdsl.cli import main


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds data.csv."""
    monkeypatch.chdir(tmp_path)
    marterdsl.run("intrans2", output="data.csv", sessions=60, seed=1)

    def run(line):
        status = main(line.split())
        return status, *capsys.readouterr()

    return run


def test_json_is_the_functions_result_and_nothing_else(call):
    status, out, _ = call("fit intrans2 data.csv --bootstrap 0 --json")
    assert status == 0
    assert json.loads(out) == marterdsl.fit("intrans2", "data.csv", bootstrap=0).to_dict()


def test_data_sent_to_standard_output_are_the_file(call):
    status, out, err = call("run intrans2 --sessions 60 --seed 1 -o -")
    assert (status, out) == (0, Path("data.csv").read_text())
    assert "Seed 1" in err


def test_one_fit_is_saved_in_several_forms(call):
    status, out, _ = call("fit intrans2 data.csv --bootstrap 0 -o a.json -o a.csv -o a.txt")
    assert (status, out) == (0, Path("a.txt").read_text())
    first, *_ = csv.DictReader(Path("a.csv").read_text().splitlines())
    assert float(first["estimate"]) == marterdsl.load("a.json").fits[0].parameters["p"].estimate


def test_a_table_is_chosen_by_name(call):
    assert call("compile trans2 --csv --table states")[1].startswith("state,pattern,")
    status, _, err = call("compile trans2 --csv --table stats")
    assert (status, "did you mean states?" in err) == (2, True)


def test_a_fit_that_stops_short_ends_with_3_and_is_still_shown(call):
    status, out, _ = call("fit te data.csv --bootstrap 0 --max-iterations 1 --json")
    assert (status, json.loads(out)["fits"][0]["converged"]) == (3, False)


@pytest.mark.parametrize(
    ("line", "expected", "message"),
    [
        ("fit te absent.csv --json", 1, "absent.csv"),
        ("compile bad.marter", 1, "bad.marter:1"),
        ("graph te --from data.csv", 1, "not a JSON document"),
        ("fit te data.csv -o absent/fit.json", 1, "no such folder"),
        ("fit te data.csv -o data.csv/fit.json", 1, "no such folder"),
        (f"run intrans2 -o {'x' * 300}.csv", 1, "cannot write the file"),
        (f"compare te {'x' * 300} data.csv", 1, "xxx"),
        ("run intrans2 -o nul\0.csv", 1, "its name holds a character"),
        ("data data.csv -o new.csv/", 1, "this names a folder"),
        ("run intrans2 --output=", 2, "is empty"),
        ("report te data.csv -o .", 1, "this names a folder"),
        ("fit te d*.csv -o data.csv", 2, "one of this command's inputs"),
        ("fit te data.csv -o ./data.csv", 2, "one of this command's inputs"),
        ("report te data.csv -o data.csv", 2, "one of this command's inputs"),
        ("report te data.csv -o page.pdf", 2, ".html"),
        ("compile te -o te.png", 2, "has no figure"),
    ],
)
def test_a_mistake_goes_to_standard_error_and_changes_nothing(line, expected, message, call):
    Path("bad.marter").write_text("states {")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = call(line)
    assert (status, out) == (expected, "")
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_check_ends_with_1_for_a_wrong_spec(call):
    Path("bad.marter").write_text("states {")
    status, out, _ = call("check te bad.marter --json")
    assert (status, json.loads(out)["diagnostics"][0]["line"]) == (1, 1)


def test_a_full_disk_is_named(call, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("marterdsl.api.fit.Job", fail)
    status, _, err = call("fit intrans2 data.csv")
    assert (status, err.splitlines()[0]) == (1, "error: there is no disk space left")


@pytest.mark.parametrize("option", ["-o -", "--json", "--csv --table participants", ""])
def test_control_codes_in_the_data_never_reach_a_terminal(option, call, monkeypatch):
    name = "\x1b]0;title\x07\x9b31mred"
    Path("esc.csv").write_text(f"participant,replicate1,replicate2\n{name},111,111\n", "utf-8")
    assert name in call("data esc.csv -o -")[1]  # A file or a pipe gets the data unchanged.
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, out, err = call(f"data esc.csv {option}")
    assert (status, set(out + err) & set("\x1b\x07\x9b")) == (0, set())
    assert "31mred" in out or not option


def test_a_pattern_of_specs_is_expanded_where_the_shell_left_it(call):
    for name in ("b", "a"):
        marterdsl.specs("te", output=f"{name}.marter")
    checked = json.loads(call("check *.marter --json")[1])["specs"]
    assert [one["spec"] for one in checked] == ["a.marter", "b.marter"]


def test_a_closed_pipe_as_windows_reports_it_is_a_closed_pipe(call, monkeypatch):
    def fail(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("marterdsl.cli.execute.Delivery.deliver", fail)
    with monkeypatch.context() as patch, pytest.raises(BrokenPipeError):
        patch.setattr(sys, "platform", "win32")
        call("specs te")
