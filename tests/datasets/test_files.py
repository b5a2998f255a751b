"""A file as people save it gives the same result as a clean one, or says what is wrong."""

import io
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from marterdsl.datasets import limits
from marterdsl.support.diagnostics import UsageError
from marterdsl.support.encodings import decode_text

CLEAN = """\
participant,session,dose,replicate1,replicate2
04,1,0.5,111,112
04,2,1.5,221,2?1
04,10,2,222,
José,1,0.5,121,211
"""
ROWS = ["04 1 111 112", "04 2 221 2?1", "04 10 222 ???", "José 1 121 211"]
HEADER, *LINES = CLEAN.splitlines()


def joined(*lines):
    return "\n".join(lines) + "\n"


def quoted(line):
    return ",".join(f'"{cell}"' for cell in line.split(","))


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("222,", "222,NA").replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "header spelling": joined("Subject,SESSION,Dose,Replicate 1,rep_2", *LINES),
    "titles": 'Study 2, 24" screen\nexported; today\n\n,,,,\n' + CLEAN,
    "empty rows": joined(HEADER, "", LINES[0], ",,,,", *LINES[1:], "", ""),
    "repeated header": joined(HEADER, *LINES[:2], HEADER, *LINES[2:]),
    "remark and total": joined(HEADER, "# day one", *LINES, "Total,14,4.5,675,323"),
    "padding": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "quotes": joined(*map(quoted, [HEADER, *LINES])),
    "quotes after spaces": joined(*(quoted(x).replace(",", ", ") for x in [HEADER, *LINES])),
    "R write.csv": joined('"",' + HEADER, *(f'"{i}",{x}' for i, x in enumerate(LINES, 1))),
    "R write.table": joined(HEADER, *(f'"{i}",{x}' for i, x in enumerate(LINES, 1))),
    "spreadsheet numbers": CLEAN.replace("111,", "111.0,")
    .replace("221,", "2.21E+02,")
    .replace(",10,", ",10.0,"),
    "wide numerals": CLEAN.replace("1.5,221", "\uff11\uff0e\uff15,\uff12\uff12\uff11"),
    "NA": CLEAN.replace("222,", "222,NA"),
    "blank in a pattern": CLEAN.replace("2?1", "2 1"),
    "shuffled": joined(HEADER, *LINES[::-1]),
    "column order": joined(*(",".join(x.split(",")[::-1]) for x in [HEADER, *LINES])),
    "lines within a cell": joined(HEADER + ",html", *(x + ',"<p>a,\nb ""c""</p>"' for x in LINES)),
    "inch marks": joined(HEADER + ",screen", *(x + ',24" wide' for x in LINES[:3]), LINES[3] + ","),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_one_result(read, content):
    loaded = read.load(content, keep=["dose"])
    dataset = loaded.groups[0].dataset
    assert read.spelt(dataset) == ROWS
    dose = dataset.column("dose")
    assert dose.numbers[dose.codes].tolist() == [0.5, 1.5, 2, 0.5]
    assert loaded.reading.hash == read.load(CLEAN, keep=["dose"]).reading.hash


def test_the_hash_changes_with_a_response_or_a_session(read):
    texts = [CLEAN, CLEAN.replace("112", "122"), CLEAN.replace(",10,", ",3,")]
    assert len({read.load(text).reading.hash for text in texts}) == len(texts)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["é", "a;b\n€5;£3\nÅ;ß\n", "½,×,±\n", "Ærø,°C"])  # noqa: RUF001
def test_short_accented_files_decode(text, encoding):
    assert decode_text(text.encode(encoding)).text == text


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return buffer.getvalue()


CELLS = [
    [],
    ["A title"],
    HEADER.split(","),
    ["04", 1, 0.5, 111, 112],
    ["04", 2, 1.5, 221.0, "2?1"],
    [],
    ["04", 10, 2, "222"],
    ["José", 1, 0.5, 121, 211],
]


def test_a_workbook_is_read_from_the_sheet_that_has_data(read):
    dataset = read.dataset(read.save(workbook(Notes=[["Read me"]], Blank=[], Data=CELLS), "a.xlsx"))
    assert read.spelt(dataset) == ROWS
    assert dataset.place(2).line == 7


def test_two_sheets_of_data_need_a_choice(read):
    path = read.save(workbook(Pilot=CELLS[:4], Main=CELLS), "a.xlsx")
    assert "--sheet Pilot" in read.refusal(path)
    assert read.rows(path, sheet="main") == read.rows(path, sheet=2) == ROWS
    assert "Pilot, Main" in read.refusal(path, sheet="Other")


def test_a_far_off_cell_is_refused_before_the_sheet_is_read(read):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "replicate1")
        sheet.write("XFD1048576", 1)
    assert "XFD1048576" in read.refusal(read.save(buffer.getvalue(), "a.xlsx"))


def test_frames(read):
    path = read.save(CLEAN)
    frame = pd.read_csv(path, dtype={"participant": str})
    odd = frame.assign(
        when=pd.Timestamp("2024-01-01"),
        lists=[[1]] * 4,
        kind=pd.Categorical(list("abab")),
    )
    for source in (frame, frame.set_index(["participant", "session"]), frame.convert_dtypes(), odd):
        assert read.rows(source, all_columns=True) == ROWS
    assert read.rows(pl.read_csv(path).with_columns(lists=[1, 2]), all_columns=True) == ROWS
    assert read.rows(pd.DataFrame({"replicate1": [111, None, 221]})) == ["1 1 111", "1 2 221"]
    assert read.rows(pd.DataFrame([[111, 112], [221, 222]])) == ["1 1 111 112", "1 2 221 222"]
    assert "not int" in read.refusal(3, kind=UsageError)


def test_a_pandas_crosstab(read):
    first, second = pd.Series([11, 11, 22], name="a"), pd.Series([11, 12, 12], name="b")
    expected = ["1 1 11 11", "1 1 11 12", "1 1 22 12"]
    assert read.rows(pd.crosstab(first, second, margins=True)) == expected


def test_one_file_for_each_participant(read):
    paths = [
        read.save("replicate1,replicate2\n111,112\n221,222\n", "p10.csv"),
        read.save("Replicate2;Replicate1\n\n121;211\n", "p2.csv"),
    ]
    dataset = read.dataset(paths)
    assert read.spelt(dataset) == ["p2 1 211 121", "p10 1 111 112", "p10 2 221 222"]
    assert str(dataset.place(0)).endswith("p2.csv:3")
    assert "twice" in read.refusal([paths[0], paths[0]], kind=UsageError)
    assert "layout" in read.refusal([paths[0], read.save("choice,response\nAB,1\n")])


def test_files_that_number_their_participants_alike_are_not_merged(read):
    paths = [read.save("participant,session,replicate1\n1,1,12\n", f"{name}.csv") for name in "ab"]
    assert "--column participant=file" in read.refusal(paths)
    assert read.rows(paths, column="participant=file") == ["a 1 12", "b 1 12"]


def test_standard_input():
    script = "import marterdsl; print(marterdsl.data('-').results[0].n_sessions)"
    done = subprocess.run([sys.executable, "-c", script], input=CLEAN.encode(), capture_output=True)
    assert done.stdout.strip() == b"4"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (',11,12\n11,5,2\n12,0,3\n"', "data.csv:4"),
        (b"\x89PNG\r\n\x1a\n\0\0", "neither a text file nor a workbook"),
        (b"PK\x03\x04 cut short", "cannot read the workbook"),
        ("who,when,answer\n1,2,3\n", "who, when, answer"),
        (CLEAN.replace("José", "Smith, J"), "data.csv:5"),
        (CLEAN.replace("José", '"José'), "data.csv:5"),
        (CLEAN.replace("dose", "session"), "two columns are called session"),
        (SAVED["lines within a cell"].replace("121", "131"), "data.csv:8"),
        (SAVED["titles"].replace("121", "12"), "data.csv:9"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(read, content, expected):
    assert expected in read.refusal(content)


def test_a_missing_file_or_a_folder(read):
    read.save(CLEAN)
    assert "did you mean data.csv" in read.refusal(read.folder / "date.csv")
    assert "cannot read" in read.refusal(read.folder)


@pytest.mark.parametrize("limit", ["FILE_BYTES", "COLUMNS", "RESPONSE_CELLS", "GROUPS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "limit" in read.refusal(CLEAN, by="participant")


def test_a_sheet_that_is_only_a_chart_is_passed_over_in_silence(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet, chart = book.add_worksheet("Data"), book.add_chart({"type": "line"})
        for row, cells in enumerate(CELLS):
            sheet.write_row(row, 0, cells)
        chart.add_series({"values": "=Data!$B$2:$B$3"})
        book.add_chartsheet().set_chart(chart)
    line = [sys.executable, "-m", "marterdsl", "data", tmp_path / "a.xlsx"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
