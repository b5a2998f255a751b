"""The combined test over groups."""

import numpy as np
import pytest
from scipy.stats import norm

import marterdsl
from marterdsl.stats.combination import combined_test, truncated_product


def test_the_truncated_product_matches_its_simulated_null_distribution():
    p_values = [0.004, 0.03, 0.2, 0.5, 0.9, 1.0]
    null = np.random.default_rng(0).random((400_000, 6))
    simulated = np.mean(np.where(null <= 0.05, null, 1).prod(axis=1) <= 0.004 * 0.03)
    assert truncated_product(p_values) == pytest.approx(simulated, rel=0.06)


@pytest.mark.parametrize("correlation", [0.0, 0.5, 1.0])
@pytest.mark.parametrize(("people", "each"), [(1, 10), (30, 1), (10, 4)])
def test_the_level_holds_for_discrete_p_values_of_groups_that_share_people(
    people, each, correlation
):
    rng, studies = np.random.default_rng(1), 1500
    z = correlation**0.5 * rng.normal(size=(studies, people, 1))
    z = z + (1 - correlation) ** 0.5 * rng.normal(size=(studies, people, each))
    p_values = np.ceil(200 * norm.sf(z)).reshape(studies, -1) / 200
    members = [[str(person)] for person in range(people) for _ in range(each)]
    rate = np.mean([combined_test("m", None, list(p), members).p <= 0.05 for p in p_values])
    assert rate < 0.05 + 2.5 * (0.05 * 0.95 / studies) ** 0.5


def test_a_few_violators_among_many_people_are_found(counts):
    data = counts([[17, 19, 17]] * 16 + [[19, 1, 19]] * 4, 20)
    result = marterdsl.fit("wst", data, by="participant", jobs=1)
    (test,) = result.combined
    assert (test.groups, test.rejected, test.expected, test.bound) == (20, 4, 1, True)
    assert test.p < 0.01
    assert "rejected in 4 of 20 groups, where up to 1.00 are expected by chance" in str(result)


def test_triples_of_the_same_people_are_not_taken_as_independent(counts):
    data = counts([19, 1, 19, 19, 19, 19], 20, "ABCD")
    (test,) = marterdsl.fit("wst", data, each="triple", jobs=1).combined
    assert (test.rejected, test.p, test.p_method) == (1, 0.02, "Simes's method")


def test_each_group_has_its_own_resamples(counts):
    result = marterdsl.fit("wst", counts([[15, 8, 15]] * 6, 20), by="participant", jobs=1)
    assert len({fit.gof.p for fit in result.fits}) > 1
