"""The `bayes` command on published data and on tables made for the purpose."""

import json
import math

import numpy as np
import polars as pl
import pytest

import marterdsl
from marterdsl.regions.evidence.agreement import agreements
from marterdsl.regions.evidence.classify import tally
from marterdsl.render.views.bayes import factor_text
from marterdsl.results.bayes import Evidence, GroupEvidence, Participant
from marterdsl.results.storage import load
from marterdsl.support.diagnostics import MarterError

MODELS = ["mmtp", "wst", "mst", "sst"]
ORDERS = MODELS[1:]


def frame(*rows, extra=()):
    header = ["participant", "first", "second", "chose_first", "chose_second", *extra]
    return pl.DataFrame(list(rows), schema=header, orient="row")


def person(name, ab, bc, ac, *extra):
    return [
        (name, *pair, *n, *extra) for pair, n in zip(["ab", "bc", "ac"], [ab, bc, ac], strict=True)
    ]


def test_tversky(shared_data):
    result = marterdsl.bayes(MODELS, shared_data / "tversky1969_counts.csv")
    people = {p.participant: p for p in result.results[0].participants}
    for name, expected in {
        "1": [0.0012978, 1.81703e-7, 1.51166e-9],
        "3": [0.015448, 3.16397e-7, 1.34597e-11],
        "7": [1.97653, 2.09631, 1.37572],
        "8": [6.66529, 41.0185, 95.3828],
    }.items():
        found = [math.exp(people[name].models[model].log_bf) for model in ORDERS]
        assert found == pytest.approx(expected, rel=5e-6, abs=0)
    assert list(result.overall.perfect_fits.values()) == [2, 1, 1, 0]
    assert list(result.overall.failures.values()) == [3, 6, 6, 6]
    assert list(result.overall.best.values()) == [3, 1, 0, 0, 1, 3]
    printed = [0.491, 0.344, 0.038, 0.044, 0.083]
    assert list(result.overall.population.values()) == pytest.approx(printed, abs=0.003)


def test_regenwetter(shared_data):
    result = marterdsl.bayes(
        MODELS, shared_data / "regenwetter2011_counts.csv", by="condition", jobs=1
    )
    fits = [list(group.perfect_fits.values()) for group in result.results]
    assert fits == [[14, 11, 7, 4], [11, 11, 5, 2], [12, 18, 12, 5]]
    failures = [[group.failures[model] for model in ORDERS] for group in result.results]
    assert failures == [[2, 3, 5], [3, 4, 6], [0, 0, 0]]
    printed = [0.088, 0.179, 0.146, 0.257, 0.330]
    assert list(result.overall.population.values()) == pytest.approx(printed, abs=0.015)
    assert [found.n for found in result.agreement] == [18, 18, 18]


def classified(labels, bests):
    evidence = Evidence(
        log_bf=0, log_bf_se=0, exact=True, perfect_fit=False, fails=False, probability=0, means=[]
    )
    empty = {"chose_first": [], "chose_second": [], "unconstrained_means": []}
    people = [
        Participant(participant=str(n), best=best, models=dict.fromkeys(MODELS, evidence), **empty)
        for n, best in enumerate(bests)
    ]
    volumes = {"volumes": {}, "log_volumes": {}, "log_volume_se": {}}
    return GroupEvidence(
        group=labels, choices=[], participants=people, **volumes, **tally(people, MODELS)
    )


@pytest.mark.parametrize(
    ("table", "chi2", "v"),
    [
        ([[10, 1, 1], [3, 17, 6], [5, 6, 9]], 25.4111, 0.468),
        ([[9, 2, 6], [4, 14, 9], [0, 7, 7]], 16.3464, 0.375),
    ],
)
def test_the_panels_of_table_5(table, chi2, v):
    """29 participants, each seen under two timings with two sets of gambles."""
    kinds = [["unconstrained", None], ["sst"], ["mmtp", "wst", "mst"]]
    cells = np.repeat(list(np.ndindex(3, 3)), np.ravel(table), axis=0)
    cells = np.random.default_rng(1).permutation(cells).reshape(2, 29, 2)
    groups = [
        classified(
            {"timing": str(timing), "set": str(gambles)},
            [kinds[k][n % len(kinds[k])] for n, k in enumerate(cells[gambles, :, timing])],
        )
        for timing, gambles in np.ndindex(2, 2)
    ]
    timing, gambles = agreements(groups, MODELS, ["timing", "set"], seed=1)
    assert (timing.table, timing.n, timing.df, gambles.n) == (table, 58, 4, 58)
    assert timing.chi2 == pytest.approx(chi2, abs=1e-4)
    assert timing.cramers_v == pytest.approx(v, abs=1e-3)
    assert 0 < timing.p < 0.01


def test_perfect_fits_are_judged_in_exact_fractions():
    data = frame(
        *person("on a face", (1, 9), (2, 8), (3, 7)),  # In floats, 0.1 + 0.2 - 0.3 is not 0.
        *person("tie", (5, 5), (6, 4), (4, 6)),
        *person("gap", (9, 1), (9, 1), (0, 0)),
    )
    people = {p.participant: p for p in marterdsl.bayes(MODELS, data).results[0].participants}
    assert people["on a face"].models["mmtp"].perfect_fit
    assert not people["tie"].models["wst"].perfect_fit
    assert all(found.perfect_fit for found in people["gap"].models.values())


def test_a_result_depends_on_neither_the_others_nor_the_order_of_models():
    one, other = person("1", (17, 3), (15, 5), (6, 14)), person("2", (4, 6), (5, 5), (9, 1))
    together = marterdsl.bayes(["wst", "mmtp"], frame(*other, *one)).results[0].participants[0]
    alone = marterdsl.bayes("mmtp", frame(*one)).results[0].participants[0]
    assert together.models["mmtp"].log_bf == alone.models["mmtp"].log_bf


def test_pins_and_a_true_zero(tmp_path):
    spec = tmp_path / "sure.marter"
    spec.write_text("model sure\nparameters { p }\nbinary { P(a, b) = p }\n")
    data = frame(*person("1", (9, 0), (1, 1), (1, 1)), *person("2", (8, 1), (1, 1), (1, 1)))
    result = marterdsl.bayes(spec, data, fix={"p": 1})
    sure, slipped = (p.models["sure"] for p in result.results[0].participants)
    assert math.exp(sure.log_bf) == pytest.approx(10)
    assert (slipped.log_bf, slipped.fails, slipped.probability) == (None, True, 0)
    result.save(tmp_path / "saved.json")
    assert load(tmp_path / "saved.json") == result
    assert "contradicts" in str(result)


def test_the_document_and_its_tables():
    data = frame(
        *(
            row
            for n in range(4)
            for c in "xy"
            for row in person(str(n), (9, n), (8, 2), (9, 3 * n), c)
        ),
        extra=["condition"],
    )
    result = marterdsl.bayes(["wst", "sst"], data, by="condition")
    document = json.loads(result.to_json())
    assert document["format"] == "marter-bayes/1"
    assert sum(document["overall"]["population"].values()) == pytest.approx(1)
    assert document["results"][1]["volumes"] == pytest.approx({"wst": 0.75, "sst": 0.25})
    assert result.to_polars().shape == (16, 10)
    assert result.to_polars("means").shape == (8 * 3 * 3, 5)
    assert "Best model by condition" in str(result)


def test_models_with_states_are_sent_to_compare():
    with pytest.raises(MarterError, match="compare"):
        marterdsl.bayes(
            "te", frame(*person("1", (1, 1), (1, 1), (1, 1))), choices="a vs b, b vs c, c vs a"
        )


def test_bare_patterns_need_their_pairs_named(paper_tables):
    table = paper_tables / "birnbaum_wan_table1_intrans2.csv"
    for name, hint in (("wst", '--choices "A vs B, B vs C, C vs A"'), ("mmtp", "--choices")):
        with pytest.raises(MarterError, match=hint):
            marterdsl.bayes(name, table)
    named = marterdsl.bayes(["wst", "mmtp"], table, choices="A vs B, B vs C, C vs A")
    assert list(named.overall.perfect_fits.values()) == [1, 1]


@pytest.mark.parametrize(
    ("log10", "text"),
    [(0, "1.00"), (2.5, "316"), (-0.5, "0.316"), (-11.00001, "1.00e-11"), (-900.5, "3.16e-901")],
)
def test_factors_past_the_range_of_floats_are_still_shown(log10, text):
    assert factor_text(log10 * math.log(10)) == text
