"""The `independence` command."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2_contingency

import marterdsl
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.iid.table_tests import table_tests
from marterdsl.model.choice import Choice
from marterdsl.parallel.workers import HERE
from marterdsl.support.diagnostics import DataError

STATES = np.array([[1, 1, 1], [2, 2, 1], [2, 2, 2]])
DRIFT = np.array([[0.9, 0.1, 0], [0.1, 0.8, 0.1], [0, 0.1, 0.9]])
FRESH = np.full((3, 3), 1 / 3)


def simulate(steps, people, sessions, seed=1):
    """[person, session, replicate, choice] under Birnbaum and Wan's Intrans 2 or Intrans 3."""
    rng = np.random.default_rng(seed)
    states = np.empty((people, sessions), int)
    states[:, 0] = rng.integers(3, size=people)
    for t in range(1, sessions):
        states[:, t] = (rng.random((people, 1)) > steps.cumsum(axis=1)[states[:, t - 1], :2]).sum(
            axis=1
        )
    true = STATES[states][:, :, None]
    return np.where(rng.random((people, sessions, 2, 3)) < 0.1, 3 - true, true)


def coins(people, sessions, replicates, choices, seed=1):
    """Responses that are iid within each person, with chances that differ between people."""
    rng = np.random.default_rng(seed)
    chances = rng.uniform(0.15, 0.85, (people, 1, 1, choices))
    return 1 + (rng.random((people, sessions, replicates, choices)) < chances)


def frame(responses, **columns):
    person, session = np.indices(responses.shape[:2]).reshape(2, -1)
    rows = responses.reshape(len(person), *responses.shape[2:])
    patterns = {
        f"replicate{r + 1}": ["".join("?12"[x] for x in row) for row in rows[:, r].tolist()]
        for r in range(rows.shape[1])
    }
    return pl.DataFrame({"participant": person, "session": session, **patterns, **columns})


def analysed(source, **options):
    (result,) = marterdsl.independence(source, jobs=1, **options).results
    return result


@pytest.mark.parametrize(
    ("table", "test", "chi2", "g", "df"),
    [
        ("table1_intrans2", "response", 59230.44, 20792.08, 57),
        ("table2_iid1", "response", 50.99, 50.96, 57),
        ("table6_intrans2_successive", "pattern_sequence", 6974.62, 7148.91, 49),
        ("table7_intrans3_successive", "pattern_sequence", 44.40, 46.04, 49),
    ],
)
def test_the_papers_tables(paper_tables, table, test, chi2, g, df):
    result = analysed(paper_tables / f"birnbaum_wan_{table}.csv")
    found = getattr(result, test)
    assert_allclose([found.chi2, found.G, found.df], [chi2, g, df], rtol=0, atol=0.005)
    assert not result.ordered
    assert result.conclusion == ("iid" if "iid" in table else "dependent")


def assert_matches(test, table):
    pearson = chi2_contingency(table, correction=False)
    g = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert_allclose([test.chi2, test.G], [pearson.statistic, g], rtol=1e-9)
    assert (test.df, test.n) == (pearson.dof, table.sum())
    assert_allclose(test.p_asymptotic, pearson.pvalue, rtol=1e-7)


def test_tables_skip_missing_responses_skipped_sessions_and_other_people():
    responses = coins(3, 400, 3, 2)
    responses[np.random.default_rng(2).random(responses.shape) < 0.05] = 0
    present = np.arange(400) % 7 != 3
    within, between = np.zeros((3,) * 4), np.zeros((3,) * 4)
    for person, t in product(responses, np.flatnonzero(present)):
        within[*person[t, :2].ravel()] += 1
        if t + 1 < 400 and present[t + 1]:
            between[*person[t, 0], *person[t + 1, 0]] += 1
    result = analysed(frame(responses).filter(pl.col("session") % 7 != 3), bootstrap=0)
    assert_matches(result.response, within[1:, 1:, 1:, 1:])
    assert_matches(result.sequence_response, between[1:, 1:, 1:, 1:])
    assert_matches(result.pattern_sequence, between[1:, 1:, 1:, 1:].reshape(4, 4))


@pytest.mark.parametrize(
    ("responses", "conclusion"),
    [
        (lambda: simulate(DRIFT, 1, 3000), "drift"),
        (lambda: simulate(DRIFT, 30, 10), "drift"),
        (lambda: simulate(FRESH, 1, 3000), "fresh state"),
        (lambda: simulate(FRESH, 30, 10), "fresh state"),
        (lambda: simulate(DRIFT[::-1], 1, 400), "alternation"),
        (lambda: simulate(FRESH, 100, 2), "dependent"),
        (lambda: simulate(FRESH, 200, 1), "dependent"),
        (lambda: coins(100, 2, 2, 3), "untested"),
        (lambda: coins(1, 3000, 2, 3), "iid"),
        (lambda: coins(30, 100, 2, 3), "iid"),
        (lambda: np.ones((1, 1, 2, 3), int), "untested"),
    ],
)
def test_the_conclusion(responses, conclusion):
    assert analysed(frame(responses())).conclusion == conclusion


@pytest.mark.parametrize(
    ("steps", "variance", "correlation"), [(DRIFT, 0.69, 0.40), (FRESH, 0.99, 0.05)]
)
def test_rates_of_significance_with_twenty_sessions(steps, variance, correlation):
    """Birnbaum and Wan's rates, from 100 participants, have standard errors up to 0.05."""
    tally = analysed(frame(simulate(steps, 500, 20)), bootstrap=199).significant
    assert_allclose(tally.variance / 500, variance, rtol=0, atol=0.1)
    assert_allclose(
        (tally.positive + tally.negative) / 500,
        correlation,
        rtol=0,
        atol=0.1 if steps is DRIFT else 0.03,
    )
    assert tally.negative < 0.05 * 500


@pytest.mark.parametrize("choices", [10, 28, 45])
def test_sparse_tables_get_no_chi_square_p(choices):
    result = analysed(frame(coins(2, 12, 2, choices)))
    for test in (result.response, result.sequence_response, result.pattern_sequence):
        assert test.sparse
        assert test.p is test.p_asymptotic is None
    assert "sparse" in " ".join(result.notes)
    assert 0 < result.participants[0].variance.p <= 1


def test_one_replicate():
    result = analysed(frame(simulate(DRIFT, 1, 2000)[:, :, :1]))
    assert (result.response.df, result.pattern_sequence.df, result.conclusion) == (4, 49, "drift")


def test_reversals_by_gap_and_between_neighbours():
    result = analysed(frame(np.array([[1, 1, 2, 2], [1, 1, 1, 2]]).reshape(2, 4, 1, 1)))
    assert (result.reversals.gap, result.reversals.pairs) == ([1, 2, 3], [6, 4, 2])
    assert_allclose(result.reversals.mean, [2 / 6, 3 / 4, 1], rtol=1e-9)
    assert_allclose(
        [result.reversals.overall, result.neighbours.statistic], [7 / 12, 2 / 6 - 7 / 12], rtol=1e-9
    )


def test_a_persons_results_do_not_depend_on_the_others():
    source = frame(simulate(DRIFT, 3, 15))
    assert (
        analysed(source).participants[2] == analysed(source, where="participant=2").participants[0]
    )
    assert analysed(source, seed=2).participants[2] != analysed(source).participants[2]


def test_choice_counts_are_refused():
    with pytest.raises(DataError, match="choice counts"):
        marterdsl.independence(
            pl.DataFrame({"first": "a", "second": "b", "chose_first": 1, "chose_second": 2})
        )


@pytest.mark.parametrize("by", [None, "participant"])
def test_the_result_prints_and_loads(tmp_path, by):
    result = marterdsl.independence(frame(simulate(DRIFT, 8, 60)), by=by, bootstrap=99)
    assert "drift" in str(result)
    assert result.to_polars("alternations").height == 8 * 3
    result.save(tmp_path / "result.json")
    assert marterdsl.load(tmp_path / "result.json") == result


@pytest.mark.parametrize("permutations", [0, 19])
def test_too_few_permutations_never_pass_for_iid(permutations):
    assert analysed(frame(simulate(DRIFT, 1, 40)), bootstrap=permutations).conclusion == "untested"


def test_one_person_with_a_single_session_does_not_pool_the_rest():
    source = frame(coins(300, 2, 2, 2)).slice(1)
    assert analysed(source).response.p > 0.05
    assert analysed(source).response.p_asymptotic < 0.001


def test_overlapping_pairs_of_sessions_keep_the_level_of_the_sequence_response_test():
    rng, sessions, studies = np.random.default_rng(0), 400, 4000
    person, numbers = Column(np.zeros(sessions, np.int8), ("1",)), np.arange(sessions)
    tests = []
    for responses in rng.integers(1, 3, (studies, sessions, 1, 2), np.int8):
        dataset = Dataset((Choice("1"), Choice("2")), responses, person, numbers)
        tests.append(table_tests(dataset, 0, [1], HERE)[1])
    assert np.mean([test.p <= 0.05 for test in tests]) == pytest.approx(0.05, abs=0.007)
    assert np.mean([test.p_asymptotic <= 0.05 for test in tests]) > 0.058
