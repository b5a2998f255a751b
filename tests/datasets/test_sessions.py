"""The order of sessions, their times, and rows that repeat a key."""

import pytest
from numpy.testing import assert_allclose

from marterdsl.datasets.load import load_design
from marterdsl.datasets.options import DataOptions
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import DataError, UsageError


def table(header, *values):
    """One person's sessions, whose patterns are 11, 12, 21, 22 in the file's order."""
    patterns = ["11", "12", "21", "22"]
    rows = [f"{value},{pattern}\n" for value, pattern in zip(values, patterns, strict=False)]
    return f"{header},replicate1\n" + "".join(rows)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (("10", "2", "1"), ["1 1 21", "1 2 12", "1 10 11"]),
        (("5", "1", "2"), ["1 1 12", "1 2 21", "1 5 11"]),
        (("0", "-1", "001"), ["1 -1 12", "1 0 11", "1 1 21"]),
        (("S10", "S2", "s1"), ["1 1 21", "1 2 12", "1 10 11"]),
        (("2.5", "0.5", "10"), ["1 1 12", "1 2 11", "1 3 21"]),
        (("2024-02-01", "2023-12-31", "2024-01-31"), ["1 1 12", "1 2 21", "1 3 11"]),
        (("20240201", "20231231", "20240131"), ["1 1 12", "1 2 21", "1 3 11"]),
        (("1700000900", "1700000000", "1700000500"), ["1 1 12", "1 2 21", "1 3 11"]),
    ],
)
def test_sessions_sort_by_what_they_mean(read, values, expected):
    assert read.rows(table("session", *values)) == expected


def test_text_sessions_need_an_order(read):
    text = table("session", "post", "pre")
    assert "--column session=session:post,pre" in read.refusal(text)
    assert read.rows(text, column="session=session:pre,mid,post") == ["1 1 12", "1 3 11"]
    assert read.rows(text, column={"session": ("session", ["pre", "post"])}) == ["1 1 12", "1 2 11"]
    assert "not in the order" in read.refusal(text, column="session=session:pre,later")


def test_a_row_must_have_its_keys(read):
    assert "data.csv:3" in read.refusal(table("session", "1", "", "3"))
    assert "no participant" in read.refusal(table("participant", "1", "NA"))
    assert read.rows(table("participant", "JB", "NA")) == ["JB 1 11", "NA 1 12"]


def test_participants_keep_their_names(read):
    names = read.dataset(table("participant", "10", "04", "4", "9")).participant_names()
    assert names == ["04", "4", "9", "10"]
    late = "participant,replicate1\n" + "4,11\n" * 300 + "04,12\n"
    assert read.dataset(late).participant_names() == ["04", "4"]


def test_a_column_that_may_name_people_is_not_ignored(read):
    text = table("ID", "a", "a", "b")
    assert "--column participant=ID" in read.refusal(text)
    assert read.dataset(text, column="participant=").participant_names() == ["1"]


def test_people_with_different_numbers_of_sessions(read):
    sizes = {"a": 1, "b": 3, "c": 20}
    rows = [f"{name},{s + 1},221\n" for name, size in sizes.items() for s in range(size)]
    dataset = read.dataset("participant,session,replicate1\n" + "".join(rows[::-1]))
    assert dataset.participant_bounds().tolist() == [0, 1, 4, 24]


def test_the_kth_showing_is_session_k(read):
    text = "participant,choice,response\n1,AB,1\n2,AB,2\n1,AB,2\n1,BC,2\n1,AB,1\n1,CB,2\n"
    assert read.rows(text, "AB BC") == ["1 1 12", "1 2 21", "1 3 1?", "2 1 2?"]


def test_trial_numbers_order_the_showings_unless_they_restart(read):
    assert read.rows("trial,choice,response\n10,q,1\n9,q,2\n") == ["1 1 2", "1 2 1"]
    restarting = "trial,choice,response\n2,q,1\n1,r,1\n1,q,2\n2,r,2\n"
    assert read.rows(restarting) == ["1 1 11", "1 2 22"]
    copied = "trial,choice,response\n" + "".join(f"{t},q,1\n" for t in [1, 2, 3, 3, 4, 5])
    assert "repeats line 4" in read.refusal(copied)


def test_replicates_numbered_through_the_study(read):
    text = "session,replicate,choice,response\n1,1,q,1\n1,2,q,2\n2,4,q,1\n2,3,q,2\n"
    assert read.rows(text) == ["1 1 1 2", "1 2 2 1"]


def test_a_repeated_row_is_named(read):
    message = read.refusal(table("participant,session", "a,1", "a,2", "a,1"))
    assert "repeats line 2: participant a, session 1" in message
    assert "data.csv:4" in message
    assert "no column tells them apart" in message


PHASES = table("session,phase", "1,before", "3,before", "1,after", "2,after")


def test_sessions_numbered_anew_in_each_phase(read):
    assert "--by phase" in read.refusal(PHASES)
    dataset = read.dataset(PHASES, keep=["phase"])
    assert read.spelt(dataset) == ["1 1 11", "1 3 12", "1 4 21", "1 5 22"]
    phase = dataset.column("phase")
    assert [phase.levels[code] for code in phase.codes] == ["before"] * 2 + ["after"] * 2
    assert "order of the file" in read.notes(PHASES, keep=["phase"])


def test_phases_follow_their_times_if_there_are_any(read):
    text = table("session,phase,time", "1,b,5", "2,a,2", "1,a,1", "2,b,6")
    assert read.rows(text, keep=["phase"]) == ["1 1 21", "1 2 12", "1 3 11", "1 4 22"]


def test_interleaved_conditions_make_their_own_sessions(read):
    text = "cond,choice,response\nx,q,1\ny,r,2\ny,q,2\nx,r,1\n"
    assert read.rows(text, keep=["cond"]) == ["1 1 11", "1 2 22"]
    assert "not told apart by cond" not in read.notes(text, keep=["cond"])
    assert "cond" in read.notes(text)


def test_a_covariate_must_be_constant_within_a_session(read):
    dataset = read.dataset("session,dose,choice,response\n1,5,q,1\n1,6,r,2\n", keep=["dose"])
    with pytest.raises(DataError, match="changes within a session"):
        dataset.column("dose")


def test_a_models_absent_column_gets_a_suggestion(read):
    with pytest.raises(DataError, match="did you mean phase"):
        read.dataset(PHASES, where="phase=after", keep=["fase"]).column("fase")


@pytest.mark.parametrize(
    "times",
    [
        ("10", "11.5", "41"),
        ('"10,0"', '"11,5"', "41"),
        ("2024-01-30", "2024-01-31 12:00", "2024-03-01"),
        ("2024-01-30T01:00:00+01:00", "2024-01-31T12:00:00Z", "2024-03-01T00:00:00.000Z"),
        ("30/01/2024", "31/01/2024 12:00", "01/03/2024"),
        ("1/30/24", "1/31/24 12:00 PM", "3/1/24"),
        ("30.1.2024", "31.1.2024 12:00:00", "1.3.2024"),
        ("30 Jan 2024", "31-Jan-24 12:00", '"March 1st, 2024"'),
        ("2024_Jan_30_0000", "2024-01-31_12h00.00.000", "2024/03/01"),
    ],
)
def test_times_are_numbers_or_dates(read, times):
    dataset = read.dataset(table("time", *times), timed=True)
    assert_allclose(dataset.time - dataset.time[0], [0, 1.5, 31], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (("01/02/2024", "03/02/2024"), "the day or the month first"),
        (('"1,500"', '"2,500"'), "decimals or thousands"),
        (("3", "2"), "goes back"),
        (("1", "soon"), "neither a number nor a date"),
        (("1", ""), "no time"),
    ],
)
def test_doubtful_times_matter_only_where_they_are_needed(read, times, expected):
    text = table("session,time", *(f"{s},{time}" for s, time in enumerate(times, 1)))
    assert expected in read.refusal(text, timed=True)
    assert read.dataset(text).time is None
    assert expected in read.notes(text)


def test_dates_out_of_order_are_not_taken_as_rows_in_order(read):
    text = table("time", "2024-01-02", "2024-01-01")
    assert "--column session=time" in read.refusal(text)
    dataset = read.dataset(text, column="session=time")
    assert (read.spelt(dataset), dataset.time.tolist()) == (["1 1 12", "1 2 11"], [19723, 19724])


def test_a_sessions_time_is_that_of_its_first_trial(read):
    text = "session,time,choice,response\n1,7,q,1\n1,5,r,1\n2,9,q,1\n2,,r,1\n"
    assert read.dataset(text, timed=True).time.tolist() == [5, 9]


def test_pairing_sessions(read):
    text = table("participant,session", "a,2", "a,3", "a,7", "b,1")
    assert read.rows(text, pair_sessions=True) == ["a 1 11 12", "a 3 ?? 21", "b 1 22 ??"]
    assert "2 sessions had no partner" in read.notes(text, pair_sessions=True)
    assert "without replicates" in read.refusal("11,12\n", pair_sessions=True)


def test_where_and_by(read):
    text = table("participant,Group", "1,x", "2,y", "10,x", "2,x")
    assert read.rows(text, where=["group=X", "participant=10", "participant=1"]) == [
        "1 1 11",
        "10 1 21",
    ]
    assert read.rows(text, where={"participant": 10.0}) == ["10 1 21"]
    groups = read.load(text, by=["group", "participant"]).groups
    assert [list(group.labels.values()) for group in groups] == [
        ["x", "1"],
        ["x", "2"],
        ["x", "10"],
        ["y", "2"],
    ]
    assert read.spelt(groups[1].dataset) == ["2 1 22"]
    assert read.load("11,12\n", by="participant").groups[0].labels == {"participant": "1"}
    assert "its values are x, y" in read.refusal(text, where="group=z")
    assert "did you mean Group" in read.refusal(text, by="gruop")


def test_each_group_has_the_pairs_that_it_holds(read):
    groups = read.load("set,left,right,chosen\n1,A,B,A\n2,X,Y,Y\n", by="set").groups
    assert [[choice.name for choice in group.dataset.choices] for group in groups] == [
        ["AB"],
        ["XY"],
    ]


def test_each_triple(read):
    text = "left,right,chosen\na,b,a\nb,c,b\nc,a,c\nd,a,d\nd,b,b\n"
    loaded = read.load(text, "AB BC CA", each="triple")
    found = {group.labels["triple"]: read.spelt(group.dataset) for group in loaded.groups}
    assert found == {"a, b, c": ["1 1 111"], "a, b, d": ["1 1 111"]}
    assert "Left out 2 triples" in loaded.reading.notes[-2]
    assert "among 3 stimuli" in read.refusal(text, "AB", each="triple", kind=UsageError)
    assert "--choices" in read.refusal("111,112\n", each="triple")


@pytest.mark.parametrize(
    "options",
    [
        {"where": "case"},
        {"column": "sesion=time"},
        {"column": ["session=a", "session=b"]},
        {"codes": "R"},
        {"codes": "R,R"},
        {"choices": "A vs A"},
        {"choices": "A vs B, B vs A"},
        {"choices": "A vs B,"},
        {"each": "person"},
        {"colums": "x"},
    ],
)
def test_a_malformed_option_is_a_wrong_call(options):
    with pytest.raises(UsageError):
        DataOptions.of(**options)


def test_a_design_needs_no_responses(read):
    wanted = (Choice.between("A", "B"),)

    def design(text):
        return load_design(read.save(text), DataOptions(), wanted, ["dose"]).groups[0].dataset

    bare = design("Plan\nparticipant;time;dose\na;0;1,5\na;2,5;2\nb;0;3\n")
    assert bare.responses.shape == (3, 0, 1)
    assert (bare.session.tolist(), bare.time.tolist()) == ([1, 2, 1], [0, 2.5, 0])
    assert design("dose\n1\n2\n").column("dose").numbers.tolist() == [1, 2]
    other = design("dose,replicate1,replicate2\n1,111,222\n")
    assert (other.choices, other.responses.shape) == (wanted, (1, 2, 1))


@pytest.mark.parametrize("last", ["1e3", "NA", ""])
def test_a_column_of_many_fractions(read, last):
    doses = [str((7 * row % 300) / 8) for row in range(300)] + [last]
    dose = read.dataset(
        "dose,replicate1\n" + "".join(f"{d},11\n" for d in doses), keep=["dose"]
    ).column("dose")
    expected = [float(d) if d not in ("NA", "") else float("nan") for d in doses]
    assert_allclose(dose.numbers[dose.codes], expected, rtol=0, atol=0)


@pytest.mark.parametrize("pair", [("PRE", "pre"), ("pre", "pre."), ("2.5", "2.50")])
@pytest.mark.parametrize("use", [{"by": "phase"}, {"keep": ["phase"]}, {"where": "phase={}"}])
def test_a_condition_typed_in_two_ways_is_named(read, pair, use):
    text = "session,phase,replicate1\n1,{},11\n2,{},12\n3,post,22\n".format(*pair)
    options = {"where": use["where"].format(pair[0])} if "where" in use else use
    note = "These values of phase are taken as different: {}, {}.".format(*pair)
    assert note in read.notes(text, **options)
    assert "different" not in read.notes(text)


def test_the_true_state_is_passed_over_however_its_header_is_spelt(read):
    loaded = read.load("True State,replicate1\n11,11\n22,12\n", all_columns=True)
    assert (loaded.groups[0].dataset.columns, loaded.reading.notes) == ({}, [])
