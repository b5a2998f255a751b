"""Files laid out as other programs export them, read by the command that a refusal offers."""

import csv
import io
import json
import os
from functools import partial

import pandas as pd
import polars as pl
import pyreadstat
import pytest

from marterdsl.datasets.readers.isolation import read_in_child
from marterdsl.support.diagnostics import DataError

CYCLE = "AB BC CA"
TRIALS = [("A", "B", 0), ("C", "B", 0), ("A", "C", 1), ("B", "A", 0), ("B", "C", 0), ("C", "A", 1)]
"""The left and right stimuli, and the side chosen."""
PATTERNS = ["1 122", "2 211"]
"""Each session of those trials, over AB, AC and BC."""


def as_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def of(person):
    return [f"{person} {session}" for session in PATTERNS]


def test_the_real_header_is_listed_with_a_command(read):
    text = "My study\nwho,stimL,stimR,key\nann,A,B,left\nann,B,C,right\nann,A,C,left\n"
    assert "the columns found are who, stimL, stimR, key" in read.refusal(text)
    assert read.offered(read.save(text, "it's my $data.csv")) == ["ann 1 112"]
    assert "marterdsl data" not in read.refusal("a,b\n1,x\n2,y\n3,z\n")


def test_the_offered_command_keeps_the_users_options(read):
    text = "vp,set,pair,Antwort\nЮлия,x,AB,1\nЮлия,y,AB,2\nЮлия,x,AB,9\n".encode("cp1251")
    assert read.offered(text, where="set=x", missing=9, encoding="cp1251") == [
        "Юлия 1 1",
        "Юлия 2 ?",
    ]


def test_psychopy(read):
    header = ["gambleL", "gambleR", "blocks.thisN", "trials.thisN", "ready.keys", "key_resp.keys"]
    rows = [[*header, "key_resp.rt", "participant", "session", ""]]
    rows.append(["", "", "", "", "space", "", "", "007", "001", ""])
    for i, (a, b, side) in enumerate(TRIALS):
        rows.append([a, b, i // 3, i % 3, "", "fj"[side], 0.4 + i / 7, "007", "001", ""])
        rows += [[a, b, i // 3, "", "", "", "", "007", "001", ""]] * (i % 3 == 2)
    assert read.offered(as_csv(rows).encode("utf-8-sig")) == of("007")


def test_jspsych(read):
    rows = [["rt", "stimulus", "response", "trial_index", "subject_id", "task", "img_l", "img_r"]]
    rows.append([900, '<p class="a">Welcome,\nall</p>', " ", 0, "x9k", "", "", ""])
    for i, (a, b, side) in enumerate(TRIALS):
        rows.append(["null", "+", "null", 2 * i + 1, "x9k", "fixation", a, b])
        rows.append([500 + i, f"<b>{a}</b>", side, 2 * i + 2, "x9k", "choice", a, b])
    assert read.offered(as_csv(rows, quoting=csv.QUOTE_ALL)) == of("x9k")


def test_eprime(read):
    header = ["Subject", "Session", "Running[Block]", "LeftStim", "RightStim", "Choice.ACC"]
    rows = [
        ["C:\\study\\merged.emrg3"],
        [*header, "Choice.RESP"],
        [7, 1, "PracList", "A", "B", 0, "q"],
    ]
    rows += [[7, 1, "Main", a, b, 0, "pq"[side]] for a, b, side in TRIALS]
    assert read.offered(as_csv(rows, delimiter="\t").encode("utf-16")) == of("7")


def test_gorilla(read):
    header = ["Event Index", "Participant Private ID", "Trial Number", "Zone Type", "Response"]
    rows = [[*header, "ImageLeft", "ImageRight"], [1, 70, "BEGIN TASK", "", "", "", ""]]
    for i, (a, b, side) in enumerate(TRIALS, 1):
        rows.append([2 * i, 70, i, "fixation", "", a, b])
        rows.append([2 * i + 1, 70, i, "response_button_image", (a, b)[side], a, b])
    assert read.offered(as_csv([*rows, ["END OF FILE"]])) == of("70")


def test_otree(read):
    gambles = {"A": (0.3, 100), "B": (0.5, 60), "C": (0.8, 35)}
    fields = [f"player.{field}" for field in ("prob_a", "pay_a", "prob_b", "pay_b", "choice")]
    rows = [
        [i, "k1", *gambles[a], *gambles[b], "AB"[side]] for i, (a, b, side) in enumerate(TRIALS)
    ]
    header = ["subsession.round_number", "participant.code", *fields]
    assert read.offered(as_csv([header, *rows[::-1]])) == of("k1")
    names = [f"risk.{n}.player.{f}" for n in range(7, 13) for f in ("left", "right", "choice")]
    cells = [cell for a, b, side in TRIALS for cell in (a, b, ("left", "right")[side])]
    assert read.offered(as_csv([["participant.code", *names], ["k1", *cells]])) == of("k1")


def qualtrics(questions, *answers, import_ids=True):
    names = ["StartDate", "Status", "ResponseId", *questions]
    rows = [
        names,
        ["Start Date", "Response Type", "Response ID"] + ["Which one,\nplease?"] * len(questions),
    ]
    rows += [[json.dumps({"ImportId": name}) for name in names]] * import_ids
    return as_csv(
        [*rows, *(["2024-03-01", "IP Address", f"R_{i}", *a] for i, a in enumerate(answers))]
    )


@pytest.mark.parametrize("import_ids", [True, False])
def test_qualtrics_header_rows(read, import_ids):
    text = qualtrics(["AB", "BC", "CA"], "112", "22x", import_ids=import_ids)
    assert f"data.csv:{7 + import_ids}" in read.refusal(text)
    assert read.rows(text, CYCLE, missing="x") == ["R_0 1 112", "R_1 1 22?"]


def test_qualtrics_with_numbered_questions(read):
    two = qualtrics(["Q1", "Q2"], "11", "21", "22")
    expected = ["R_0 1 1 1", "R_1 1 2 1", "R_2 1 2 2"]
    assert read.rows(two, column=["replicate1=Q1", "replicate2=Q2"]) == expected
    assert read.offered(two) == ["R_0 1 11", "R_1 1 21", "R_2 1 22"]
    a, b = "Option A", "Option B"
    looped = qualtrics(["1_Q4", "1_Q5", "2_Q4", "2_Q5"], [a, b, b, b], [a, a, a, b])
    assert read.offered(looped) == ["R_0 1 12 22", "R_1 1 11 12"]
    texts = qualtrics(["Q1", "Q2"], ["$10", "$10"], ["a lottery", "a mug"])
    assert read.offered(texts) == ["R_0 1 11", "R_1 1 22"]


def test_qualtrics_previews(read):
    text = qualtrics(["AB", "BC", "CA"], "112", "221").replace("IP Address", "Survey Preview", 1)
    assert read.remedied(text, CYCLE) == ["R_1 1 221"]


STIMULI = {1: "C", 2: "B", 3: "A"}
LABELS = {
    "left": STIMULI,
    "right": STIMULI,
    "session": {1: "pre", 2: "post"},
    "cond": {0: "untimed", 5: "timed"},
    "subject": {4: "the pilot"},
    "response": {1: "Right", 2: "Left", 9: "timeout"},
}


def coded():
    rows = [
        (4, i // 3 + 1, 5 * (i // 3), 0.1, 3 - "ABC".index(a), 3 - "ABC".index(b), 2 - side)
        for i, (a, b, side) in enumerate(TRIALS)
    ]
    columns = ["subject", "session", "cond", "dose", "left", "right", "response"]
    return pd.DataFrame([*rows, (4, 3, 5, 0.1, 1, 2, 9)], columns=columns)


@pytest.fixture(params=["sav", "zsav", "dta"])
def labelled(request, tmp_path):
    path = tmp_path / f"study.{request.param}"
    if request.param == "dta":
        frame = coded().astype({"dose": "float32", "response": object})
        frame.loc[6, "response"] = "a"
        pyreadstat.write_dta(
            frame, path, variable_value_labels=LABELS, missing_user_values={"response": ["a"]}
        )
    else:
        compress, missing = request.param == "zsav", {"response": [9]}
        pyreadstat.write_sav(
            coded(), path, variable_value_labels=LABELS, missing_ranges=missing, compress=compress
        )
    return path


def test_value_labels_and_missing_codes(read, labelled):
    dataset = read.dataset(labelled, keep=["cond", "dose"])
    assert read.spelt(dataset) == [*of("4"), "4 3 ???"]
    cond = dataset.column("cond")
    assert (cond.levels, cond.numbers.tolist()) == (("untimed", "timed"), [0, 5])
    assert dataset.column("dose").numbers == pytest.approx([0.1], abs=1e-8)
    assert (
        read.rows(labelled, where="cond=untimed")
        == read.rows(labelled, where="cond=0")
        == ["4 1 122"]
    )


def test_a_stata_file_as_pandas_writes_it(read, tmp_path):
    for version in (114, 118):
        frame = coded().astype({"dose": "float32"})
        frame.to_stata(tmp_path / "a.dta", value_labels=LABELS, write_index=False, version=version)
        for code in (9, "timeout"):
            dataset = read.dataset(tmp_path / "a.dta", missing=code, keep=["dose"])
            assert (read.spelt(dataset), dataset.column("dose").levels) == (
                [*of("4"), "4 3 ???"],
                ("0.1",),
            )


def test_labels_that_name_neither_side_nor_stimulus_leave_the_codes(read, tmp_path):
    frame, path = pd.DataFrame({"AB": [1, 2], "BC": [1, 1], "CA": [2, 1]}), tmp_path / "a.sav"
    labels = {name: {1: "Safe", 2: "Risky"} for name in frame}
    pyreadstat.write_sav(frame, path, variable_value_labels=labels)
    assert read.rows(path, CYCLE) == ["1 1 112", "2 1 211"]
    assert read.rows(path, CYCLE, codes="Risky,Safe") == ["1 1 221", "2 1 122"]
    pyreadstat.write_sav(
        frame, path, variable_value_labels=labels | {"BC": {1: "Risky", 2: "Safe"}}
    )
    assert "--codes" in read.refusal(path)


def test_files_must_agree_on_their_value_labels(read, tmp_path):
    for name, code in (("a", 0), ("b", 5)):
        pyreadstat.write_sav(
            coded(), tmp_path / f"{name}.sav", variable_value_labels={"cond": {code: "timed"}}
        )
    assert "same value labels" in read.refusal(tmp_path / "*.sav")


def test_parquet(read, tmp_path):
    frame = pl.DataFrame(
        [("04", a, b, (a, b)[side]) for a, b, side in TRIALS],
        ["subject", "left", "right", "chosen"],
        orient="row",
    )
    frame.with_columns(pl.col("left").cast(pl.Categorical), tags=[1, 2]).write_parquet(
        tmp_path / "a.parquet"
    )
    assert read.rows(tmp_path / "a.parquet", all_columns=True) == of("04")
    assert "cannot read the Parquet file" in read.refusal(
        (tmp_path / "a.parquet").read_bytes()[:-30]
    )


def test_a_cut_off_labelled_file_is_refused(read, labelled):
    content = labelled.read_bytes()
    for size in (20, len(content) // 2):
        assert "cannot read the" in read.refusal(content[:size])


@pytest.mark.parametrize("failure", [os.abort, partial(int, "not a number")])
def test_a_reader_that_crashes_gives_a_diagnostic(read, failure, capfd):
    with pytest.raises(DataError, match="cannot read the SPSS file: it is damaged"):
        read_in_child("a.sav", "SPSS file", failure)
    assert capfd.readouterr() == ("", "")
    assert read_in_child("b.sav", "SPSS file", list) == []


def test_an_spss_file_that_crashes_its_library_is_refused(read, tmp_path):
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(
        coded(), path, variable_value_labels=LABELS, missing_ranges={"response": [9]}
    )
    content = bytearray(path.read_bytes())
    content[975], content[1350], content[296] = 137, 179, 195
    assert "cannot read the SPSS file" in read.refusal(bytes(content))


def test_labelled_answers_beside_unlabelled_stimuli(read, tmp_path):
    frame = pd.DataFrame({"left": [1, 2, 3], "right": [2, 3, 1], "chosen": [1, 3, 1]})
    labels = {"chosen": {1: "apple", 2: "pear", 3: "lime"}}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    assert read.rows(tmp_path / "a.sav") == read.rows(frame) == ["1 1 112"]
