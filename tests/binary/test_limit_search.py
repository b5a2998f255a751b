"""The search for a limit that all models share, on profiles whose limits are known exactly."""

import math
from dataclasses import dataclass

import pytest

from marterdsl.inference.binary.profile import TOLERANCES
from marterdsl.stats.profile import LimitSearch, Point

CRITICAL = 4.0
OF_LIMIT = 5e-4


@dataclass(frozen=True)
class Known(LimitSearch):
    """A fit is the function of its ridge. It gives the slope if `sloped`."""

    ridges: tuple
    sloped: bool

    def fit_at(self, aim, start, slope, misses):
        return Point(aim, start(aim), start, derivative(start, aim) if self.sloped else None)

    def refit_at(self, distance):
        return self.fit_at(distance, min(self.ridges, key=lambda ridge: ridge(distance)), 0, 0)


def derivative(function, x, h=1e-7):
    return (function(x * (1 + h)) - function(x)) / (x * h)


def limit(*ridges, step, room=math.inf, sloped=False):
    search = Known(CRITICAL, step, room, TOLERANCES, ridges, sloped)
    return search.distance(Point(0.0, 0.0, ridges[0]), ridges[0])


@pytest.mark.parametrize("sloped", [False, True])
@pytest.mark.parametrize("step", [0.01, 0.9, 3.0])
@pytest.mark.parametrize(
    ("ridge", "expected"),
    [
        (lambda d: d**2, 2.0),
        (lambda d: 8 * d, 0.5),
        (lambda d: max(d - 1, 0) ** 2, 3.0),
        (lambda d: math.expm1(d), math.log(5)),
        (lambda d: d**2 if d < 1.25 else math.inf, 1.25),
    ],
)
def test_a_limit_is_found_from_any_first_step(ridge, expected, step, sloped):
    assert limit(ridge, step=step, sloped=sloped) == pytest.approx(expected, rel=OF_LIMIT)


@pytest.mark.parametrize("plateau", [1.0, 3.99])
def test_a_profile_that_stays_below_the_critical_value_reaches_the_bound(plateau):
    def ridge(distance):
        return min(distance**2, plateau)

    assert (limit(ridge, step=1.0), limit(ridge, step=1.0, room=500.0)) == (math.inf, 500.0)


def test_a_limit_lies_at_a_jump():
    found = limit(lambda d: d**2 if d < 1.5 else 6.0, step=1.0)
    assert found == pytest.approx(1.5, rel=OF_LIMIT)


@pytest.mark.parametrize("sloped", [False, True])
def test_a_higher_ridge_takes_over(sloped):
    found = limit(lambda d: d**2, lambda d: 1 + (d - 2) ** 2 / 3, step=1.0, sloped=sloped)
    assert found == pytest.approx(5.0, rel=OF_LIMIT)
