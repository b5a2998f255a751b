"""Saying what is wrong with text that does not parse."""

import re
import unicodedata
from collections.abc import Iterator

from marterdsl.language.syntax.ast import STATEMENTS
from marterdsl.language.syntax.layout import Statement
from marterdsl.language.syntax.source import CONTROL, Source
from marterdsl.language.syntax.tokens import OPERATOR_WORDS, Token
from marterdsl.model import limits
from marterdsl.support.diagnostics import Diagnostic, Span, SpecError, did_you_mean

VERSION = "1"

_EXAMPLES = {
    "marter": "marter 1",
    "model": 'model name "A title" extends "te.marter"',
    "extends": 'model name extends "te.marter"',
    "cite": 'cite "Author (2020)"',
    "use": 'use "theories.marter"',
    "special": "special case",
    "theory": "theory power(b) utility sum(p * x ^ b)",
    "stimuli": "stimuli { A = gamble(100, 0.5; 0), B = item(price: 21), C }",
    "design": "choices A vs B, B vs C (and, on lines of their own, sessions 20 and the like)",
    "states": "states { 111, 1?2, A > B > C, tired = 112 }",
    "parameters": "parameters { e = 0.1 in 0..0.5 by condition }",
    "derived": "derived { cyclic = prob[intransitive] }",
    "mixture": "mixture per session { 111: a, 222: rest }",
    "transitions": "transitions per session { 111 -> 221: p }",
    "rates": "rates { 111 <-> 221: r }",
    "start": "start { 111: 1 }",
    "errors": "errors { all: e, AB when 1: f } or errors matrix { 1: [0.9, 0.1], 2: [0.2, 0.8] }",
    "constraints": "constraints { prob[111] = 0, p <= q }",
    "binary": "binary { for a, b, c: P(a, b) >= 0.5 implies P(a, c) >= P(b, c) }",
}
_LOOKALIKES = {
    **dict.fromkeys("\u2212\u2013\u2014", "-"),
    **dict.fromkeys("\u00d7\u00b7", "*"),
    "\u2264": "<=",
    "\u2265": ">=",
    "\u2260": "!=",
    "\u2192": "->",
    "\u2194": "<->",
    "\u2026": "..",
    "\u221e": "inf",
    "&": "and",
    "&&": "and",
    "|": "or",
    "||": "or",
    "!": "not",
}
_HABITS = (
    (r"\d,\d+$", "write numbers with a decimal point and no separators: 0.5, 10000"),
    (r"\*\*$", "a power is written with ^"),
    (r"(^|\s)/[/*]?$|//$", "a comment starts with #"),
    (r"=[<>]$", "write <= or >=, or -> for an edge"),
    (r"\d\.$", "put a digit after the decimal point; a range is written 0..1"),
    (r"\b[\d.]+[^\W\d]\w*$", "a product needs its *, and a name cannot start with a digit"),
)
_OWN_LINE = "in design, each entry needs a line of its own"
_KINDS = {"NAME": "a name", "NUMBER": "a number", "STRING": "text in quotes"}
_ARITHMETIC = {"+", "-", "*", "/", "^", "==", "!=", "<", "<=", ">", ">=", "and", "or", "implies"}


def too_long(file: str) -> SpecError:
    message = f"a spec may hold at most {limits.SPEC_BYTES:,} bytes"
    return SpecError(message, Span(file), "if this is a data file, give the spec before it")


def verify_version(source: Source, first: list[Token]) -> None:
    """A newer language may not parse at all, so its version is read before anything else."""
    if len(first) > 1 and first[0].text == "marter" and first[1].kind == "number":
        version = first[1]
        if version.text != VERSION:
            raise SpecError(
                f"this spec is written in marter {version.text[:20]}; "
                f"this program reads marter {VERSION}",
                source.span(version.start, version.end),
                "upgrade marterdsl",
            )


def verify_token(source: Source, token: Token) -> None:
    text = token.text
    if token.kind == "string" and CONTROL.search(text):
        message, hint = "this text holds a control character", "remove it"
    elif token.kind == "name" and not text.isidentifier():
        message = f"{text[:40]} is not a valid name"
        hint = "use letters, digits and _; a power is ^"
    elif token.kind == "name" and len(text) > limits.NAME:
        message, hint = f"a name may have at most {limits.NAME} characters", "shorten it"
    elif token.kind != "stray":
        return
    elif text[0] == '"':
        message, hint = "this text has no closing quote", 'end it with " on the same line'
    elif text[0] in "'\u2018\u2019\u201c\u201d":
        message, hint = "these are not the quotes that a spec uses", 'write plain double quotes: "'
    else:
        shown = text if text.isprintable() else f"the character U+{ord(text[0]):04X}"
        plain = _LOOKALIKES.get(text, unicodedata.normalize("NFKC", text))
        message = f"{shown} has no meaning in a spec"
        hint = f"write {plain}" if plain != text else "remove it, or start a comment with #"
        hint = "write a share as a decimal: 0.5" if text == "%" else hint
    raise SpecError(message, source.span(token.start, token.end), hint)


def dangling_signs(source: Source, statement: Statement) -> Iterator[Diagnostic]:
    """A line that starts with a sign would parse as a new entry, but may mean to go on."""
    if statement.keyword in ("constraints", "binary"):
        for entry in statement.entries[1:]:
            first = entry.tokens[0]
            if first.text in ("-", "+") and not entry.after_comma:
                entry.broken = True
                yield Diagnostic(
                    f"a line that starts with {first.text} may or may not continue the one above",
                    source.span(first.start, first.end),
                    f"end the line above with the {first.text} to go on, or with a comma to stop",
                )


def unexpected(
    source: Source, statement: Statement, before: list[Token], token: Token, expected: set[str]
) -> SpecError:
    """`before` are the entry's earlier tokens; `expected` the words and kinds that could follow."""
    span = source.span(token.start, token.end)
    if statement.keyword not in STATEMENTS:
        first = statement.head.tokens[0]
        hint = did_you_mean(first.text[:40], STATEMENTS) or f"use one of {', '.join(STATEMENTS)}"
        hint = "a comment starts with #" if first.text in ("/", "-", ";") else hint
        where = source.span(first.start, first.end)
        return SpecError(f"no block or statement starts with {first.text[:40]}", where, hint)
    found = f"`{token.text[:40]}`" if token.text else "the end of the entry"
    advice = _advice(source, statement.keyword, before, token, expected)
    hint = advice or f"the form is: {_EXAMPLES[statement.keyword]}"
    return SpecError(f"expected {_list(expected)}, but found {found}", span, hint)


def _advice(
    source: Source, block: str, before: list[Token], token: Token, expected: set[str]
) -> str | None:
    written = source.text[max(token.start - 20, 0) : token.end]
    if token.text == "," or not token.text:
        written += source.text[token.end : token.end + 1].strip()
    for pattern, advice in _HABITS:
        if re.search(pattern, written[written.rfind("\n") + 1 :].split(", ")[-1]):
            return advice
    if block == "design" and token.kind == "number" and before and before[-1].text in limits.SIZES:
        return _OWN_LINE
    if block == "design" and token.text in ("=", ":") and len(before) == 1:
        return f"leave out the {token.text}"
    if token.text in OPERATOR_WORDS and "NAME" in expected and (before or token.text == "by"):
        return f"{token.text} is a word of the language, and cannot be a name"
    if not before and token.text in _ARITHMETIC | OPERATOR_WORDS | {"->", "<->"}:
        return "to continue a line, put the operator at the end of the line above"
    if token.text == ";" and not any(earlier.text == "(" for earlier in before):
        return "entries end at a newline or a comma"
    if block == "design" and before and before[0].text != "choices" and token.text == ",":
        return _OWN_LINE
    if token.kind == "name":
        return did_you_mean(token.text[:40], [word for word in expected if word.islower()])
    return None


def _list(expected: set[str]) -> str:
    """The expected tokens in words. Many operators are summed up as "an operator"."""
    if "NAME" in expected and "(" in expected:
        return "a value" if "-" in expected else "a pattern, a name or a set"
    operators = expected & _ARITHMETIC if len(expected) > 4 else set()
    if operators:
        expected = (
            expected
            - operators
            - ({"=", "in", "not", "when", "(", "[", "."} if "*" in expected else {"("})
        )
    if "NAME" in expected:
        expected = expected - {"STRING"}
    words = [_KINDS.get(word, f"`{word}`") for word in sorted(expected - {"_END", "}", "$END"})]
    words += ["an operator"] if operators else []
    words += ["the end of the entry"] if "_END" in expected else []
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
