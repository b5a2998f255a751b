"""Data survive writing and reading; damaged data give a result or a diagnostic."""

import csv
import io
import json
import random
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import marterdsl
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.datasets.groups import Group
from marterdsl.datasets.write import write_clean, write_sessions
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import MarterError, UsageError

NAMES = [
    "04",
    "=1+1",
    "'=x",
    "-a",
    "@b",
    "+c",
    'say "hi"',
    "a,b;c",
    "りんご",
    "two\nlines",
    "<b>x</b>",
    "O'Neil",
]


def random_dataset(seed):
    rng = np.random.default_rng(seed)
    stimuli = rng.choice(NAMES, rng.integers(2, 6), replace=False).tolist()
    choices = tuple(Choice.between(*rng.permutation(p).tolist()) for p in combinations(stimuli, 2))
    people = rng.choice(NAMES, rng.integers(1, 4), replace=False).tolist()
    person = np.repeat(np.arange(len(people)), rng.integers(1, 7, len(people)))
    shape = (len(person), rng.integers(1, 4), len(choices))
    responses = rng.choice(3, shape, p=[0.15, 0.4, 0.45]).astype(np.int8)
    responses[0, 0, 0] = 1
    return Dataset(
        choices=choices,
        responses=responses,
        participant=Column(person, tuple(people)),
        session=np.cumsum(rng.integers(1, 4, len(person))),
        time=np.cumsum(rng.random(len(person))) if seed % 2 else None,
        columns={"phase": Column(rng.integers(2, size=len(person)), ("=a", "b"))},
    )


def content(read, dataset):
    phase = dataset.column("phase")
    times = [None] * len(dataset) if dataset.time is None else dataset.time.round(12).tolist()
    return sorted(
        zip(read.spelt(dataset), times, [phase.levels[c] for c in phase.codes], strict=True)
    )


def counted(dataset, unit):
    """The same responses as pattern counts or as choice counts."""
    rows = np.arange(len(dataset))
    responses = dataset.responses
    if unit == "response":
        rows, replicate, choice = np.nonzero(responses)
        responses = np.zeros((len(rows), 1, len(dataset.choices)), np.int8)
        responses[np.arange(len(rows)), 0, choice] = dataset.responses[rows, replicate, choice]
    keys = np.c_[
        dataset.participant.codes[rows],
        dataset.columns["phase"].codes[rows],
        responses.reshape(len(rows), -1),
    ]
    _, first, weight = np.unique(keys, axis=0, return_index=True, return_counts=True)
    taken = dataset.take(rows[first])
    return replace(
        taken, responses=responses[first], unit=unit, weight=weight, time=None, session=0 * first
    )


@pytest.mark.parametrize("seed", range(12))
def test_any_data_set_survives_each_layout(read, seed):
    dataset, suffix = random_dataset(seed), [".csv", ".tsv", ".xlsx"][seed % 3]
    patterns, responses = counted(dataset, "pattern"), counted(dataset, "response")
    held = responses.responses.any(axis=(0, 1))
    kept = tuple(choice for choice, any_ in zip(dataset.choices, held, strict=True) if any_)
    responses = replace(responses, choices=kept, responses=responses.responses[:, :, held])
    for original, written in [
        (dataset, write_sessions(dataset, None, suffix)),
        (dataset, write_clean([Group({}, dataset)], suffix)),
        (patterns, write_clean([Group({}, patterns)], suffix)),
        (responses, write_clean([Group({}, responses)], suffix)),
    ]:
        again = read.dataset(written, original.choices, keep=["phase"], timed=True)
        assert content(read, again) == content(read, original)


def test_a_data_set_is_a_source_too(read):
    dataset = random_dataset(3)
    assert read.dataset(dataset) is dataset
    groups = read.load(dataset, dataset.choices, by="participant").groups
    assert sorted(row for g in groups for row in read.spelt(g.dataset)) == sorted(
        read.spelt(dataset)
    )


def test_no_cell_is_a_formula():
    for seed in range(6):
        dataset = random_dataset(seed)
        groups = [Group({"=g": "=x"}, dataset), Group({"=g": "@y"}, dataset)]
        for written in (write_sessions(dataset, dataset.participant), write_clean(groups, ".csv")):
            cells = [cell for row in csv.reader(io.StringIO(written.decode())) for cell in row]
            assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_sessions_are_written_as_documented(read):
    dataset = read.dataset(
        "participant,session,replicate1,replicate2\n"
        + "".join(f"1,{s},2?1,\n" for s in range(1, 31))
    )
    written = write_sessions(dataset, Column(np.zeros(30, int), ("221",)))
    assert written.startswith(
        b"participant,session,replicate1,replicate2,true_state\n1,1,2?1,,221\n"
    )


TRIALS = """\
Subject;session;time;cond;left;right;chosen
04;1;2024-01-01;x;B;A;A
04;1;2024-01-01;x;C;A;
04;3;2024-01-03;y;A;B;B
7;1;2024-01-02;x;A;C;C
7;;;;;;
"""


def test_the_data_command_counts_what_it_understood(read):
    result = marterdsl.data(read.save(TRIALS))
    (summary,) = result.results
    assert (result.rows, result.dropped_rows, result.data.roles["participant"]) == (5, 1, "Subject")
    assert (summary.n_participants, summary.n_sessions, summary.n_replicates) == (2, 3, 1)
    assert (summary.n_responses, summary.missing, summary.skipped_sessions) == (3, 3, 1)
    assert [(c.name, c.proportion) for c in summary.choices] == [("AB", 0.5), ("AC", 0.0)]
    assert "2 participants, 3 sessions (1 to 2 each, 1 skipped)" in str(result)
    assert result.to_polars("participants").height == 4
    result.save(read.folder / "data.json")
    assert marterdsl.load(read.folder / "data.json") == result


@pytest.mark.parametrize("by", [[], ["cond"], ["participant", "time"]])
def test_the_clean_form_reads_back_alike(read, by):
    path, clean = read.save(TRIALS), read.folder / "clean.csv"
    first = marterdsl.data(path, output=clean, by=by)
    again = marterdsl.data(clean, by=by)
    assert [one.choices for one in again.results] == [one.choices for one in first.results]
    printed = marterdsl.data(path, output="-", by=by)
    assert printed.csv() == clean.read_bytes()
    assert "_clean" not in json.loads(printed.to_json())


def test_the_clean_form_never_replaces_its_source(read):
    path = read.save(TRIALS)
    with pytest.raises(UsageError):
        marterdsl.data(path, output=path)
    assert path.read_text() == TRIALS


SAMPLES = [
    TRIALS,
    "participant,session,time,replicate1,replicate2\n1,1,0.5,111,1?2\n1,2,3,221,\n2,1,1,222,222\n",
    "session,replicate,choice,response,cond\n1,1,AB,1,x\n1,2,BA,2,x\n2,1,BC,1,y\n2,1,CA,2,y\n",
    "cond,replicate1,replicate2,count\nx,111,111,4\nx,112,221,2\ny,111,111,1\n",
    ",11,12,Total\n11,5,2,7\n12,0,3,3\n",
    "participant,first,second,chose_first,chose_second\n1,A,B,7,3\n1,C,B,0,9\n1,C,A,4,6\n",
    "111,112\n221,222\n121,211\n",
]
PIECES = [
    *",;\t\n\r\"' ?.-012AB\0é=",
    *(
        "",
        "NA",
        "1e999",
        "99999999999999999999",
        "-1",
        "0.5",
        "1,000",
        "2024-01-01",
        "1/2/24",
        "Total",
    ),
    *("session", "time", "count", "replicate", "trial", "participant", "file", "^x$", "*"),
]
OPTIONS = [
    *[{}] * 6,
    *({"by": name} for name in ("cond", "participant", "session", "time")),
    {"keep": ["cond", "time"], "timed": True},
    {"spec": "AB BC CA"},
    {"spec": "AB BC CA", "each": "triple"},
    {"choices": "A vs B"},
    {"pair_sessions": True},
    {"codes": "0,1"},
    {"where": "session=1"},
    {"column": "session=time"},
    {"column": ["session=", "participant="]},
]


def mutated(rng):
    text = rng.choice(SAMPLES)
    for _ in range(rng.randint(1, 3)):
        rows = [line.replace(";", ",").split(",") for line in text.split("\n")]
        row, at = rng.choice(rows), rng.randrange(len(text) + 1)
        position = rng.randrange(len(row))
        match rng.randrange(5):
            case 0:
                text = text[:at] + rng.choice(PIECES) + text[at + rng.randint(0, 6) :]
                continue
            case 1 | 2:
                row[position] = rng.choice(PIECES)
            case 3:
                rows.insert(rng.randrange(len(rows)), row)
            case 4:
                rows = [cells[:position] + cells[position + 1 :] for cells in rows]
        text = "\n".join(map(",".join, rows))
    return text


def try_mutation(read, seed):
    rng = random.Random(seed)
    text, options = mutated(rng), rng.choice(OPTIONS) | rng.choice(OPTIONS)
    with suppress(MarterError):
        loaded = read.load(text, all_columns=True, **options)
        write_clean(loaded.groups, ".csv")
        for dataset in (group.dataset for group in loaded.groups):
            assert dataset.responses.flags.c_contiguous
            assert set(np.unique(dataset.responses)) <= {0, 1, 2}
            assert dataset.responses.shape[2] == len(dataset.choices)
            order = list(zip(dataset.participant.codes, dataset.session, strict=True))
            assert order == sorted(order if dataset.unit != "session" else set(order))
        return True
    return False


def test_damaged_files_give_a_result_or_a_diagnostic(read):
    assert {try_mutation(read, seed) for seed in range(300)} == {True, False}


@pytest.mark.parametrize("text", SAMPLES)
def test_every_layout_has_a_summary(read, text):
    result = marterdsl.data(read.save(text), by="cond" if text.startswith("cond") else None)
    assert f"read as {result.data.layout}" in str(result)


def test_a_run_is_a_source(read):
    simulated = marterdsl.run("intrans2", sessions=30, seed=1, output=read.folder / "run.csv")
    assert read.rows(simulated) == read.rows(
        [simulated], where="participant=1", choices="A vs B, B vs C, C vs A"
    )
    assert read.rows(simulated) == read.rows(read.folder / "run.csv")
