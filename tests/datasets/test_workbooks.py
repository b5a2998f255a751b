"""What a worksheet shows is what is read: errors, formulas, merged cells and hidden sheets."""

import io
import random
import zipfile
from contextlib import suppress

import pytest
import xlsxwriter

from marterdsl.support.diagnostics import DataError

ROWS = [["session", "cond", "replicate1", "replicate2"], [1, "a", 11, 12], [2, "b", 21, 22]]
READ = ["1 1 11 12", "1 2 21 22"]


def workbook(edit=lambda sheet: None, rows=ROWS, left=0):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet("Data & more")
        for number, row in enumerate(rows):
            sheet.write_row(number, left, row)
        edit(sheet)
    return buffer.getvalue()


def rewritten(content, old, new):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return buffer.getvalue()


def formula(cell, value):
    return lambda sheet: sheet.write_formula(cell, "=Z9", None, value)


@pytest.mark.parametrize("error", ["#REF!", "#N/A", "#DIV/0!"])
@pytest.mark.parametrize("cell", ["B3", "E2", "E4"])
def test_an_error_stops_at_its_cell(read, error, cell):
    assert f"cell {cell} holds the error {error}" in read.refusal(
        workbook(formula(cell, error), left=1)
    )


def test_an_error_matters_only_in_a_column_that_is_used(read):
    content = workbook(formula("B3", "#REF!"))
    assert read.rows(content) == read.rows(workbook(formula("G7", "#REF!"))) == READ
    for use in ({"keep": ["cond"]}, {"by": "cond"}, {"where": "cond=a"}):
        assert "cell B3" in read.refusal(content, **use)
    assert read.remedied(workbook(formula("D3", "#N/A"))) == ["1 1 11 12", "1 2 21 ??"]


def test_an_error_in_a_crosstab_or_a_wide_table(read):
    crosstab = [["", 11, 22], [11, 5, 1], [22, 2, 3]]
    assert "cell C2" in read.refusal(workbook(formula("C2", "#REF!"), crosstab))
    wide = [["id", "AB", "BC", "CA"], [1, 1, 1, 2], [2, 2, 2, 1]]
    assert "cell C3" in read.refusal(workbook(formula("C3", "#REF!"), wide))


def test_a_formula_must_have_been_computed(read):
    zero = workbook(formula("D2", 0))
    for content in (zero, rewritten(zero, b"<v>0</v></c></row>", b"<v/></c></row>")):
        assert "formula in cell D2 was never computed" in read.refusal(content)
    assert read.rows(workbook(formula("D2", 12))) == READ
    blank = rewritten(workbook(formula("D2", "x")), b"<v>x</v>", b"<v></v>")
    assert read.rows(blank) == ["1 1 11 ??", "1 2 21 22"]


def test_a_merged_cell_holds_for_all_its_places(read):
    def merge(sheet):
        sheet.merge_range("B2:B3", "a")
        sheet.merge_range("C3:D3", 21)
        sheet.merge_range("A4:D4", "Checked by: JB")

    assert read.rows(workbook(merge), where="cond=a") == ["1 1 11 12", "1 2 21 21"]


def test_a_hidden_sheet_is_read_only_on_request(read):
    def two_sheets(header):
        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer) as book:
            old, new = book.add_worksheet("old"), book.add_worksheet("new")
            old.write_column(0, 0, ["replicate1", 11])
            new.write_column(0, 0, header)
            new.activate()
            old.hide()
        return buffer.getvalue()

    assert read.rows(two_sheets(["replicate1", 22])) == ["1 1 22"]
    assert "showing" in read.refusal(two_sheets(["showing", "x"]))
    assert read.remedied(two_sheets([])) == ["1 1 11"]


def test_a_sparse_sheet_is_refused_whatever_it_says_of_its_size(read):
    content = workbook(lambda sheet: sheet.write("ALL99999", "x"))
    for one in (content, rewritten(content, b"A1:ALL99999", b"A1:D3")):
        assert "ALL99999" in read.refusal(one)
    assert "limit" in read.refusal(rewritten(workbook(), b'"D3"', b'"D99999999999"'))
    assert read.rows(rewritten(workbook(), b"A1:D3", b"A1:XFD1048576")) == READ


def test_a_damaged_workbook_gives_its_rows_or_a_diagnostic(read):
    content, refused = workbook(), 0
    for seed in range(150):
        rng, damaged = random.Random(seed), bytearray(content)
        damaged[rng.randrange(4, len(damaged))] = rng.randrange(256)
        refused += 1
        with suppress(DataError):
            assert read.rows(bytes(damaged)) == READ
            refused -= 1
    assert refused > 10
