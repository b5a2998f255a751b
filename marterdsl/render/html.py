"""Blocks as HTML that needs no script, font or other file. All text passes through `text`."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

from marterdsl.render.blocks import Block, Code, Heading, Table, Text
from marterdsl.render.cells import formatted_rows, numeric_columns, visible
from marterdsl.render.highlight import pieces

MOST_OPEN_ROWS = 40
"""A longer table is folded away until it is clicked or printed."""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def text(content: str) -> str:
    return escape(visible(content, keep="\n\t"))


def render(blocks: Iterable[Block], heading: str = "h3") -> str:
    return "\n".join(_element(block, heading) for block in blocks)


def fragment(blocks: Iterable[Block]) -> str:
    """For a notebook: the styles reach nothing outside it."""
    return f'<style>{_styles("blocks")}</style>\n<div class="marterdsl">{render(blocks)}</div>'


def page(title: str, body: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{text(title)}</title>\n"
        f"<style>\n{_styles('blocks')}{_styles('page')}</style>\n</head>\n"
        f'<body>\n<main class="marterdsl">\n<h1>{text(title)}</h1>\n{body}\n</main>\n'
        "</body>\n</html>\n"
    )


def _styles(name: str) -> str:
    return files("marterdsl.render").joinpath(f"{name}.css").read_text(encoding="utf-8")


def _element(block: Block, heading: str) -> str:
    match block:
        case Heading(content):
            return f"<{heading}>{text(content)}</{heading}>"
        case Text(content, tone):
            return f'<p class="{tone}">{text(content)}</p>'
        case Code(content, language):
            spans = (
                f'<span class="{kind}">{text(piece)}</span>' if kind else text(piece)
                for kind, piece in pieces(content.replace("\r\n", "\n"), language)
            )
            return f"<pre>{''.join(spans)}</pre>"
        case Table():
            return _table(block)


def _table(table: Table) -> str:
    classes = [' class="number"' if numeric else "" for numeric in numeric_columns(table)]

    def row(tag: str, cells: Iterable[str]) -> str:
        pairs = zip(classes, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{kind}>{text(cell)}</{tag}>' for kind, cell in pairs)}</tr>"

    note = f'<p class="note">{text(table.note)}</p>' if table.note else ""
    body = "\n".join(row("td", cells) for cells in formatted_rows(table))
    grid = f"<table>\n<thead>{row('th', table.header)}</thead>\n<tbody>\n{body}\n</tbody></table>"
    if len(table.rows) > MOST_OPEN_ROWS:
        summary = f'<summary class="title">{text(table.title)} ({len(table.rows):,} rows)</summary>'
        return f'<details class="table">{summary}{grid}{note}</details>'
    title = f'<p class="title">{text(table.title)}</p>' if table.title else ""
    return f'<div class="table">{title}{grid}{note}</div>'
