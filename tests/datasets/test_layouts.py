"""What each layout means."""

import pytest

from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import UsageError

CYCLE = "AB BC CA"
SIDES = """\
participant,session,replicate,left,right,chosen
1,1,1,A,B,A
1,1,1,C,B,C
1,1,1,A,C,C
1,1,2,B,A,A
1,1,2,B,C,B
1,1,2,C,A,
"""
TRIALS = "1 1 121 11?"


def test_stimuli_count_the_same_on_either_side(read):
    assert read.rows(SIDES, CYCLE) == [TRIALS]
    assert read.rows(SIDES.replace("left,right", "first,second"), CYCLE) == [TRIALS]


def test_with_no_spec_stimuli_are_sorted_by_name(read):
    dataset = read.dataset(SIDES)
    assert [choice.name for choice in dataset.choices] == ["AB", "AC", "BC"]
    assert read.spelt(dataset) == ["1 1 122 1?1"]


@pytest.mark.parametrize("names", ["AB,CB,CA", "A vs B,C vs B,C vs A", "A_B,C_B,C_A", "ab,cb,ca"])
def test_named_choices_may_be_turned_round(read, names):
    text = "choice,response\n" + "".join(f"{name},1\n" for name in names.split(","))
    assert read.rows(text, CYCLE) == ["1 1 121"]
    assert read.rows(text) == ["1 1 122"]


def test_choices_with_only_a_name_or_a_number(read):
    text = "choice,response\nq10,1\nq2,2\nfiller,9\n"
    assert read.rows(text, (Choice("q2"), Choice("q10"))) == ["1 1 21"]
    assert read.rows(text, "AB CD", choices="q10, q2") == ["1 1 12"]
    assert read.rows("choice,response\n2,1\n1,2\n3,2\n", CYCLE) == ["1 1 212"]
    assert read.dataset("choice,response\nQa,1\nQb,1\n").choices == (Choice("Qa"), Choice("Qb"))


@pytest.mark.parametrize(
    "names",
    [
        ("Gamble A", "Gamble B"),
        ("りんご", "みかん"),
        ("all", "not"),
        ("賭け\uff11", "賭け\uff12"),
        ("None", "NA"),
    ],
)
def test_any_name_serves_a_stimulus(read, names):
    a, b = names
    text = f"left,right,chosen\n{a},{b},{a}\n{b},{a},{b}\n"
    assert read.rows(text, "XY", choices=f"{a} vs {b}") == ["1 1 1", "1 2 2"]


def test_quotes_protect_a_name_in_choices(read):
    text = 'left,right,chosen\n"5, or 0",x vs y,x vs y\n'
    assert read.rows(text, "AB", choices='"5, or 0" vs "x vs y"') == ["1 1 2"]


def test_fillers_and_screens_without_a_choice_are_counted(read):
    text = SIDES + "1,1,1,X,Y,nonsense\n1,1,1,Y,X,X\n1,,,,,space\n"
    assert read.rows(text, CYCLE) == [TRIALS]
    notes = read.notes(text, CYCLE)
    assert "2 rows of 1 other choice" in notes
    assert "1 row with no choice" in notes


def test_other_names_lead_to_the_option(read):
    assert '--choices "A vs B, B vs C, C vs A"' in read.refusal(SIDES, "XY YZ ZX")
    assert "names 1 choice" in read.refusal(SIDES, CYCLE, choices="A vs B", kind=UsageError)
    assert "no A vs D" in read.refusal(SIDES, "AB", choices="A vs D")


def test_choices_that_break_the_specs_cycle_are_pointed_out(read):
    assert "Check the order" in read.notes(SIDES, "XY YZ ZX", choices="A vs B, B vs C, A vs C")
    assert "Check the order" not in read.notes(SIDES, "XY YZ ZX", choices="B vs A, A vs C, C vs B")


def test_names_that_differ_only_in_case_are_not_guessed_at(read):
    text = SIDES.replace("B,A,A", "B,a,a")
    assert "A and a" in read.refusal(text, CYCLE)
    assert read.rows(text, choices="A vs B, a vs B") == ["1 1 1? ?1"]
    assert read.rows("left,right,chosen\nA,a,a\n") == ["1 1 2"]


@pytest.mark.parametrize(
    ("first", "second", "codes"),
    [
        ("1", "2", None),
        ("left", "Right", None),
        ("f", "j", "f,j"),
        ("0", "1", "0,1"),
        ("1", "0", (1, 0)),
    ],
)
def test_a_response_may_give_the_side(read, first, second, codes):
    text = f"left,right,response\nA,B,{first}\nB,A,{first}\nB,A,{second}\nA,B,None\n"
    assert read.rows(text, "AB", codes=codes) == ["1 1 1", "1 2 2", "1 3 1", "1 4 ?"]


def test_codes_that_are_stimulus_names_do_not_mean_sides(read):
    assert read.rows("left,right,response\nR,S,R\nS,R,R\n", codes="R,S") == ["1 1 1", "1 2 1"]


def test_ambiguous_codings_name_the_option(read):
    assert "--codes 0,1 or --codes 1,0" in read.refusal("choice,response\nAB,0\nAB,1\n")
    assert "--codes 0,1 or --codes 1,0" in read.refusal("replicate1,replicate2\n101,110\n")
    assert "--missing 0" in read.refusal("choice,response\nAB,0\nAB,1\nAB,2\n")
    numbered = "left,right,response\n1,2,1\n2,1,1\n"
    assert "--column chosen=response" in read.refusal(numbered)
    assert read.rows(numbered, column="chosen=response") == ["1 1 1", "1 2 1"]
    assert read.rows(numbered, codes="1,2") == ["1 1 1", "1 2 2"]


def test_indifference_must_be_declared_and_is_counted(read):
    text = SIDES.replace("C,B,C", "C,B,tie")
    assert "data.csv:3" in read.refusal(text)
    assert "tie 1" in read.notes(text, missing="tie")


def test_coded_patterns(read):
    assert read.rows("replicate1,replicate2\nRS,s?\n", codes="R,S") == ["1 1 12 2?"]
    assert read.rows("replicate1,replicate2\n11,101\n0,1\n", codes="0,1") == [
        "1 1 122 212",
        "1 2 111 112",
    ]
    assert read.rows("replicate1\n2 2 1\n1 2 1\n") == ["1 1 221", "1 2 121"]
    assert "rounded" in read.refusal("replicate1\n1.11222E+27\n")


def test_patterns_take_their_choices_by_position(read):
    assert [choice.name for choice in read.dataset("121,122\n").choices] == ["1", "2", "3"]
    assert "3 responses each, but the spec has 2" in read.refusal("121,122\n", "AB BC")
    assert read.rows("121,122\n", "BC CA", choices="A vs B, A vs C, B vs C") == ["1 1 11 21"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("111,112\n221,222\n121,211\n", "1 1 111 112"),
        ("111, 112,\r\n221, 222,\r\n121, 211,\r\n", "1 1 111 112"),
        ("Simulated data\n\n111\t112\n221\t222\n121\t211\n", "1 1 111 112"),
        ("NA,112\n221,222\n121,211\n", "1 1 ??? 112"),
        (",112,111\n221,222,111\n121,211,111\n", "1 1 ??? 112 111"),
    ],
)
def test_bare_patterns_need_no_header(read, text, first):
    rows = read.rows(text)
    assert (rows[0], len(rows)) == (first, 3)


def test_columns_that_are_not_all_patterns_need_roles(read):
    assert "true, seen" in read.refusal("true,seen\n111,112\n221,222\n")
    text = "".join(f"{session},221,222\n" for session in range(105, 125))
    assert "by number" in read.refusal(text)
    assert read.rows(text, column=["session=1", "replicate1=3"])[0] == "1 105 222"


COUNTS = ["1 5 11 11", "1 1200 11 22", "1 3 22 22"]


@pytest.mark.parametrize(
    "text",
    [
        "replicate1,replicate2,count\n22,22,3\n11,11,5\n11,22,1200\n22,11,0\n",
        '"","replicate1","replicate2","Freq"\n"1","11","11",5\n"2","11","22",1200\n"3","22","22",3\n',
        'replicate1,replicate2,count\n11,11,5\n11,22,"1,200"\n22,22,3\n',
        "replicate1;replicate2;count\n11;11;5\n11;22;1.200\n22;22;3\n",
        ",11,22\n11,5,1200\n22,0,3\n",
        ",22,11\n22,3,0\n11,1200,5\n",
        ",11,22,\n11,5,1200,1205\n22,0,3,3\n",
        "X11 X22\n11 5 1200\n22 0 3\n",
        "Count,Column Labels\nRow Labels,11,22,Grand Total\n"
        "11,5,1200,1205\n22,,3,3\nGrand Total,5,1203,1208\n",
        "Session t\t11\t22\n11\t5\t1 200\n22\t0\t3\nTotal n = 1,208.\n",
    ],
)
def test_pattern_counts_and_crosstabs(read, text):
    assert read.rows(text) == COUNTS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",11,22\n11,0.25,0.25\n22,0.25,0.25\n", "not a count"),
        (",11,22\n11,5,-1\n22,0,3\n", "not a count"),
        (",11,,22\n11,5,4,1\n22,1,2,3\n", "no pattern above it"),
        (",11,22\n11,5\n22,1,3\n", "fewer cells"),
        (",11,22\n11,5,\n22,0,3\n", "count is missing"),
        (",11,22\n11,5,1\n11,0,3\n", "repeats line 2"),
        (",RR,SS\nRR,5,1\nSS,0,3\n", "--codes R,S"),
        (",11,22\n11,0,0\n22,0,0\n", "every count is zero"),
        ("replicate1,count\n11,1e20\n", "limit"),
        ("replicate1,replicate2,times\n1,1,9\n1,2,4\n2,1,3\n2,2,8\n", "--column count=times"),
    ],
)
def test_wrong_counts(read, text, expected):
    assert expected in read.refusal(text)


PAIRS = "participant,first,second,chose_first,chose_second\n1,A,B,7,3\n1,C,B,0,10\n2,B,A,4,6\n"


def test_choice_counts(read):
    dataset = read.dataset(PAIRS)
    assert dataset.unit == "response"
    assert dataset.choice_counts().tolist() == [[[7, 3], [10, 0]], [[6, 4], [0, 0]]]


def test_counts_are_added_only_on_request(read):
    assert "repeats line 2" in read.refusal(PAIRS + "1,B,A,3,7\n")
    blocks = "block,first,second,chose_first,chose_second\n1,A,B,7,3\n2,A,B,1,1\n"
    assert "--by block" in read.refusal(blocks)
    assert read.dataset(blocks, column="session=block").choice_counts().tolist() == [[[8, 4]]]


def test_an_eprime_export(read):
    text = (
        "C:\\study\\merged.emrg2\r\n"
        "ExperimentName\tSubject\tSession\tBlock\tRunning\tStimL\tStimR\tChoice.RESP\tChoice.RT\r\n"
        "risk\t7\t1\t1\tPractice\tA\tB\tf\t900\r\n"
        "risk\t7\t1\t1\tMain\tB\tA\tf\t512\r\n"
        "risk\t7\t1\t2\tMain\tA\tB\t\t0\r\n"
        "risk\t7\t1\t3\tMain\tA\tB\tf\t640\r\n"
    ).encode("utf-16")
    options = {
        "column": ["left=StimL", "right=StimR", "response=Choice.RESP"],
        "codes": "f,j",
        "where": "running=Main",
    }
    assert "--column session=Block" in read.refusal(text, **options)
    options["column"].append("session=Block")
    assert read.rows(text, **options) == ["7 1 2", "7 2 ?", "7 3 1"]


def test_a_psychopy_export(read):
    text = (
        "left,right,trials.thisN,key_resp.keys,key_resp.rt,participant,session,date,\n"
        ",,,,,007,001,2024-01-05_14h30.12.345,\n"
        "A,B,0,left,0.51,007,001,2024-01-05_14h30.12.345,\n"
        "B,A,1,left,0.62,007,001,2024-01-05_14h30.12.345,\n"
        "A,B,2,None,,007,001,2024-01-05_14h30.12.345,\n"
    ).encode("utf-8-sig")
    assert "--column session=" in read.refusal(text, column="response=key_resp.keys")
    rows = read.rows(text, column=["response=key_resp.keys", "session="])
    assert rows == ["007 1 1", "007 2 2", "007 3 ?"]


def test_a_jspsych_export(read):
    text = (
        '"rt","stimulus","response","trial_index","subject_id","left","right"\n'
        '"9","<p>Welcome,\nall</p>"," ","0","x9k","",""\n'
        '"7","<b>?</b>","1","2","x9k","B","A"\n'
        '"null","<b>?</b>","null","3","x9k","A","B"\n'
        '"5","<b>?</b>","1","1","x9k","A","B"\n'
    )
    assert read.rows(text, codes="0,1") == ["x9k 1 2", "x9k 2 1", "x9k 3 ?"]


def test_a_code_for_no_response_applies_only_to_responses(read):
    text = "participant,session,replicate,time,choice,response\n0,0,0,0,0,0\n0,1,0,1,0,2\n"
    assert read.rows(text, missing=0, timed=True) == ["0 0 ?", "0 1 2"]


def test_a_response_beside_both_a_name_and_sides_is_ambiguous(read):
    text = "choice,left,right,response\nAB,A,B,1\nAB,B,A,1\n"
    assert "--column choice=" in read.refusal(text)
    assert read.rows(text, column="choice=") == ["1 1 1", "1 2 2"]
    assert read.rows(text, column="left=") == ["1 1 1", "1 2 1"]


def test_a_named_choice_may_be_answered_by_name(read):
    assert read.rows("choice,chosen\nAB,B\nCB,B\nAC,C\n", CYCLE) == ["1 1 211"]
