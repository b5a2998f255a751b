"""Published files, against counts made with the csv module."""

import csv
import re
import shlex
from collections import Counter

import pytest

import marterdsl


def records(path):
    with path.open() as stream:
        return list(csv.DictReader(stream))


def wins(loaded, column=None):
    found = Counter()
    for group in loaded.groups:
        dataset = group.dataset
        for name, counts in zip(dataset.participant_names(), dataset.choice_counts(), strict=True):
            for choice, (first, second) in zip(dataset.choices, counts, strict=True):
                found[group.labels.get(column), name, choice.first, choice.second] += first
                found[group.labels.get(column), name, choice.second, choice.first] += second
    return +found


def advised(message):
    """The options that a refusal tells the user to add."""
    words = shlex.split(re.search(r"add (--.*?)( \(|$)", message, re.MULTILINE)[1])
    options = {}
    for flag, value in zip(words[::2], words[1::2], strict=True):
        options.setdefault(flag.removeprefix("--"), []).append(value)
    return options


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("tversky1969_counts", None),
        ("regenwetter2011_counts", "condition"),
        ("regenwetter2012_ternary_counts", "gamble_set"),
    ],
)
def test_counts(read, shared_data, name, column):
    path, expected = shared_data / f"{name}.csv", Counter()
    for row in records(path):
        who = row.get(column), row["participant"]
        expected[*who, row["first"], row["second"]] += int(row["chose_first"])
        expected[*who, row["second"], row["first"]] += int(row["chose_second"])
    options = advised(read.refusal(path)) if column else {}
    assert wins(read.load(path, **options), column) == +expected


def test_indifferent_answers_are_accounted_for(read, shared_data):
    path = shared_data / "regenwetter2012_ternary_counts.csv"
    total = sum(int(row["indifferent"]) for row in records(path) if row["gamble_set"] == "2")
    assert f"{total:,} answers counted in indifferent" in read.notes(path, where="gamble_set=2")


def trial_wins(path, sides, column=None):
    expected = Counter()
    for row in records(path):
        (loser,) = {row[side] for side in sides} - {row["chosen"]}
        expected[row.get(column), row["participant"], row["chosen"], loser] += 1
    return expected


def test_mccausland(read, shared_data):
    path = shared_data / "mccausland2020_binary_trials.csv"
    assert wins(read.load(path)) == trial_wins(path, ("left", "right"))
    assert read.dataset(path).responses.shape == (141 * 6, 1, 10)
    assert read.rows(path) == read.rows(path, column="session=repetition")


def test_choisels_session_column_is_not_trusted(read, shared_data):
    path = shared_data / "choisel2007_soundquality_trials.csv"
    options = advised(read.refusal(path))
    assert options == {
        "by": ["material"],
        "column": ["session=time:before,after", "replicate=repetition"],
    }
    assert wins(read.load(path, **options), "material") == trial_wins(
        path, ("first", "second"), "material"
    )
    assert "may not number the sessions" in read.notes(
        path, where="time=before", column="replicate=repetition"
    )
    assert len(read.load(path, "AB BC CA", each="triple", **options).groups) == 4 * 56


def test_allais(read, shared_data):
    path = shared_data / "temap2_allais_patterns.csv"
    assert "--codes R,S" in read.refusal(path)
    assert advised(read.refusal(path, codes="R,S")) == {"by": ["case"]}
    assert "1 43 12 12" in read.rows(path, codes="R,S", where="case=1")
    total = sum(int(row["count"]) for row in records(path))
    assert read.dataset(path, codes="R,S", keep=["case"]).weight.sum() == total


def test_the_papers_tables(paper_tables):
    sizes = [
        marterdsl.data(p).results[0].n_sessions for p in sorted(paper_tables.glob("birn*.csv"))
    ]
    assert sizes == [10_000, 10_000, 9_999, 9_999]
