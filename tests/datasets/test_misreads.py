"""Columns, rows and cells that may change a result are used, or else named in a refusal."""

import pytest

import marterdsl
from marterdsl.support.diagnostics import UsageError

CYCLE = "AB BC CA"
TALLIES = """\
participant,left,right,chosen,count
1,A,B,A,18
1,A,B,B,2
1,B,C,B,17
1,B,C,C,3
1,A,C,A,19
1,A,C,C,1
"""


def sessions(header, *values, separator=","):
    rows = zip(values, ["11", "12", "21", "22"], strict=False)
    return "".join(f"{a}{separator}{b}\n" for a, b in [(header, "replicate1"), *rows])


@pytest.mark.parametrize("name", ["count", "Freq", "n"])
def test_tallied_trials_are_counts(read, name):
    dataset = read.dataset(TALLIES.replace("count", name) + "1,B,A,A,5\n1,B,A,,4\n", CYCLE)
    assert dataset.unit == "response"
    assert dataset.choice_counts().tolist() == [[[23, 2], [17, 3], [1, 19]]]


@pytest.mark.parametrize("name", ["weight", "Anzahl", "n_times", "xyz"])
def test_a_tally_with_another_name_is_not_ignored(read, name):
    text = TALLIES.replace("count", name)
    assert f"--column count={name}" in read.refusal(text)
    assert read.dataset(text, column=f"count={name}").n_responses == 60
    assert read.dataset(text, column="count=").n_responses == 6


def test_a_trial_counter_called_count_is_not_a_tally(read):
    text = "count,choice,response\n1,AB,1\n2,BC,1\n3,CA,2\n"
    assert "count may say" in read.refusal(text)
    assert read.remedied(text, CYCLE, which=1) == ["1 1 112"]
    assert "count may say" in read.refusal("count,choice,response\n1,AB,1\n2,AB,2\n3,BC,1\n")
    assert read.rows("count,choice,response\n1,AB,1\n1,AB,1\n") == ["1 1 1", "1 2 1"]


@pytest.mark.parametrize("name", ["weight", "w"])
def test_weighted_patterns(read, name):
    text = f"replicate1,replicate2,{name}\n11,11,40\n11,12,3\n22,22,25\n12,11,2\n12,12,1\n21,22,4\n"
    assert sum(int(row.split()[1]) for row in read.remedied(text)) == 75
    assert len(read.rows(text, keep=[name])) == 6


def test_fractional_weights_can_only_be_declined(read):
    text = sessions("session,weight", "1,0.5", "2,1.5")
    assert "only whole counts" in read.refusal(text)
    assert read.remedied(text) == ["1 1 11", "1 2 12"]
    counts = "replicate1,count,weight\n11,4,0.5\n12,3,2\n"
    assert read.remedied(counts) == ["1 4 11", "1 3 12"]


def log(header, trial, screen):
    rows = [(pair, key) for key in "21" for pair in ("AB", "BC")]
    return header + "\n" + "".join(f"{p},{k}{trial}\n{p},{screen}\n" for p, k in rows)


def test_psychopys_loop_rows_are_not_showings(read):
    text = log("choice,response,inner.thisN", ",0", ",") + "AB,None,0\nBC,1,0\n"
    assert read.rows(text) == ["1 1 22", "1 2 11", "1 3 ?1"]
    assert "Left out 4 rows with no response" in read.notes(text)


@pytest.mark.parametrize(
    "text", [log("choice,response,part", ",ask", "null,wait"), log("choice,response", "", "")]
)
def test_other_screens_that_name_a_choice_stop_the_reading(read, text):
    assert "data.csv:3" in read.refusal(text)
    assert read.remedied(text) == ["1 1 22", "1 2 11"]
    assert len(read.remedied(text, which=1)) == 4


def test_one_screen_of_another_type_is_enough(read):
    text = "choice,response,task\nAB,1,choice\nAB,,break\nAB,2,choice\nAB,,choice\n"
    assert read.remedied(text) == ["1 1 1", "1 2 2", "1 3 ?"]


@pytest.mark.parametrize(
    ("name", "practice", "main"), [("Running", "PracList", "Main"), ("is_practice", "1", "0")]
)
def test_practice_trials_are_not_pooled_unasked(read, name, practice, main):
    text = f"{name},choice,response\n{practice},AB,2\n{main},AB,1\n"
    assert read.remedied(text) == ["1 1 1"]
    assert read.remedied(text, which=1) == ["1 1 2", "1 2 1"]


def test_where_can_drop_rows(read):
    text = sessions("group", "a", "b", "", "c")
    assert read.rows(text, where=["group!=b", "group!="]) == ["1 1 11", "1 2 22"]


def days(read, *names):
    text = "participant,replicate1\np,{}\n"
    return [
        read.save(text.format(p), f"{n}.csv")
        for n, p in zip(names, ("11", "22", "12"), strict=False)
    ]


def test_numbered_files_are_taken_in_natural_order(read):
    files = days(read, "day1", "day10", "day2")
    assert read.rows(files) == read.rows(read.folder / "day*.csv") == ["p 1 11", "p 2 12", "p 3 22"]
    assert read.rows(files, column="session=file") == ["p 1 11", "p 2 12", "p 10 22"]
    assert "nothing matches" in read.refusal(read.folder / "week*.csv")


def test_other_files_keep_the_order_given(read):
    assert read.rows(days(read, "pre", "post")) == ["p 1 11", "p 2 22"]
    dated = days(read, "30-01-2024", "01-02-2024")
    assert read.rows(dated) == ["p 1 11", "p 2 22"]
    assert "alphabetical" in read.refusal(read.folder / "*2024.csv")


def test_file_names_give_sessions_for_several_people(read):
    names = {"ann_day2": "ann,12", "ann_day1": "ann,11", "bob_day2": "bob,22"}
    files = [read.save(f"participant,replicate1\n{row}\n", f"{n}.csv") for n, row in names.items()]
    assert read.rows(files, column="session=file") == ["ann 1 11", "ann 2 12", "bob 2 22"]
    alone = [read.save(f"replicate1\n{p}\n", f"s{n}.csv") for n, p in ((2, 22), (1, 11))]
    assert read.rows(alone, column="session=file") == ["1 1 11", "1 2 22"]


def test_a_pattern_cannot_overwrite_a_file_that_it_matches(read):
    files = days(read, "day1", "day2")
    with pytest.raises(UsageError):
        marterdsl.data(str(read.folder / "day*.csv"), output=files[1])


@pytest.mark.parametrize(
    ("name", "late", "early"),
    [
        ("repetition", 2, 1),
        ("Block", "b10", "b9"),
        ("date", "2024-02-01", "2024-01-30"),
        ("time", 9, 3),
    ],
)
def test_a_column_that_contradicts_the_order_of_the_rows(read, name, late, early):
    text = f"{name},choice,response\n{late},AB,2\n{late},BC,2\n{early},AB,1\n{early},BC,1\n"
    assert [row[-2:] for row in read.remedied(text)] == ["11", "22"]


def test_a_repetition_that_lacks_a_row_does_not_shift_the_rest(read):
    text = "repetition,choice,response\n1,AB,1\n2,AB,2\n2,BC,2\n"
    assert read.remedied(text) == ["1 1 1?", "1 2 22"]


def test_trial_numbers_are_checked_within_each_block(read):
    text = "block,trial,choice,response\n1,{},AB,2\n1,{},AB,1\n2,1,AB,2\n2,2,AB,2\n"
    assert [row[-1] for row in read.rows(text.format(1, 2))] == list("2122")
    assert "data.csv:3" in read.refusal(text.format(2, 1))


def test_repetitions_may_begin_again_in_each_block(read):
    text = sessions("block,repetition", "1,1", "1,2", "2,1", "2,2")
    assert read.rows(text) == ["1 1 11", "1 2 12", "1 3 21", "1 4 22"]


@pytest.mark.parametrize(
    "dates",
    [
        ("01022024", "30012024", "31012024"),
        ("1022024", "30012024", "31012024"),
        ("02012024", "01302024", "01312024"),
        ("010220241200", "300120241200", "310120241200"),
        ("20240201120000", "20240130120000", "20240131120000"),
    ],
)
def test_dates_without_separators(read, dates):
    dataset = read.dataset(sessions("session", *dates))
    assert read.spelt(dataset) == ["1 1 12", "1 2 21", "1 3 11"]
    assert (dataset.time - dataset.time[0]).tolist() == [0, 1, 2]


@pytest.mark.parametrize("dates", [("300124", "010224"), ("300124", "10224"), ("240131", "240201")])
def test_six_digit_dates_are_not_taken_for_numbers(read, dates):
    assert "a number or a date" in read.refusal(sessions("session", *dates))
    assert read.remedied(sessions("session", *dates)) == ["1 1 11", "1 2 12"]
    assert "day or the month" in read.refusal(sessions("session", "01022024", "02012024"))


@pytest.mark.parametrize("separator", ["\t", ",", " "])
@pytest.mark.parametrize("role", ["session", "time", "dose", "count"])
def test_a_point_that_may_mark_thousands(read, separator, role):
    text = sessions(role, "998", "999", "1.000", "1.001", separator=separator)
    assert "data.csv:4" in read.refusal(text, keep=["dose"] * (role == "dose"), timed=True)


def test_thousands_where_the_file_shows_what_they_are(read):
    assert read.rows(sessions("session", "999", "1.000", separator=";")) == [
        "1 999 11",
        "1 1000 12",
    ]
    assert read.rows(sessions("count", '"1,000"', '"2,000"')) == ["1 1000 11", "1 2000 12"]
    assert read.rows(sessions("count", "1.000", "2.000", separator=";")) == [
        "1 1000 11",
        "1 2000 12",
    ]
    assert read.dataset(sessions("time", "1.125", "2", "3.375")).time.tolist() == [1.125, 2, 3.375]
    assert "thousands" in read.refusal("dose\ttime\treplicate1\n0,5\t19.735\t11\n", timed=True)
    many = "time\treplicate1\n" + "".join(
        f"{n:,}\t11\n".replace(",", ".") for n in range(900, 1200)
    )
    assert "thousands" in read.refusal(many, timed=True)


@pytest.mark.parametrize("before", [1, 5000])
@pytest.mark.parametrize("extra", [",,1,3,121", ",x", ', ,"",,x'])
def test_extra_cells_stop_at_their_line(read, before, extra):
    text = "unused,replicate1\n" + "a,11\n" * before + f"a,12{extra}\nb\n"
    assert f"data.csv:{before + 2}" in read.refusal(text)
    assert len(read.rows(text.replace(extra, ",,,, ,"))) == before + 2


@pytest.mark.parametrize("mark", [b"\xef\xbb\xbf", b""])
def test_a_stray_byte_in_utf8_stops_at_its_line(read, mark):
    content = mark + "participant,replicate1\nJosé,11\n".encode() + b"Jos\xe9,12\n"
    assert "data.csv:3" in read.refusal(content)


def test_an_assumed_encoding_is_named_and_can_be_set(read):
    text = "participant,replicate1\nЮлия,11\n"
    assert "Windows-1252" in read.notes(text.encode("cp1251"))
    assert read.notes(text) == read.notes(text.encode("utf-16")) == ""
    for encoding in ("cp1251", "shift_jis", "utf-16-le"):
        assert read.rows(text.encode(encoding), encoding=encoding) == ["Юлия 1 11"]
    assert "cp1251" in read.notes(text.encode("cp1251"), encoding="windows-1251")
    assert "data.csv:2" in read.refusal(text.encode("cp1251"), encoding="utf-8")
    assert "klingon" in read.refusal(text, encoding="klingon", kind=UsageError)
    assert read.rows("participant,replicate1\n„Groß“ é,11\n".encode("cp1252")) == ["„Groß“ é 1 11"]


@pytest.mark.parametrize("error", ["#REF!", "#BEZUG!", "#DIV/0!", "#NAME?"])
def test_a_spreadsheets_error_in_a_text_file(read, error):
    assert "data.csv:3" in read.refusal(f"participant,replicate1\n1,11\n{error},\n")
    assert read.remedied(f"session,replicate1\n1,11\n2,{error}\n") == ["1 1 11", "1 2 ??"]


def test_the_header_may_follow_199_lines(read):
    text = "a title\n" * 199 + "replicate1,replicate2\n111,112\n"
    assert read.rows(text) == ["1 1 111 112"]
    assert "no layout" in read.refusal("a title\n" + text)


def test_a_time_that_goes_back_is_quoted_as_it_is_used(read):
    text = "session,choice,response,time\n1,AB,1,500\n1,BC,1,300\n2,AB,2,900\n2,BC,1,200\n"
    message = read.refusal(text, timed=True)
    assert "back to 200 here, from 300 in the session before (line 3)" in message
    assert "data.csv:5" in message


@pytest.mark.parametrize("code", ['""""', "-99", '"a, b"', "$x", "it's", "no answer"])
def test_the_offered_missing_code_survives_the_shell(read, code):
    text = f"choice,response\nAB,1\nBC,{code}\nCA,2\n"
    assert read.remedied(text, CYCLE) == ["1 1 1?2"]


HASHED = "participant,session,dose,site,left,right,chosen\nann,1,0.5,x,A,B,A\nann,2,2,y,A,B,B\n"


@pytest.mark.parametrize(
    ("old", "new"), [("0.5", "0.6"), ("B", "C"), ("ann", "bob"), (",y,", ",x,"), (",y,", ",z,")]
)
def test_the_hash_covers_covariates_and_names(read, old, new):
    for options in ({"keep": ["dose"], "by": "site"}, {"all_columns": True}):
        one, other = (read.load(t, **options).reading for t in (HASHED, HASHED.replace(old, new)))
        assert one.hash != other.hash


def test_the_hash_ignores_what_a_result_does_not_depend_on(read):
    def digest(text, **options):
        return read.load(text, **options).reading.hash

    assert digest(HASHED) == digest(HASHED.replace("0.5", "0.6"))
    assert digest(HASHED, keep=["dose"]) == digest(HASHED.replace("0.5", ".50"), keep=["dose"])
    assert digest(HASHED) != digest(HASHED, pair_sessions=True)


SPARSE = "left,right,chosen,{}\nA,B,A,10\nB,C,B,8\nB,C,C,2\nC,A,A,10\n"
FEW_PATTERNS = "replicate1,replicate2,{}\n112,112,30\n221,221,12\n111,112,3\n"


@pytest.mark.parametrize("name", ["nb", "total", "Sessions", "частота", "次数"])
@pytest.mark.parametrize("text", [SPARSE, FEW_PATTERNS])
def test_a_tally_that_omits_outcomes_that_never_occurred(read, text, name):
    assert f"count={name}" in read.refusal(text.format(name))


def test_a_tally_is_known_by_its_rows_or_by_its_name(read):
    assert "count=xyz" in read.refusal(SPARSE.format("xyz"))
    assert "count=times" in read.refusal("left,right,chosen,times\nA,B,A,5\nA,B,B,5\n")
    for name in ("Gewichtung", "final_weight", "ipw"):
        assert f"count={name}" in read.refusal(sessions(f"session,{name}", "1,7", "2,3"))


@pytest.mark.parametrize("name", ["age", "weight_kg", "rt", "RT (ms)", "n_back", "confidence"])
def test_a_measurement_is_not_taken_for_a_tally(read, name):
    assert read.rows(SPARSE.format(name), CYCLE) == ["1 1 112", "1 2 ?2?"]
    text = f"replicate1,{name}\n11,40\n12,3\n21,25\n22,2\n"
    assert read.rows(text) == ["1 1 11", "1 2 12", "1 3 21", "1 4 22"]


def test_a_remark_about_practice_is_not_a_practice_trial(read):
    assert len(read.rows(sessions("notes", "practice went well", "tired"))) == 2
    for label in ("Practice block 1", "Übung", "practice_choice"):
        assert read.remedied(sessions("part", label, "main")) == ["1 1 12"]


@pytest.mark.parametrize(
    "name", ["Wiederholung", "Sitzung", "séance", "test_day", "session_num", "block_id", "день"]
)
def test_other_names_for_the_order_of_the_rows(read, name):
    assert read.remedied(sessions(name, 2, 1)) == ["1 1 12", "1 2 11"]
    assert read.rows(sessions(name, 1, 2)) == ["1 1 11", "1 2 12"]


@pytest.mark.parametrize(
    "names",
    [
        ("d2_tue", "d10_wed"),
        ("run_9_final", "run_11"),
        ("x_123124", "x_010225"),
        ("x_30Jan2024", "x_01Feb2024"),
        ("k_30-01-24", "k_01-02-24"),
        ("p_pre", "p_post"),
        ("Monday", "Friday"),
    ],
)
def test_files_that_a_shell_puts_out_of_order(read, names):
    files = days(read, *names)
    assert read.rows(files) == ["p 1 11", "p 2 22"]
    assert "alphabetical" in read.refusal(sorted(files))


def test_numbers_beside_a_date_or_a_code_still_order_files(read):
    for names in (("100201_day10", "100201_day2"), ("20240201_090000", "20240130_101500")):
        assert read.rows(days(read, *names)) == ["p 1 22", "p 2 11"]
    assert read.rows(days(read, "1_decision_11", "1_decision_10")) == ["p 1 22", "p 2 11"]
    dated = days(read, "x_30012024", "x_01022024")
    assert "session=file:x_30012024,x_01022024" in read.refusal(dated, column="session=file")


def test_files_named_for_days_are_not_taken_for_people(read):
    def saved(*names):
        return [
            read.save(f"replicate1\n{p}\n", f"{n}.csv")
            for n, p in zip(names, (11, 22), strict=True)
        ]

    assert read.remedied(saved("S2_day1", "S2_day10")) == ["1 1 11", "1 10 22"]
    assert read.remedied(saved("run1", "run2"), which=1) == ["run1 1 11", "run2 1 22"]
    assert read.rows(saved("S1_day1", "S2_day1")) == ["S1_day1 1 11", "S2_day1 1 22"]


def test_dates_as_stata_prints_them(read):
    assert read.rows(sessions("session", "01feb2024", "30JAN2024")) == ["1 1 12", "1 2 11"]


@pytest.mark.parametrize(
    "text", ["participant,replicate1\n1,112,221\n2,111,111\n", "replicate1\n112,221\n111,111\n"]
)
def test_an_unnamed_last_replicate_is_not_taken_for_row_names(read, text):
    assert "more cells than the header" in read.refusal(text)


def test_trial_numbers_settle_the_order_of_files(read):
    for name, row in (("post", "2,AB,2"), ("pre", "1,AB,1")):
        read.save(f"participant,trial,choice,response\np,{row}\n", f"{name}.csv")
    assert read.rows(read.folder / "p*.csv") == ["p 1 1", "p 2 2"]
