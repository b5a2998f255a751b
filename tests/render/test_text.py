"""Blocks as terminal text, HTML and CSV."""

import csv
import io
import random
import re

import pytest
from rich.cells import cell_len

from marterdsl.render import export, html
from marterdsl.render.blocks import Code, Heading, Table, Text
from marterdsl.render.cells import format_cell
from marterdsl.render.terminal import Screen, render

HOSTILE = "<b>x</b> [red]y \x1b[2J\x07\r\u202e"
EVERY_BLOCK = [
    Heading(HOSTILE),
    Text(HOSTILE),
    Code(HOSTILE),
    Code(HOSTILE, "marter"),
    Table(HOSTILE, [HOSTILE], [[HOSTILE]], note=HOSTILE),
]


@pytest.mark.parametrize(
    ("cell", "style", "text"),
    [
        (0.12345, ".3f", "0.123"),
        (-1e-9, ".3f", "0.000"),
        (-0.5, ".3f", "-0.500"),
        (12, ".3f", "12"),
        (None, ".3f", "-"),
        (float("nan"), "p", "-"),
        (0.0312, "p", "0.031"),
        (0.00031, "p", "0.0003"),
        (0.000031, "p", "3.1e-05"),
        (0.0, "p", "<1e-16"),
    ],
)
def test_cells(cell, style, text):
    assert format_cell(cell, style) == text


def test_a_table_lines_up_numbers_and_wide_characters():
    table = Table("Title", ["name", "n"], [["田中", 5], ["a", 1234]], note="A note.")
    assert render([table]) == "Title\nname     n\n----  ----\n田中     5\na     1234\nA note.\n"


@pytest.mark.parametrize("seed", range(20))
def test_a_narrow_screen_keeps_every_number_whole(seed):
    rng = random.Random(seed)
    width, n_columns = rng.randint(40, 90), rng.randint(1, 20)
    numbers = [[rng.uniform(1, 1e6) for _ in range(n_columns)] for _ in range(4)]
    header = ["name", *(["a long heading"] * n_columns), "remark"]
    table = Table("T", header, [["row", *row, "some words " * 9] for row in numbers])
    text = render([table, Text("a sentence " * 30)], Screen(width))
    assert max(map(cell_len, text.splitlines())) <= width
    assert sorted(re.findall(r"\d[\d.]+", text)) == sorted(f"{x:.3f}" for r in numbers for x in r)


def test_names_never_act_on_a_terminal():
    text = render(EVERY_BLOCK)
    assert text.count(r"<b>x</b> [red]y \x1b[2J\x07\r\u202e") == 8
    assert text.replace("\n", "").isprintable()


def test_names_never_act_in_html():
    page = html.page(HOSTILE, html.render(EVERY_BLOCK))
    assert "<b>" not in page
    assert "\x1b" not in page
    assert "&lt;b&gt;x&lt;/b&gt;" in page


def test_names_never_act_in_a_spreadsheet():
    cells = ["=1+1", "@SUM(A1)", "-x", "a,b", -0.25, None, 1 / 3]
    text = export.to_csv(Table("", ["=h", *"abcdef"], [cells]))
    header, row = csv.reader(io.StringIO(text))
    assert header[0] == "'=h"
    assert row == ["'=1+1", "'@SUM(A1)", "'-x", "a,b", "-0.25", "", repr(1 / 3)]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "variables", "coloured"),
    [
        (Terminal, {}, True),
        (Terminal, {"NO_COLOR": "1"}, False),
        (Terminal, {"TERM": "dumb"}, False),
        (io.StringIO, {}, False),
    ],
)
def test_colour_is_for_terminals_that_want_it(stream, variables, coloured, monkeypatch):
    for name, value in {"NO_COLOR": "", "TERM": "xterm", **variables}.items():
        monkeypatch.setenv(name, value)
    assert ("\x1b[" in render([Heading("Fit")], Screen.of(stream()))) == coloured
