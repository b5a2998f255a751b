"""Parsing a spec with the grammar in `marterdsl.grammar`."""

from marterdsl.language.syntax import mistakes
from marterdsl.language.syntax.feeder import Feeder
from marterdsl.language.syntax.layout import Entry, Statement, lay_out
from marterdsl.language.syntax.tokens import OPERATOR_WORDS, STATEMENTS, Token
from marterdsl.language.syntax.tree import Source, Tree
from marterdsl.model import limits
from marterdsl.support.diagnostics import Diagnostic, SpecError


def parse(source: Source) -> list[Tree]:
    """The statements of a file. Raises a SpecError that holds every syntax mistake."""
    if len(source.text) > limits.SPEC_BYTES:
        raise mistakes.too_long(source.file)
    statements, problems = lay_out(source)
    mistakes.verify_version(source, statements[0].head.code)
    trees, lost = [], False
    for statement in statements[:-1]:
        # A run of lines that start no statement is one mistake: a lost brace, or a data file.
        was_lost, lost = lost, statement.keyword not in STATEMENTS
        if lost and was_lost and statement.closing is None:
            continue
        problems += mistakes.dangling_signs(source, statement)
        try:
            trees.append(_parse(source, statement, statement.entries))
        except SpecError:
            problems += _each_mistake(source, statement)
        if len(problems) > limits.DIAGNOSTICS:
            break
    if problems:
        problems.sort(key=lambda p: (p.span.line or 0, p.span.column or 0) if p.span else (0, 0))
        raise SpecError(problems[: limits.DIAGNOSTICS])
    return trees


def _each_mistake(source: Source, statement: Statement) -> list[Diagnostic]:
    """Parse the head, then each entry alone, so that one mistake hides no other."""
    found: list[Diagnostic] = []
    if statement.head.broken:
        return found
    for entries in [[], *([entry] for entry in statement.entries if not entry.broken)]:
        try:
            _parse(source, statement, entries)
        except SpecError as error:
            found += error.diagnostics
            if not entries or len(found) > limits.DIAGNOSTICS:
                break
    return found


def _parse(source: Source, statement: Statement, entries: list[Entry]) -> Tree:
    feeder = Feeder(source)

    def feed(terminal: str, token: Token, before: list[Token]) -> None:
        if not feeder.feed(terminal, token):
            shown = Token("newline", "", before[-1].end) if terminal in ("_END", "}") else token
            raise mistakes.unexpected(source, statement, before, shown, feeder.expected())

    for entry in [statement.head, *entries]:
        seen: list[Token] = []
        for token in entry.code:
            mistakes.verify_token(source, token)
            feed(_terminal(token, feeder), token, seen)
            seen.append(token)
        if entries and entry not in (statement.head, entries[-1]):
            feed("_END", seen[-1], seen)
    if statement.head.tokens[-1].text == "{":
        feed("}", (statement.closing or statement.head).tokens[-1], seen)
    feed("_END", seen[-1], seen)
    return feeder.statement()


def _terminal(token: Token, feeder: Feeder) -> str:
    """Most words are keywords only where the grammar could take them as such."""
    if token.kind == "symbol" or token.text in OPERATOR_WORDS:
        return token.text
    is_keyword = token.kind == "name" and feeder.takes_keyword(token.text)
    return token.text if is_keyword else token.kind.upper()
