"""What a worksheet shows is what is read: errors, formulas, merged cells and hidden sheets."""

import io
import random
import struct
import zipfile
from contextlib import suppress
from datetime import datetime

import pytest
import xlsxwriter
import xlwt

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


def xls(edit=lambda sheet: None):
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Data", cell_overwrite_ok=True)
    for number, row in enumerate(ROWS):
        for position, cell in enumerate(row):
            sheet.write(number, position, cell)
    edit(sheet)
    book.save(buffer)
    return buffer.getvalue()


def packed(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def ods(**changed):
    """ROWS as LibreOffice writes them, under two empty rows. Cells are replaced by their names."""
    rows = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    for number, row in enumerate(ROWS, 3):
        cells = (
            changed.get(f"{letter}{number}") or text.format(cell)
            for letter, cell in zip("ABCD", row, strict=True)
        )
        rows += f"<table:table-row>{''.join(cells)}</table:table-row>"
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    calc = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
    content = (
        f'<office:document-content {spaces} xmlns:calcext="{calc}"><office:body>'
        f'<office:spreadsheet><table:table table:name="Data">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return packed({"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})


def xlsb(error_at=None, merged=None):
    """ROWS in the records of [MS-XLSB], with #REF! in one cell, or one merged range."""

    def record(kind, body=b""):
        return (
            bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128])
            + bytes([len(body)])
            + body
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, 2, 0, 3)) + record(145)
    for number, row in enumerate(ROWS):
        sheet += record(0, struct.pack("<I", number) + bytes(13))
        for position, cell in enumerate(row):
            kind, value = (3, b"\x17") if (number, position) == error_at else (6, text(str(cell)))
            sheet += record(kind, struct.pack("<2I", position, 0) + value)
    sheet += record(146)
    if merged:
        sheet += record(177, struct.pack("<I", 1)) + record(176, struct.pack("<4I", *merged))
        sheet += record(178)
    tab = record(156, struct.pack("<2I", 0, 1) + text("rId1") + text("Data"))
    link = '<Relationship Id="rId1" Type="{}" Target="{}"/>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    links = f"<Relationships>{link}</Relationships>"
    return packed(
        {
            "_rels/.rels": links.format(f"{kind}officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": record(131) + record(143) + tab + record(144) + record(132),
            "xl/_rels/workbook.bin.rels": links.format(f"{kind}worksheet", "worksheets/sheet1.bin"),
            "xl/worksheets/sheet1.bin": sheet + record(130),
        }
    )


def test_errors_stop_at_their_cell_in_the_other_formats(read):
    assert read.rows(xls()) == read.rows(xlsb()) == read.rows(ods()) == READ
    error = (
        '<table:table-cell table:formula="of:=Z9" office:value-type="string" '
        'office:string-value="" calcext:value-type="error">'
        "<text:p>#REF!</text:p></table:table-cell>"
    )
    for content, cell in (
        (xls(lambda sheet: sheet.row(2).set_cell_error(3, "#REF!")), "D3"),
        (xlsb(error_at=(2, 3)), "D3"),
        (ods(D5=error), "D5"),
    ):
        assert f"cell {cell} holds the error #REF!" in read.refusal(content)
    uncomputed = ods(C4='<table:table-cell table:formula="of:=Z9"/>')
    assert "formula in cell C4 was never computed" in read.refusal(uncomputed)


def test_merged_cells_hold_in_the_other_formats(read):
    spanning = (
        '<table:table-cell table:number-rows-spanned="2" office:value-type="string">'
        "<text:p>a</text:p></table:table-cell>"
    )
    for content in (
        xls(lambda sheet: sheet.write_merge(1, 2, 1, 1, "a")),
        xlsb(merged=(1, 2, 1, 1)),
        ods(B4=spanning, B5="<table:covered-table-cell/>"),
    ):
        assert read.rows(content, where="cond=a") == READ


def test_a_sparse_ods_sheet_is_refused(read):
    far = rewritten(ods(), b'rows-repeated="2"', b'rows-repeated="9999999"')
    assert "limit" in read.refusal(far)


def test_numbers_and_dates_are_read_as_shown(read):
    rows = [["session", "dose", "replicate1"], [None, 0.1 + 0.2, 11], [None, 1.23456789e-7, 22]]

    def dates(sheet):
        style = sheet.default_url_format
        style.set_num_format("yyyy-mm-dd hh:mm")
        sheet.write_datetime("A2", datetime(2024, 2, 1), style)
        sheet.write_datetime("A3", datetime(2024, 1, 30, 9, 30), style)

    dataset = read.dataset(workbook(dates, rows), keep=["dose"])
    assert read.spelt(dataset) == ["1 1 22", "1 2 11"]
    assert dataset.column("dose").numbers.tolist() == [1.23456789e-7, 0.3]


@pytest.mark.parametrize("shown_as", ["hh:mm", "[h]:mm"])
def test_times_of_day_and_durations_are_times(read, shown_as):
    def times(sheet):
        style = sheet.default_url_format
        style.set_num_format(shown_as)
        sheet.write_column("B1", ["time", 0.25, 0.75], style)

    first, second = read.dataset(workbook(times), timed=True).time
    assert second - first == 0.5
