"""The wide layout, and choices that several columns or their answers define."""

import random

import pytest

import marterdsl
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import UsageError

CYCLE = "AB BC CA"
ANSWERS = "1,1,1,2,1,1,2\n2,2,2,1,2,1,1\n3,1,2,2,1,2,2\n"
PEOPLE = ["1 1 112 112", "2 1 221 211", "3 1 122 122"]


def wide(form, names=("AB", "BC", "CA")):
    return f"id,{','.join(form.format(c, r) for r in (1, 2) for c in names)}\n{ANSWERS}"


@pytest.mark.parametrize(
    "form", ["{}_{}", "{}{}", "{}.{}", "{} rep {}", "{}_r{}", "{1}_{0}", "Rep{1}.{0}"]
)
def test_names_that_spell_a_pair_and_a_showing(read, form):
    assert read.rows(wide(form), CYCLE) == PEOPLE


@pytest.mark.parametrize("form", ["q{}_{}", "Q{}_rep{}", "rep{1}_{0}"])
def test_other_names_need_the_showings_to_be_plain(read, form):
    assert read.rows(wide(form, "123")) == PEOPLE


def test_the_items_of_a_matrix_question_are_not_taken_for_showings(read):
    text = "id,Q1_1,Q1_2,Q2_1,Q2_2\n1,1,2,2,2\n"
    assert read.offered(text) == ["1 1 12 22"]
    assert read.rows(text, column="response=Q{replicate}_{choice}") == ["1 1 12 22"]


@pytest.mark.parametrize(
    "forms", [("{}", "{}.1"), ("{}", "{}2"), ("{}_a", "{}_b"), ("{}_wave1", "{}_wave2")]
)
def test_a_showing_is_never_left_out_for_its_name(read, forms):
    names = [form.format(pair) for form in forms for pair in CYCLE.split()]
    assert read.offered(f"id,{','.join(names)}\n{ANSWERS}") == PEOPLE


def test_wide_rows_with_a_count_are_pattern_counts(read):
    text = "AB,BC,CA,n\n1,1,2,30\n2,2,2,0\n2,2,1,5\n"
    assert read.remedied(text, CYCLE) == ["1 30 112", "1 5 221"]


def test_columns_may_be_listed_by_replicate(read):
    text = "id,Q1,Q2,Q3,Q7,Q8,Q9\n" + ANSWERS
    assert read.rows(text, CYCLE, column=["replicate1=Q1+Q2+Q3", "replicate2=Q7..Q9"]) == PEOPLE
    assert "no column called Q4" in read.refusal(text, column="replicate1=Q1+Q4")
    pairs = "1 = A vs B, 2 = B vs C, 3 = C vs A, 7 = A vs B, 8 = B vs C, 9 = A vs C"
    rows = read.rows(text, CYCLE, column="response=Q{choice}", choices=pairs)
    assert rows == ["1 1 112 111", "2 1 221 212", "3 1 122 121"]


def test_other_columns_are_not_taken_for_questions(read):
    text = "RT,AB_1,BC_1,CA_1,AD_1,rt_1,AB_RT_1,age\n900,1,2,1,2,431,431,2\n800,1,1,1,1,512,512,1\n"
    dataset = read.dataset(text, keep=["age"])
    assert [choice.name for choice in dataset.choices] == ["AB", "AC", "AD", "BC"]
    assert read.spelt(dataset) == ["1 1 1222", "2 1 1211"]
    assert dataset.column("age").codes.tolist() == [1, 0]


def test_sessions_may_be_in_rows_or_in_names(read):
    rows = "participant,session,replicate,AB,BC,CA\np,2,1,B,C,A\np,1,1,A,B,C\np,1,2,A,,A\n"
    assert read.rows(rows, CYCLE) == ["p 1 111 1?2", "p 2 222 ???"]
    named = wide("{}_s{}")
    assert read.rows(named, CYCLE)[2:4] == ["2 1 221", "2 2 211"]
    assert read.rows(named, CYCLE, where=["session=2", "id=2"]) == ["2 2 211"]
    worded = "q_post,q_pre\n2,1\n"
    assert read.rows(worded, column="response={choice}_{session:pre,post}") == ["1 1 1", "1 2 2"]


def test_a_row_is_a_person_unless_a_column_says_otherwise(read):
    text = "AB,BC,CA\n1,1,2\n\n2,2,1\n"
    assert read.rows(text, CYCLE) == ["1 1 112", "2 1 221"]
    assert read.rows(text, CYCLE, column="participant=") == ["1 1 112", "1 2 221"]
    twice = "Who,AB,BC,CA\nann,1,1,2\nann,2,2,1\n"
    assert read.remedied(twice, CYCLE) == ["ann 1 112", "ann 2 221"]


def test_titles_remarks_and_totals_in_a_wide_file(read):
    header, *rows = wide("{}_{}").splitlines()
    lines = ["Study 2", "", header, rows[0], "# a remark", header, *rows[1:], "Total,4,5,5,4,4,5"]
    result = marterdsl.data(read.save("\n".join(lines)))
    assert (result.data.layout, result.rows, result.dropped_rows) == ("wide", 6, 3)
    assert read.rows("\n".join(lines), CYCLE) == PEOPLE


def test_rows_around_the_header_are_not_taken_for_it(read):
    assert read.rows("who,first,first,first,again,again,again\n" + wide("{}_{}"), CYCLE) == PEOPLE
    assert read.rows("A VS B,B VS C\n1,2\n") == ["1 1 12"]
    assert "data.csv:2" in read.refusal("AB,BC,CA\n(code),,\n1,1,2\n2,2,1\n")
    assert "AB_1" in read.refusal(wide("{}"))


def test_a_wrong_answer_names_its_column(read):
    message = read.refusal(wide("{}_{}").replace("2,2,2,1,2,1,1", "2,2,2,1,2,7,1"))
    assert '"7" in BC_2' in message
    assert "data.csv:3" in message


def test_wide_files_are_joined_by_name(read):
    files = [read.save("AB,BC,CA\n1,1,2\n", "a.csv"), read.save("CA,BA,BC\n1,1,2\n", "b.csv")]
    assert read.rows(files, CYCLE) == ["1 1 112 ???", "2 1 ?21 2??"]


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_file_equals_its_long_form(read, seed):
    rng = random.Random(seed)
    cells = [(s, r, c) for s in (1, 2, 4) for r in (1, 2) for c in ("AB", "CB", "CA", "AD", "DB")]
    rng.shuffle(cells)
    people = {name: [rng.choice("1122 ").strip() for _ in cells] for name in ("04", "Ann Lee", "7")}
    header = ",".join(f"{c}_s{s}_r{r}" for s, r, c in cells)
    text = f"subject,{header}\n" + "".join(f"{n},{','.join(a)}\n" for n, a in people.items())
    long = "participant,session,replicate,choice,response\n" + "".join(
        f"{name},{s},{r},{c},{answer}\n"
        for name, answers in people.items()
        for (s, r, c), answer in zip(cells, answers, strict=True)
    )
    assert read.rows(text) == read.rows(long)
    assert read.load(text).reading.hash == read.load(long).reading.hash


@pytest.mark.parametrize("template", ["{choise}_1", "{choice}_{choice}", "{choice:AB}_*"])
def test_a_malformed_template_is_a_wrong_call(read, template):
    read.refusal(wide("{}_{}"), column=f"response={template}", kind=UsageError)


ATTRIBUTES = """\
participant,p_safe,x_safe,p_risky,x_risky,response
1,0.8,10,0.2,40,1
1,0.6,10,0.2,40,2
1,0.80,10.0,.2,40,2
1,0.6,10,0.2,40,2
"""


def test_several_columns_define_a_choice(read):
    dataset = read.dataset(ATTRIBUTES, column="choice=p_safe..x_risky")
    assert [choice.name for choice in dataset.choices] == ["0.6/10/0.2/40", "0.8/10/0.2/40"]
    assert read.spelt(dataset) == read.offered(ATTRIBUTES) == ["1 1 21", "1 2 22"]


def test_several_columns_define_a_stimulus_on_either_side(read):
    text = "pL,xL,pR,xR,key\n0.8,10,,5,left\n,5,0.8,10,left\n,,,,space\n"
    dataset = read.dataset(text, column=["left=pL+xL", "right=pR+xR", "response=key"])
    assert dataset.choices == (Choice.between("/5", "0.8/10"),)
    assert read.spelt(dataset) == ["1 1 2", "1 2 1"]


def test_several_columns_define_a_participant(read):
    text = "site,no,replicate1\na,1,11\nb,1,22\n"
    assert read.rows(text, column="participant=site+no") == ["a/1 1 11", "b/1 1 22"]
    assert "one column" in read.refusal(text, column="session=site+no", kind=UsageError)
    assert read.rows("a+b,replicate1\nx,11\n", column="participant=a+b") == ["x 1 11"]


NUMBERED = "choice,chosen\n1,S1\n2,S3\n1,S2\n2,S2\n"


def test_answers_show_the_stimuli_of_numbered_pairs(read):
    dataset = read.dataset(NUMBERED)
    assert dataset.choices == (Choice.between("S1", "S2"), Choice.between("S2", "S3"))
    assert read.spelt(dataset) == ["1 1 12", "1 2 21"]
    assert read.rows(NUMBERED, "AB BC", choices="S3 vs S2, S2 vs S1") == ["1 1 12", "1 2 21"]
    assert read.remedied(NUMBERED, "AB BC") == ["1 1 12", "1 2 21"]


def test_a_pair_whose_answers_do_not_show_it_must_be_given(read):
    text = NUMBERED.replace("2,S2", "2,S3")
    assert "2 = S3 vs OTHER2" in read.refusal(text)
    assert read.rows(text, choices="1 = S1 vs S2, 2 = S2 vs S3") == ["1 1 12", "1 2 22"]
    assert read.rows(text, choices="S1 vs S2, S2 vs S3") == ["1 1 12", "1 2 22"]


def test_keys_are_not_taken_for_stimuli(read):
    assert "--codes f,j" in read.refusal("choice,chosen\n1,f\n2,f\n1,j\n2,j\n")
    assert "--missing 0" in read.refusal("choice,response\n1,1\n1,2\n2,1\n2,0\n")
