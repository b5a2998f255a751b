"""Parsing a spec into its syntax tree.

Each statement goes to Lark's LALR parser by itself, so a syntax error costs only that statement.
We feed the parser our own tokens, because most keywords are also valid names.
"""

import re
import unicodedata
from difflib import get_close_matches
from functools import cache
from typing import Any, cast

import lark

from marterdsl.language.syntax import ast, mistakes
from marterdsl.language.syntax.grammar import parser
from marterdsl.language.syntax.layout import Entry, Statement, lay_out
from marterdsl.language.syntax.source import Source
from marterdsl.language.syntax.tokens import OPERATOR_WORDS, Token, unquote
from marterdsl.model import limits
from marterdsl.support.diagnostics import Diagnostic, SpecError

_WORDS = {"NAME": ast.Name, "NUMBER": ast.Number, "STRING": ast.String}


def parse(source: Source) -> list[ast.Statement]:
    """The statements of a file. Raises a SpecError that holds every syntax error."""
    trees, problems = parse_with_recovery(source)
    if problems:
        raise SpecError(problems)
    return trees


def parse_with_recovery(source: Source) -> tuple[list[ast.Statement], list[Diagnostic]]:
    """The statements and the syntax errors. A statement that has one comes back `Unparsed`."""
    if len(source.text) > limits.SPEC_BYTES:
        raise mistakes.too_long(source.file)
    statements, problems = lay_out(source)
    mistakes.verify_version(source, statements[0].head.code)
    trees, lost = [], False
    for statement in statements[:-1]:
        problems += mistakes.dangling_signs(source, statement)
        was_lost, lost = lost, statement.keyword not in ast.STATEMENTS
        tree = None
        # A run of lines that start no statement is one mistake: a lost brace, or a data file.
        if not (lost and was_lost and statement.closing is None):
            try:
                tree = _parse(source, statement, statement.entries)
            except SpecError:
                problems += _each_mistake(source, statement)
        broken = any(entry.broken for entry in [statement.head, *statement.entries])
        trees.append(_unparsed(source, statement) if broken or tree is None else tree)
        if len(problems) > limits.DIAGNOSTICS:
            break
    problems.sort(key=Diagnostic.position)
    if len(problems) >= limits.DIAGNOSTICS:
        raise SpecError(problems[: limits.DIAGNOSTICS])
    return trees, problems


def _unparsed(source: Source, statement: Statement) -> ast.Unparsed:
    """An open bracket can swallow the statements below it, so every keyword in the text counts."""
    tokens = [token for entry in [statement.head, *statement.entries] for token in entry.code]
    text = unicodedata.normalize("NFC", " ".join(token.text for token in tokens))
    words = frozenset([*text.split(), *re.findall(r"\w+", text)])
    keywords = [word for word in words if word in ast.STATEMENTS]
    # A block that lost its keyword is read as a part of the line above it.
    if statement.closing and statement.keyword in ("marter", "cite", "theory"):
        keywords += ast.STATEMENTS
    elif statement.keyword not in ast.STATEMENTS:
        near = statement.closing and get_close_matches(statement.keyword[:40], ast.STATEMENTS)
        keywords += near or ast.STATEMENTS
    forms = frozenset(ast.STATEMENTS[keyword] for keyword in keywords)
    return ast.Unparsed(source, tokens[0].start, tokens[-1].end, forms, words)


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


@cache
def _terminals() -> dict[str, str]:
    """Lark's name for each keyword and symbol."""
    return {terminal.pattern.value: terminal.name for terminal in parser().terminals}


def _parse(source: Source, statement: Statement, entries: list[Entry]) -> ast.Statement:
    lalr: Any = parser().parse_interactive("")
    names = _terminals()

    def feed(terminal: str, token: Token, before: list[Token]) -> None:
        name = names.get(terminal, terminal)
        try:
            lalr.feed_token(lark.Token(name, token.text, token.start, end_pos=token.end))
        except lark.UnexpectedToken:
            written = {name: word for word, name in names.items()}
            expected = {written.get(name, name) for name in lalr.accepts()}
            shown = Token("newline", "", before[-1].end) if terminal in ("_END", "}") else token
            raise mistakes.unexpected(source, statement, before, shown, expected) from None

    for entry in [statement.head, *entries]:
        seen: list[Token] = []
        for token in entry.code:
            mistakes.verify_token(source, token)
            # Most words are keywords only where the grammar could take them as such.
            reserved = token.kind == "symbol" or token.text in OPERATOR_WORDS
            keyword = reserved or (token.text in names and names[token.text] in lalr.choices())
            feed(token.text if keyword else token.kind.upper(), token, seen)
            seen.append(token)
        if entries and entry not in (statement.head, entries[-1]):
            feed("_END", seen[-1], seen)
    if statement.head.tokens[-1].text == "{":
        feed("}", (statement.closing or statement.head).tokens[-1], seen)
    feed("_END", seen[-1], seen)
    return _build(source, lalr.feed_eof().children[0])


def _build(source: Source, root: lark.Tree[lark.Token]) -> ast.Statement:
    """Our tree from Lark's, from the leaves up, so that a deep one is refused without recursion."""
    built: dict[int, Any] = {}
    depths: dict[int, int] = {}
    for rule in root.iter_subtrees():
        items = [
            _leaf(source, child) if isinstance(child, lark.Token) else built.get(id(child))
            for child in rule.children
        ]
        below = max((depths.get(id(child), 1) for child in rule.children), default=0)
        depths[id(rule)] = depth = below + (rule.data not in ("list", "body"))
        if rule.data == "list":
            built[id(rule)] = tuple(items)
            continue
        form = _form(rule.data)
        if issubclass(form, ast.Series):
            parts = tuple(item for item in items if isinstance(item, ast.Node))
            items = [parts, tuple(item for item in items if isinstance(item, str))]
        built[id(rule)] = tree = form(source, rule.meta.start_pos, rule.meta.end_pos, *items)
        if depth > limits.NESTING:
            message = f"this is nested more than {limits.NESTING} levels deep"
            raise tree.error(message, "name some of its parts in a derived block")
    return cast(ast.Statement, built[id(root)])


@cache
def _form(rule: str) -> Any:
    return getattr(ast, rule.title().replace("_", ""))


def _leaf(source: Source, token: lark.Token) -> ast.Word | str:
    if token.type not in _WORDS:
        return str(token.value)
    word = unicodedata.normalize("NFC", unquote(token) if token.type == "STRING" else token.value)
    return _WORDS[token.type](source, token.start_pos or 0, token.end_pos or 0, word)
