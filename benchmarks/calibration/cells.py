"""The designs of the calibration study. In each, the spec that is fitted is true on average."""

from dataclasses import dataclass, field, replace
from itertools import pairwise, product

from benchmarks.calibration import populations as kinds
from benchmarks.calibration.populations import Population


def _path(states: str, chance: float) -> dict[tuple[str, str], float]:
    return {move: chance for pair in pairwise(states.split()) for move in (pair, pair[::-1])}


def _equally(states: str) -> dict[str, float]:
    return dict.fromkeys(states.split(), 1.0)


def _special_case(parent: str, constraint: str) -> str:
    return f'model child extends "{parent}.marter"\nconstraints {{ {constraint} }}\n'


def _all_pairs(stimuli: str) -> str:
    return (
        f"model general\nstimuli {{ {stimuli} }}\ndesign {{ choices all pairs }}\n"
        "parameters { e }\nstates { all }\nerrors { all: e }\n"
        "model child from general\nconstraints { prob[intransitive] = 0 }\n"
    )


SPECS = {
    "111 = 222": _special_case("te", "prob[111] = prob[222]"),
    "112 = 121": _special_case("te", "prob[112] = prob[121]"),
    "AB = BC": _special_case("te", "error[AB] = error[BC]"),
    "p = q": _special_case("trans1", "p = q"),
    "4 stimuli": _all_pairs("A, B, C, D"),
    "5 stimuli": (
        "model general\nstimuli { A, B, C, D, E }\ndesign { choices all pairs }\nparameters { e }\n"
        "states { transitive, 1122112111, 1222122121, 2211211212, 1211111111 }\nerrors { all: e }\n"
        "model child from general\nconstraints { prob[intransitive] = 0 }\n"
    ),
}
"""Specs that are not bundled, by the name under which the table lists them."""

INTRANS2 = Population(moves=_path("111 221 222", 0.1))
TRANS1 = Population(moves=_path("112 212 211 221", 0.1))
TRANS3 = Population(moves=_path("121 122 211 212 221", 0.1) | {("221", "212"): 0.04})
INTRANS3 = Population(_equally("111 221 222"))
THREE = Population(_equally("112 121 211"))
MIXED = replace(THREE, errors=kinds.mixed_errors)
OWN = replace(MIXED, concentration=2)
LOPSIDED = replace(OWN, weights={"112": 0.9, "221": 0.1})
CYCLES = replace(OWN, weights={"112": 19, "121": 19, "211": 19, "111": 3})
BOTH_CYCLES = replace(CYCLES, weights=CYCLES.weights | {"111": 1.5, "222": 1.5})
"""One session in twenty is in a cycle. These two populations measure power."""
_TYPICAL_ERROR = {kinds.shared_errors: 0.1, kinds.mixed_errors: kinds.MIXED_MEDIAN}


@dataclass(frozen=True)
class Cell:
    truth: str
    population: Population
    spec: str
    people: int
    sessions: int
    paired: bool = False
    """Whether sessions have one replicate, and are analysed with --pair-sessions."""
    power: bool = False
    """Whether the spec is false, so that it ought to be rejected."""
    true_values: dict[str, float] = field(default_factory=dict)
    """Those of the spec's own parameters."""

    @property
    def slow(self) -> bool:
        """Whether a study takes so long that the design gets fewer of them."""
        long_chains = self.spec == "intrans2" and self.people * self.sessions > 5000
        return long_chains or "stimuli" in self.spec

    @property
    def truths(self) -> dict[str, float]:
        """The weights and declared parameters whose coverage is measured."""
        weights = {f"prob[{state}]": p for state, p in self.population.long_run.items()}
        return weights | self.true_values

    @property
    def true_error(self) -> float | None:
        """A typical person's, where the population has one that the model can estimate."""
        return None if self.paired else _TYPICAL_ERROR.get(self.population.errors)


def _alike() -> list[Cell]:
    """People who all follow one of the models of Birnbaum and Wan (2020)."""
    cases = [
        ("intrans2", INTRANS2, "intransitive4", {}),
        ("trans1", TRANS1, "transitive4", {}),
        ("trans3", TRANS3, "transitive", {}),
        ("intrans3", INTRANS3, "intransitive4", {}),
        ("intrans2", INTRANS2, "intrans2", {"p": 0.1}),
    ]
    return [
        Cell(truth, population, spec, people, sessions, true_values=values)
        for (truth, population, spec, values), people, sessions in product(
            cases, (1, 30), (20, 50, 200, 2000)
        )
    ]


def _different() -> list[Cell]:
    mixed = {"errors": kinds.mixed_errors}
    own_speeds = {**mixed, "speed_spread": 0.8}
    four = Population(dict.fromkeys(kinds.rankings(4)[::4], 1.0), concentration=2, **mixed)
    five = Population(dict.fromkeys(kinds.rankings(5)[:4], 1.0), concentration=2, **mixed)
    p = {"true_values": {"p": 0.1}}
    cells = [
        Cell("lopsided, mixed errors, own weights", LOPSIDED, "transitive", 50, 20),
        Cell("mixed errors, own weights", OWN, "transitive", 141, 3),
        Cell("mixed errors, own weights", OWN, "transitive", 8, 40),
        Cell("mixed errors", MIXED, "transitive", 300, 1),
        Cell("own weights", replace(THREE, concentration=2), "112 = 121", 40, 15),
        Cell("keeps its state", replace(THREE, keep=0.8), "112 = 121", 1, 100),
        Cell("mixed errors", Population(_equally("11 22"), **mixed), "allais_eu2", 200, 1),
        Cell("intrans2", INTRANS2, "111 = 222", 1, 200),
        Cell("intrans2, mixed errors", replace(INTRANS2, **mixed), "111 = 222", 30, 50),
        Cell("intrans2, mixed errors", replace(INTRANS2, **mixed), "intrans2", 30, 50, **p),
        Cell("trans1, mixed errors", replace(TRANS1, **mixed), "p = q", 60, 10, **p),
        Cell(
            "trans1, mixed errors, own speeds", replace(TRANS1, **own_speeds), "p = q", 30, 50, **p
        ),
        Cell("trans1, paired", TRANS1, "transitive", 1, 200, paired=True),
        Cell("trans1, mixed errors, paired", replace(TRANS1, **mixed), "transitive", 40, 20, True),
        Cell("mixed errors, own weights", four, "4 stimuli", 200, 1),
        Cell("mixed errors, own weights", five, "5 stimuli", 100, 2),
        Cell("wandering weights", replace(THREE, wander=0.9), "112 = 121", 1, 200),
        Cell("one state each", replace(MIXED, keep=1.0), "112 = 121", 60, 5),
        Cell("10% missing", replace(OWN, missing=0.1), "transitive", 100, 4),
        Cell("errors by choice", replace(OWN, errors=kinds.errors_by_choice), "AB = BC", 40, 15),
    ]
    for name in ("two_kinds_of_errors", "uniform_errors", "errors_by_choice", "fatigue_and_lapses"):
        population = replace(LOPSIDED, errors=getattr(kinds, name), keep=0.5)
        cells.append(Cell(f"lopsided, {name.replace('_', ' ')}", population, "transitive", 60, 10))
    cells.append(Cell("5% in 111, mixed errors", CYCLES, "transitive", 141, 3, power=True))
    cells.append(
        Cell("5% in 111 and 222, mixed errors", BOTH_CYCLES, "transitive", 141, 3, power=True)
    )
    careful = replace(CYCLES, errors=kinds.shared_errors)
    return [*cells, Cell("5% in 111, shared errors", careful, "transitive", 141, 3, power=True)]


CELLS = [*_alike(), *_different()]
