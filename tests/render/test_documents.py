"""Every kind of result as JSON, tables and pictures."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import marterdsl
from marterdsl.results import storage
from marterdsl.results.schemas import derive

STORED = sorted(Path(__file__).with_name("documents").glob("*.json"))
WITHOUT_TABLES = {"marter-check/1", "marter-fmt/1", "marter-report/1"}


@pytest.fixture(scope="module")
def results(report, study):
    found = [
        report,
        report.fit,
        report.decode,
        report.independence,
        report.bayes,
        report.models[0].graph,
        report.models[1].compiled,
        marterdsl.compile("transitive4", "intransitive4"),
        marterdsl.check("te"),
        marterdsl.fmt("te", check=True),
        marterdsl.specs("te"),
        marterdsl.data(study),
        marterdsl.run("trans2", sessions=5, seed=1),
        marterdsl.power("trans2", sessions=[10, 20], studies=2, bootstrap=0, jobs=1),
    ]
    return {result.format: result for result in found}


@pytest.mark.parametrize("format", storage.MODULES)
def test_the_shipped_schema_matches_the_types(format):
    assert storage.schema(format) == derive(format), "run python -m marterdsl.results.schemas"


@pytest.mark.parametrize("format", storage.MODULES)
def test_a_saved_result_loads_as_it_was(format, results, tmp_path):
    result = results[format]
    result.save(tmp_path / "result.json")
    again = marterdsl.load(tmp_path / "result.json")
    assert type(again) is type(result)
    assert (again.to_dict(), str(again)) == (result.to_dict(), str(result))
    assert '<div class="marterdsl">' in again._repr_html_()


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_documents_of_earlier_versions_still_open(path):
    """Never write these files anew: add one when a format gains keys."""
    loaded, stored = marterdsl.load(path), json.loads(path.read_text(encoding="utf-8"))
    assert stored.keys() <= loaded.to_dict().keys()
    assert str(loaded)


def test_every_format_has_a_stored_document():
    assert {json.loads(path.read_bytes())["format"] for path in STORED} == set(storage.MODULES)


@pytest.mark.parametrize("format", sorted(storage.MODULES.keys() - WITHOUT_TABLES))
def test_tables_are_the_same_in_each_library(format, results):
    result = results[format]
    assert result.table_names()
    for name in result.table_names():
        polars, pandas = result.to_polars(name), result.to_pandas(name)
        assert (polars.shape, polars.columns) == (pandas.shape, list(pandas.columns))
        assert len(result.to_csv(name).splitlines()) == 1 + polars.height


def test_frames_hold_unrounded_numbers(report):
    estimates = report.fit.to_pandas("estimates").set_index(["model", "quantity"])
    assert estimates.estimate["intrans2", "p"] == report.fit.fits[0].parameters["p"].estimate


@pytest.mark.parametrize(
    ("format", "title"),
    [("marter-run/1", "trans2: 5 simulated sessions"), ("marter-power/1", "Test of fit rejects")],
)
def test_figures_that_no_report_holds(format, title, results):
    assert results[format].plot().axes[0].get_title("left") == title


def test_a_file_name_that_is_not_unicode_still_gives_json(results):
    result = replace(results["marter-run/1"], output="caf\udce9.csv")
    assert result.to_dict()["output"] == "caf?.csv"


def test_a_number_that_does_not_exist_is_null(results):
    (fit, *_) = results["marter-fit/1"].fits
    broken = replace(results["marter-fit/1"], fits=[replace(fit, weight_aic=float("nan"))])
    assert broken.to_dict()["fits"][0]["weight_aic"] is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a JSON document"),
        ("participant,session", "not a JSON document"),
        ("[1]", "not a marterdsl result"),
        ('{"format": "marter-fit/2"}', "cannot read marter-fit/2"),
        ('{"format": "marter-fmt/1", "files": []}', "'mode' is a required property"),
        ('{"format": "marter-fmt/1", "mode": "check", "files": [3]}', r"at \$.files\[0\]"),
    ],
)
def test_a_wrong_document_is_refused_with_its_place(content, message, tmp_path):
    (tmp_path / "x.json").write_text(content)
    with pytest.raises(marterdsl.DataError, match=message):
        marterdsl.load(tmp_path / "x.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_document_redirected_by_a_windows_shell_loads(encoding, results, tmp_path):
    result = results["marter-bayes/1"]
    (tmp_path / "x.json").write_text(result.to_json(), encoding=encoding)
    assert marterdsl.load(tmp_path / "x.json") == result


def test_whole_numbers_that_another_program_rewrote_as_decimals_load(results, tmp_path):
    result = results["marter-fit/1"]
    (tmp_path / "x.json").write_text(json.dumps(json.loads(result.to_json(), parse_int=float)))
    assert marterdsl.load(tmp_path / "x.json").to_json() == result.to_json()
