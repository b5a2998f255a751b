"""The analogues of Birnbaum and Wan's (2020) Tables 1 to 9: python -m benchmarks.validation"""

import argparse

import numpy as np
import polars as pl

import marterdsl
from benchmarks.harness import markdown

SPECS = ["trans1", "trans2", "trans3", "intrans1", "intrans2", "intrans3", "iid1"]
FITTED = ["te", "transitive4", "intransitive4"]


def _square(names: list[str], rows: list[list[object]]) -> str:
    return markdown(["", *names], ([name, *row] for name, row in zip(names, rows, strict=True)))


def _successive(run) -> str:
    first = pl.read_csv(run.csv(), infer_schema=False)["replicate1"].to_numpy()
    codes = np.searchsorted(run.patterns, first.astype(str))
    counts = np.bincount(8 * codes[:-1] + codes[1:], minlength=64).reshape(8, 8)
    return _square(run.patterns, counts.tolist())


def _independence(spec: str, run, seed: int) -> list[object]:
    (whole,) = marterdsl.independence(run, bootstrap=0).results
    short = marterdsl.run(spec, sessions=20, participants=20, seed=seed)
    found = marterdsl.independence(short).results[0].significant
    tests = [f"{test.chi2:,.0f}" for test in (whole.response, whole.pattern_sequence)]
    return [spec, *tests, found.variance, found.positive, found.negative]


def tables(seed: int, sessions: int) -> dict[str, str]:
    runs = {spec: marterdsl.run(spec, seed=seed, sessions=sessions) for spec in SPECS}
    fits = {spec: marterdsl.compare(FITTED, run, bootstrap=0).fits for spec, run in runs.items()}
    patterns = runs["intrans2"].patterns
    shares = [
        [spec, *(f"{1 - p:.2f}" for p in run.proportions.values())] for spec, run in runs.items()
    ]
    weights = [
        [
            spec,
            *(f"{w:.2f}" if w is not None else "-" for w in te.matrices.stationary),
            f"{te.gof.G:.2f}",
        ]
        for spec, (te, *_) in fits.items()
    ]
    indices = [[spec, *(f"{fit.gof.G:,.0f}" for fit in found)] for spec, found in fits.items()]
    iid = ["Data", "Response", "Pattern sequence", "Variance", "r > 0", "r < 0"]
    (chain,) = marterdsl.fit("free_chain", runs["trans1"], bootstrap=0).fits
    true = ["112", "212", "211", "221"]
    at = [chain.states.index(state) for state in true]
    moves = [[f"{chain.matrices.transition[i][j]:.2f}" for j in at] for i in at]
    return {
        "1. intrans2, replicate by replicate": _square(patterns, runs["intrans2"].crosstab),
        "2. iid1, replicate by replicate": _square(patterns, runs["iid1"].crosstab),
        "3. Share of response 2": markdown(["Data", "AB", "BC", "CA"], shares),
        "4. The true-and-error model": markdown(["Data", *patterns, "G"], weights),
        "5. G of three models": markdown(["Data", *FITTED], indices),
        "6. intrans2, session by session": _successive(runs["intrans2"]),
        "7. intrans3, session by session": _successive(runs["intrans3"]),
        "8. Independence": markdown(iid, (_independence(s, run, seed) for s, run in runs.items())),
        "9. trans1 under the free chain": _square(true, moves),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sessions", type=int, default=10_000)
    for title, table in tables(**vars(parser.parse_args())).items():
        print(f"## Table {title}\n\n{table}")
