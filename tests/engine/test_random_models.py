"""Random models on random, untidy data give sound results or a diagnostic, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest
from engine_tools import messy_data, model_of

from marterdsl.decoding.states import decoding_of
from marterdsl.fitting.optimum import ascend
from marterdsl.fitting.starts import Starts
from marterdsl.inference.analysis import Analyst
from marterdsl.inference.plan import Options
from marterdsl.likelihood.binding import Binding
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.diagnostics import SpecError

SAME_OPTIMUM = 0.01
STATES = ["111, 221, 222", "transitive", "112, 221", "221", "all", "111, 112, tired = 112"]
PROCESSES = [
    "mixture free",
    "mixture per trial",
    "mixture per replicate",
    "mixture per participant",
    "transitions free",
    "transitions free\nstart free",
    "transitions { s -> t where distance(s, t) < 4: p }",
    "transitions per replicate { s -> t where distance(s, t) < 2: p\n"
    "s -> t where distance(s, t) > 1: q }",
    "transitions { s -> t where distance(s, t) < 4: logistic(a + b * data.dose) / 8 }",
    "rates { s -> t where distance(s, t) < 4: r }",
]
ERRORS = [
    "errors { all: free }",
    "errors { all: e }",
    "errors { all: 0.05 }",
    "errors { all: e, CA: 2 * e }",
    "errors { all: e + f * data.dose }",
    "errors { AB when 1: e, AB when 2: f, all: free }",
    "errors matrix free",
]
CONSTRAINTS = ["", "", "", "prob[intransitive] <= 0.2", "error[AB] = error[BC]", "e >= 0.2"]
BY = ["", "", " by phase", " by participant"]
SHAPES = [(1,), (2,), (25,), (1, 3, 20), (1,) * 30, (60,), (8,) * 9]


def random_case(seed):
    rng = np.random.default_rng(seed)

    def any_of(options):
        return options[rng.integers(len(options))]

    text = (
        f"parameters {{ p{any_of(BY)}\nq\ne{any_of(BY)}\nf\nr in 0..inf\n"
        "a in -inf..inf\nb in -inf..inf }\n"
        f"states {{ {any_of(STATES)} }}\n{any_of(PROCESSES)}\n{any_of(ERRORS)}\n"
        f"constraints {{ {any_of(CONSTRAINTS)} }}"
    )
    model = replace(model_of(text), warnings=())
    dataset = messy_data(model, rng, any_of(SHAPES), replicates=any_of([1, 2, 2, 3]))
    if rng.random() < 0.5:
        dataset.responses[dataset.responses == 0] = 1
    if rng.random() < 0.75:
        binding = Binding(model, dataset)
        theta = binding.coordinates.parameters(Starts(binding).random(rng))
        dataset = replace(dataset, responses=binding.draw(theta, binding.rows, rng)[0].responses)
    return text, model, dataset


def verify_sound(model, dataset):
    """Returns the fit, and how much higher random starts reach."""
    analyst = Analyst([model], dataset, {}, Options(resampling=Resampling(3)))
    fit, estimation = analyst.fit(model), analyst.states.shown(model).estimation
    assert np.isfinite([fit.loglik, fit.aic, fit.bic, fit.gof.G]).all()
    assert fit.loglik <= 1e-6
    assert fit.gof.p is None or 0 < fit.gof.p <= 1
    for name, found in fit.parameters.items():
        numbers = [x for x in (found.lower, found.estimate, found.upper) if x is not None]
        assert numbers == sorted(numbers), name
        if found.kind in ("prob", "error", "response", "start"):
            assert all(0 <= x <= (0.5 if found.kind == "error" else 1) for x in numbers), name
    if model.components[0].process.clock != "trial":
        decoding = decoding_of(estimation.binding.model, dataset, estimation.theta, fit)
        for path in decoding.participants:
            assert np.sum(path.probabilities, axis=1) == pytest.approx(1, abs=1e-6)
    starts, rng = Starts(estimation.binding), np.random.default_rng(0)
    others = [ascend(estimation.problem, starts.random(rng), 1e-6) for _ in range(5)]
    return fit, max((end.value for end in others if end.converged), default=-np.inf) - fit.loglik


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_random_models_are_fitted_soundly(seed):
    # Some random blocks contradict each other. Only the compiler may refuse; then we draw again.
    while True:
        try:
            _, model, dataset = random_case(seed)
            break
        except SpecError:
            seed += 1000
    fit, shortfall = verify_sound(model, dataset)
    assert fit.converged
    assert shortfall < SAME_OPTIMUM
