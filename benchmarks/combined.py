"""How often the combined test over groups rejects a model that holds in every group.

Every pair has the probability 0.75, so all of SST's inequalities are equalities. That is the null
hypothesis under which the groups' own tests reject most often.
"""

import sys
from itertools import combinations

import numpy as np
import polars as pl

import marterdsl
from marterdsl.support.significance import ALPHA

TRIALS = 20
DESIGNS = {
    "10 people, by participant": (10, "ABC", {"by": "participant"}),
    "1 person, each of 10 triples": (1, "ABCDE", {"each": "triple"}),
    "3 people, each of 4 triples": (3, "ABCD", {"by": "participant", "each": "triple"}),
}


def rejects(people, stimuli, options, seed):
    rng = np.random.default_rng(seed)
    rows = [
        (str(person), *pair, first := int(rng.binomial(TRIALS, 0.75)), TRIALS - first)
        for person in range(people)
        for pair in combinations(stimuli, 2)
    ]
    header = ["participant", "first", "second", "chose_first", "chose_second"]
    data = pl.DataFrame(rows, schema=header, orient="row")
    (test,) = marterdsl.fit("sst", data, seed=seed, jobs=1, **options).combined
    return test.p <= ALPHA, test.rejected / test.groups


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 400
    for name, design in DESIGNS.items():
        combined, each = np.mean([rejects(*design, seed) for seed in range(studies)], axis=0)
        print(f"{name}: combined test {combined:.1%}, groups' own tests {each:.1%}", flush=True)
