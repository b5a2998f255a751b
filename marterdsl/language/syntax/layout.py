"""Grouping tokens into statements and entries, by their braces, commas and line ends."""

from collections.abc import Iterator

from marterdsl.language.syntax.source import Source
from marterdsl.language.syntax.tokens import OPERATOR_WORDS, Token, tokenize
from marterdsl.model import limits
from marterdsl.support.diagnostics import Diagnostic

_BODIES = frozenset({"utility", "prefers"})
_CLOSERS = {"(": ")", "[": "]"}
_CONTINUING = OPERATOR_WORDS | {
    *("+", "-", "*", "/", "^", "<", "<=", ">", ">=", "=", "==", "!=", "->", "<->", ":", "..", ","),
}


class Entry:
    """An entry of a block, a statement's head, or a closing brace."""

    def __init__(self) -> None:
        self.above: list[str] = []
        """The comments on lines of their own before it; "" stands for empty lines."""
        self.tokens: list[Token] = []
        """With the comments and newlines that fall inside it."""
        self.beside: str | None = None
        self.after_comma = False
        self.broken = False
        """Whether a mistake in it has been reported already."""

    @property
    def code(self) -> list[Token]:
        return [token for token in self.tokens if token.kind not in ("comment", "newline")]


class Statement:
    """A head, and for a block its entries. The last of a file holds only the final comments."""

    def __init__(self, head: Entry) -> None:
        self.head = head
        self.entries: list[Entry] = []
        self.closing: Entry | None = None

    @property
    def keyword(self) -> str:
        return self.head.tokens[0].text if self.head.tokens else ""


def lay_out(source: Source) -> tuple[list[Statement], list[Diagnostic]]:
    """The statements, and any mistakes in the pairing of brackets."""
    reader = _Reader(source)
    return list(reader.statements()), reader.problems


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = [token for token in tokenize(source.text) if token.kind != "space"]
        self.tokens += [Token("space", "", len(source.text))] * 3  # The end, with room to peek.
        self.at = 0
        self.comma = False
        """Whether the last entry ended with a comma."""
        self.problems: list[Diagnostic] = []

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[self.at + ahead]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def complain(self, token: Token, message: str, hint: str) -> None:
        self.problems.append(Diagnostic(message, self.source.span(token.start, token.end), hint))

    def statements(self) -> Iterator[Statement]:
        head = self.entry(None)
        while head.tokens and len(self.problems) <= limits.DIAGNOSTICS:
            statement, following = Statement(head), None
            if head.tokens[-1].text == "{":
                following = self.block(statement)
            if head.tokens[0].text == "}":
                self.complain(head.tokens[0], "this } closes no block", "remove it, or add its {")
            else:
                yield statement
            head = following or self.entry(None)
        yield Statement(head)

    def block(self, statement: Statement) -> Entry | None:
        """Read the entries. If the block is left open, return the head that follows it."""
        while True:
            entry = self.entry(statement.keyword)
            if not entry.tokens or entry.tokens[-1].text == "{":
                brace = statement.head.tokens[-1]
                self.complain(brace, "this { is never closed", "end the block with }")
                statement.head.broken = True
                return entry
            if entry.tokens[0].text == "}":
                statement.closing = entry
                return None
            statement.entries.append(entry)

    def entry(self, block: str | None) -> Entry:
        entry = Entry()
        self.read_above(entry, block)
        if self.peek().text == "}":
            entry.tokens.append(self.take())
        else:
            self.read_code(entry, block)
        self.comma = block is not None and self.peek().text == ","
        self.at += self.comma
        if self.peek().kind == "comment":
            entry.beside = self.take().text.rstrip()
        return entry

    def read_above(self, entry: Entry, block: str | None) -> None:
        previous, entry.after_comma = "", self.comma
        while (token := self.peek()).kind in ("newline", "comment") or (
            token.text == "," and block is not None and not entry.after_comma
        ):
            if token.kind == "comment":
                entry.above.append(token.text.rstrip())
            elif token.text == ",":
                entry.after_comma = True
            elif previous == "newline" and entry.above[-1:] != [""]:
                entry.above.append("")
            previous = self.take().kind

    def read_code(self, entry: Entry, block: str | None) -> None:
        opened: list[Token] = []
        last, listing = "", False
        while (token := self.peek()).text not in ("", "}"):
            if token.kind in ("newline", "comment"):
                goes_on = opened or last in _CONTINUING
                if not (goes_on or (block is None and self.head_goes_on(entry))):
                    break
                entry.tokens.append(self.take())
                continue
            if token.text == "," and not opened and not self.comma_goes_on(block, listing):
                break
            entry.tokens.append(self.take())
            last = token.text
            if last == "{":
                break
            if last in _CLOSERS:
                opened.append(token)
            elif last in _CLOSERS.values() and opened:
                opened.pop()
            elif not opened and last in ("by", "for", ":"):
                listing = last != ":"
        if opened:
            bracket = opened[-1].text
            hint = f"add its {_CLOSERS[bracket]}"
            self.complain(opened[-1], f"this {bracket} is never closed", hint)
            entry.broken = True

    def head_goes_on(self, entry: Entry) -> bool:
        """A brace, or a theory's body, may stand on the next line."""
        ahead = 0
        while self.peek(ahead).kind in ("newline", "comment"):
            ahead += 1
        following = self.peek(ahead).text
        # Only the first of these words opens the body: a later one is an attribute's name.
        words = [*(token.text for token in entry.code), following]
        opens_body = _BODIES.isdisjoint(words[:-2]) and not _BODIES.isdisjoint(words[-2:])
        goes_on = following == "{" or (entry.tokens[0].text == "theory" and opens_body)
        if goes_on:
            entry.tokens += [self.take() for _ in range(ahead - 1)]
        return goes_on

    def comma_goes_on(self, block: str | None, listing: bool) -> bool:
        """Whether this comma is inside an entry: in `design`, or after `for` or `by`."""
        if block in (None, "design"):
            return True
        if block != "parameters" or not listing:
            return listing
        return self.peek(1).kind in ("name", "string") and self.peek(2).text not in (
            "=",
            "in",
            "by",
        )
