"""Telling the parts of a spec's text apart, for colour."""

from marterdsl.language.syntax.tokens import OPERATOR_WORDS, STATEMENTS, tokenize

KEYWORDS = frozenset(
    {*STATEMENTS, *OPERATOR_WORDS, "for", "from", "utility", "prefers", "per", "matrix", "free"}
    | {"rest", "choices", "replicates", "sessions", "participants", "all", "pairs", "of"}
    | {"transitive", "intransitive", "hull", "inf"}
)
_PUNCTUATION = frozenset("()[]{},;:.")


def highlight(text: str) -> list[tuple[str, str]]:
    """(kind, text) pieces that join to the text, whatever it is.

    The kinds are keyword, number, string, comment, name, operator and plain.
    """
    pieces = []
    for kind, piece, _ in tokenize(text):
        if kind == "name" and piece in KEYWORDS:
            pieces.append(("keyword", piece))
        elif kind == "symbol" and piece not in _PUNCTUATION:
            pieces.append(("operator", piece))
        else:
            pieces.append(
                (kind if kind in ("name", "number", "string", "comment") else "plain", piece)
            )
    return pieces
