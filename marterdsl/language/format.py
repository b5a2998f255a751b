"""The one standard layout of a spec. Only white space and the commas between entries change."""

from collections.abc import Iterator, Sequence

from marterdsl.language.syntax.layout import Entry, Statement, lay_out
from marterdsl.language.syntax.parser import parse
from marterdsl.language.syntax.source import Source
from marterdsl.language.syntax.tokens import OPERATOR_WORDS, Token

WIDTH = 100
_INDENT = "  "
_ONE_LINE = ("states", "mixture", "start", "errors")
_HEADER = ("marter", "model", "extends", "cite", "use", "special")
_BEFORE_OPERAND = OPERATOR_WORDS | {"utility", "prefers", "of"}


def format_source(source: Source) -> str:
    """Raises SpecError if the text does not parse."""
    trees = parse(source)
    lines: list[str] = []
    previous = None
    for statement in lay_out(source)[0]:
        if previous and _stand_apart(previous, statement):
            lines.append("")
        lines += statement_lines(statement)
        previous = statement
    text = "".join(f"{line}\n" for line in _tidy_gaps(lines))
    assert repr(parse(Source(source.file, text))) == repr(trees), "formatting changed the spec"
    return text


def _stand_apart(previous: Statement, statement: Statement) -> bool:
    kinds = previous.keyword, statement.keyword
    return kinds != ("theory", "theory") and not all(kind in _HEADER for kind in kinds)


def statement_lines(statement: Statement) -> list[str]:
    """The formatted lines of a statement, with the comments above it."""
    head, closing = statement.head, statement.closing
    if closing is None:
        return [*head.above, *_entry_lines(head, "")] if head.tokens else head.above
    opening = _spaced(head.code)
    above = [
        *head.above,
        *(token.text.rstrip() for token in head.tokens if token.kind == "comment"),
    ]
    if _is_list(statement):
        entries = [_spaced(entry.code) for entry in statement.entries]
        line = " ".join(filter(None, [opening, ", ".join(entries), "}"]))
        if len(line) <= WIDTH:
            return [*above, _beside(line, closing)]
        if statement.keyword in ("states", "stimuli"):
            return [*above, opening, *_filled(entries), _beside("}", closing)]
    body: list[str] = []
    for entry, following in zip(statement.entries, [*statement.entries[1:], closing], strict=False):
        # A comma keeps a line that starts with a sign from being taken for more of this one.
        comma = "," if following.tokens[0].text in ("-", "+") else ""
        body += [*_comments(entry), *_entry_lines(entry, _INDENT, comma)]
    return [
        *above,
        _beside(opening, head),
        *_tidy_gaps(body + _comments(closing)),
        _beside("}", closing),
    ]


def _is_list(statement: Statement) -> bool:
    """Whether the block may go on one line."""
    entries, closing = statement.entries, statement.closing
    commented = statement.head.beside or any(any(e.above) for e in [*entries, closing] if e)
    if commented or any(entry.beside or entry.code != entry.tokens for entry in entries):
        return False
    if statement.keyword == "stimuli":
        return all(len(entry.tokens) == 1 for entry in entries)
    is_matrix = any(token.text == "matrix" for token in statement.head.tokens)
    return not entries or (statement.keyword in _ONE_LINE and not is_matrix)


def _filled(entries: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for entry in entries:
        if lines and len(lines[-1]) + len(entry) + 2 <= WIDTH:
            lines[-1] += f", {entry}"
        else:
            lines.append(_INDENT + entry)
    return lines


def _comments(entry: Entry) -> list[str]:
    return [comment and _INDENT + comment for comment in entry.above]


def _beside(line: str, entry: Entry) -> str:
    return f"{line}  {entry.beside}" if entry.beside else line


def _entry_lines(entry: Entry, indent: str, ending: str = "") -> list[str]:
    """An entry keeps the line breaks that its author put inside it."""
    lines, spaced = [indent], _with_spaces(entry.code)
    for token in entry.tokens:
        fresh = not lines[-1].strip()
        if token.kind == "newline":
            lines += [] if fresh else [indent + _INDENT]
        elif token.kind == "comment":
            lines[-1] += ("" if fresh else "  ") + token.text.rstrip()
        elif fresh and token.text in (")", "]"):
            lines[-1] = indent + next(spaced)
        else:
            lines[-1] += next(spaced).lstrip(" ") if fresh else next(spaced)
    if not lines[-1].strip():
        lines.pop()
    return [*lines[:-1], _beside(lines[-1] + ending, entry)]


def _spaced(tokens: Sequence[Token]) -> str:
    return "".join(_with_spaces(tokens))


def _with_spaces(tokens: Sequence[Token]) -> Iterator[str]:
    """Each token, with the space that goes before it."""
    tight, after_operand, after_name = True, False, False
    for kind, text, _ in tokens:
        clings = text in (")", "]", ",", ";", ":", ".", "..") or (text in ("(", "[") and after_name)
        yield text if tight or clings else f" {text}"
        tight = text in ("(", "[", ".", "..") or (text in ("-", "+") and not after_operand)
        after_name = kind == "name" and text not in _BEFORE_OPERAND
        after_operand = after_name or kind in ("number", "string") or text in (")", "]")


def _tidy_gaps(lines: Sequence[str]) -> list[str]:
    """Drop empty lines at either end, and all but one of several in a row."""
    kept = [line for line, before in zip(lines, ["", *lines], strict=False) if line or before]
    return kept[:-1] if kept and not kept[-1] else kept
