"""Telling the parts of a spec's text apart, for colour."""

from marterdsl.language.syntax.ast import STATEMENTS
from marterdsl.language.syntax.tokens import OPERATOR_WORDS, tokenize

KEYWORDS = frozenset(
    {*STATEMENTS, *OPERATOR_WORDS, "for", "from", "utility", "prefers", "per", "matrix", "free"}
    | {"rest", "choices", "replicates", "sessions", "participants", "all", "pairs", "of"}
    | {"transitive", "intransitive", "hull", "inf", "case"}
)
_PUNCTUATION = frozenset("()[]{},;:.")


def highlight(text: str) -> list[tuple[str, str]]:
    """(kind, text) parts that join to the text, whatever it is.

    The kinds are keyword, number, string, comment, name, operator and plain.
    """
    parts = []
    for kind, part, _ in tokenize(text):
        if kind == "name" and part in KEYWORDS:
            parts.append(("keyword", part))
        elif kind == "symbol" and part not in _PUNCTUATION:
            parts.append(("operator", part))
        else:
            parts.append(
                (kind if kind in ("name", "number", "string", "comment") else "plain", part)
            )
    return parts
