"""Parsing a spec with the grammar in `marterdsl.grammar`."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import lark

from marterdsl import grammar
from marterdsl.diagnostics import Diagnostic, SpecError
from marterdsl.model import limits
from marterdsl.syntax import mistakes
from marterdsl.syntax.layout import Entry, Statement, lay_out
from marterdsl.syntax.tokens import OPERATOR_WORDS, Token, unquote
from marterdsl.syntax.tree import Source, Tree

_LEAVES = ("NAME", "NUMBER", "STRING")


class _Fed(lark.lexer.Lexer):
    """Stands in for Lark's lexer, since tokens are fed to the parser one at a time."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, *_: Any) -> Iterator[lark.Token]:
        return iter(())


def load_grammar(*, strict: bool = False) -> lark.Lark:
    text = Path(grammar.__file__).with_name("marter.lark").read_text("utf-8")
    return lark.Lark(text, parser="lalr", lexer=_Fed, keep_all_tokens=True, strict=strict)


@cache
def _grammar() -> tuple[lark.Lark, dict[str, str]]:
    """The parser, and the terminal that each keyword or symbol is."""
    parser = load_grammar()
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def parse(source: Source) -> list[Tree]:
    """The statements of a file. Raises a SpecError that holds every syntax mistake."""
    if len(source.text) > limits.SPEC_BYTES:
        raise mistakes.too_long(source.file)
    statements, problems = lay_out(source)
    mistakes.verify_version(source, statements[0].head.code)
    trees = []
    for statement in statements[:-1]:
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
    parser, terminals = _grammar()
    state = parser.parse_interactive("")

    def feed(terminal: str, token: Token, before: list[Token]) -> None:
        try:
            state.feed_token(lark.Token(terminal, token.text, token.start))
        except lark.UnexpectedToken as error:
            words = {name: word for word, name in terminals.items()}
            expected = {words.get(name, name) for name in error.expected}
            raise mistakes.unexpected(source, statement, before, token, expected) from None

    for entry in [statement.head, *entries]:
        seen: list[Token] = []
        for token in entry.code:
            mistakes.verify_token(source, token)
            terminal = terminals.get(token.text, token.kind.upper())
            soft = token.kind == "name" and token.text not in OPERATOR_WORDS
            feed("NAME" if soft and terminal not in state.choices() else terminal, token, seen)
            seen.append(token)
        end = Token("newline", "", seen[-1].end)
        if entries and entry not in (statement.head, entries[-1]):
            feed("_END", end, seen)
    if statement.head.tokens[-1].text == "{":
        closing = statement.closing.tokens[0].start if statement.closing else end.start
        feed(terminals["}"], end, seen)
        end = Token("newline", "", closing + 1)
    feed("_END", end, seen)
    tree = _convert(source, state.feed_eof().children[0])  # type: ignore[no-untyped-call]
    tree.end = end.start
    return tree


def _convert(source: Source, root: lark.Tree[lark.Token]) -> Tree:
    """Bottom up and without recursion, so that depth can be refused before anything recurses."""
    done: dict[int, tuple[Tree, int]] = {}
    for rule in root.iter_subtrees():
        parts, marks, ends, depth = [], [], [], 1
        for child in rule.children:
            if isinstance(child, lark.Tree):
                part, below = done.pop(id(child))
                parts.append(part)
                ends += [part.start, part.end]
                depth = max(depth, below + 1)
                continue
            start = child.start_pos or 0
            ends += [start, start + len(child)]
            if child.type in _LEAVES:
                word = unquote(child) if child.type == "STRING" else str(child)
                word = unicodedata.normalize("NFC", word)
                parts.append(Tree(child.type.lower(), (source, start, ends[-1]), word=word))
            elif child.type != "_END":
                marks.append(str(child) or "}")
        tree = Tree(str(rule.data), (source, ends[0], ends[-1]), tuple(parts), tuple(marks))
        if depth > limits.NESTING:
            message = f"this is nested more than {limits.NESTING} levels deep"
            raise tree.error(message, "name some of its parts in a derived block")
        done[id(rule)] = tree, depth
    return done[id(root)][0]
