"""The report, and the figures in it."""

import io
import json
import shlex
import shutil
import xml.etree.ElementTree as ET
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

import marterdsl
from marterdsl.api.invocation import command_line
from marterdsl.cli import main
from marterdsl.cli.parser import parse
from marterdsl.datasets.options import DataOptions
from marterdsl.render import export
from marterdsl.render.report.methods import methods
from marterdsl.render.report.residuals import residual_tables
from marterdsl.results.fit import FittedTable

SECTIONS = [
    "Summary",
    "Models",
    "Comparison",
    "Estimates",
    "States over time",
    "Independence",
    "Bayes factors",
    "Methods",
    "Reproducing this report",
]


class Page(HTMLParser):
    """The text under each kind of element, and every address."""

    def __init__(self, source):
        super().__init__()
        self.texts, self.addresses, self._tag = {}, [], None
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self._tag = tag
        self.texts.setdefault(tag, [])
        self.addresses += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        if data.strip():
            self.texts[self._tag].append(data.strip())


@pytest.fixture(scope="module")
def page(report):
    return Page(Path(report.output).read_text(encoding="utf-8"))


def test_the_page_has_every_section_and_what_reproduces_it(report, page):
    assert page.texts["h2"] == SECTIONS
    hashes = {report.fit.data.hash, *(fit.hash for fit in report.fit.fits)}
    assert {marterdsl.__version__, *hashes} <= set(page.texts["td"])
    assert "0.5402" in page.texts["td"]  # Where TAX turns from 112 to 212.
    assert report.command in page.texts["pre"]


def test_the_page_needs_nothing_else(page):
    assert not {"script", "link", "iframe"} & page.texts.keys()
    assert [link for link in page.addresses if not link.startswith(("#", "data:"))] == []


def test_names_stay_text_in_tables_and_figures(page, awkward_names):
    assert "b" not in page.texts
    assert set(awkward_names) <= set(page.texts["td"]) & set(page.texts["text"])


def test_the_stated_command_gives_the_same_report(report, capsys):
    before = Path(report.output).read_bytes()
    assert main([*shlex.split(report.command)[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["fit"] == report.fit.to_dict()
    assert Path(report.output).read_bytes() == before


def test_python_values_are_spelt_as_the_options_that_mean_the_same():
    natural = {
        "where": {"case": [1, 2], "site": "-x y"},
        "choices": [("Gamble A", "b, c"), ("x", "y")],
        "column": {"session": ("time", ["before", "after"])},
        "codes": ("R", "S"),
        "by": ["a", "b"],
        "pair_sessions": True,
    }
    _, given = parse(shlex.split(command_line("data", ["x.csv"], natural))[1:])
    assert given.pop("operands") == ["x.csv"]
    assert DataOptions.of(**given) == DataOptions.of(**natural)


def test_what_the_data_do_not_allow_is_named(paper_tables):
    table = paper_tables / "birnbaum_wan_table1_intrans2.csv"
    result = marterdsl.report("te", table, bootstrap=0)
    assert result.decode is None
    assert "No decoded states: counts have no sessions" in result.to_html()


@pytest.mark.parametrize("by", [None, "participant"])
def test_data_from_a_pipe_serve_every_analysis(by, study, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(study.read_bytes())))
    piped, named = (
        marterdsl.report(["intrans2", "wst"], data, by=by, bootstrap=0) for data in ("-", study)
    )
    assert piped.left_out == {}
    assert piped.independence.results == named.independence.results
    assert piped.bayes.results == named.bayes.results


def test_states_are_decoded_under_the_very_fit_that_is_reported(report):
    (decoding,) = report.decode.results
    assert decoding.fit in report.fit.fits


def test_the_participant_column_may_go_by_its_own_name(study, tmp_path):
    renamed = tmp_path / "renamed.csv"
    renamed.write_bytes(study.read_bytes().replace(b"participant", b"Subject", 1))
    result = marterdsl.report("intrans2", renamed, by="Subject", bootstrap=0)
    assert not result.fit.pooled
    assert [one.n_participants for one in result.independence.results] == [5]


def test_the_methods_claim_resampling_only_where_it_was_done(report, study):
    def paragraph(result):
        return methods(result)[0].text

    plain = marterdsl.report(["intrans2", "wst"], study, bootstrap=0)
    for word in ("bootstrap", "permutation"):
        assert (word in paragraph(report), word in paragraph(plain)) == (True, False)


def test_residuals_are_pearsons(report):
    table = FittedTable(
        title="t", rows=["r"], columns=["a", "b"], observed=[[34, 0]], fitted=[[16, 0]]
    )
    text = "".join(residual_tables([replace(report.fit.fits[0], tables=[table])]))
    assert 'over">34<small>16.0 (+4.5)</small>' in text
    assert "0.0 (-)" in text


def test_figures_by_participant_keep_names_as_text(study, awkward_names):
    fitted = marterdsl.fit("intrans2", study, by="participant", bootstrap=0)
    svg = ET.fromstring(export.picture(fitted, ".svg"))
    assert {f"participant = {name}" for name in awkward_names} <= set(svg.itertext())


def test_one_participant_is_drawn_in_detail(study):
    decoded = marterdsl.decode("intrans2", study, where={"participant": "$a_b$"})
    svg = ET.fromstring(export.picture(decoded, ".svg"))
    assert {"Participant $a_b$", "111 (intransitive)", "221"} <= set(svg.itertext())


def test_in_a_browser(report, awkward_names):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if chromium is None:
        pytest.skip("no Chromium or Chrome on the path")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    address = Path(report.output).as_uri()
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=chromium, args=quiet).new_page(offline=True)
        requests, complaints = [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(address)
        assert ([url for url in requests if not url.startswith("data:")], complaints) == (
            [address],
            [],
        )
        assert all(name in tab.inner_text("#independence") for name in awkward_names)
        sizes = [figure.bounding_box() for figure in tab.locator("figure > svg").all()]
        assert len(sizes) == 10
        assert all(size["width"] > 200 and size["height"] > 100 for size in sizes)
        for medium, width in (("screen", 375), ("print", 680)):
            tab.emulate_media(media=medium)
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
