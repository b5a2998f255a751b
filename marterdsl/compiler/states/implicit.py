"""The states of a spec that has no states block, and writing them out where they are ambiguous."""

from marterdsl.compiler.loading.loader import read_spec
from marterdsl.compiler.loading.spec import Spec, every
from marterdsl.compiler.resolve import resolve_names
from marterdsl.compiler.symbols import Kind, Symbols
from marterdsl.language.syntax import ast
from marterdsl.language.syntax.source import Source


def mentioned(spec: Spec, symbols: Symbols) -> list[ast.PatternSet]:
    """The sets that the mixture or the edges name."""
    return [end for end in _ends(spec) if symbols.kind(end) is not Kind.STATE_VARIABLE]


def ambiguous_variable(spec: Spec, symbols: Symbols) -> ast.PatternSet | None:
    """A rule's variable that could range over all patterns, or only over those that edges name."""
    named = mentioned(spec, symbols)
    if spec.block(ast.States) or not named or any(ast.is_name(end, "all") for end in named):
        return None
    return next((end for end in _ends(spec) if symbols.kind(end) is Kind.STATE_VARIABLE), None)


def states_block(spec: Spec, symbols: Symbols) -> str:
    """The block that lists the states that the process names, in the same order."""
    written = (end.source.text[end.start : end.end] for end in mentioned(spec, symbols))
    return f"states {{ {', '.join(dict.fromkeys(written)) or 'all'} }}"


def with_explicit_states(source: Source) -> Source:
    """Give each ambiguous model of a file the states block that keeps its hash from version 0.1.

    A model that replaces the process of an ambiguous one gets its own block too. Otherwise it
    would inherit the block that is written for its base, and so change its states.
    """
    text, spec = source.text, read_spec(source)
    lineage = [spec]
    while lineage[-1].base:
        lineage.append(lineage[-1].base)
    if spec.lost_forms:
        return source
    symbols = [resolve_names(model) for model in lineage]
    ambiguous = list(map(ambiguous_variable, lineage, symbols))
    for at, model in enumerate(lineage):  # From the end of the file, so that offsets stay valid.
        own = [tree for tree in every(ast.Process, model.statements) if tree.source is source]
        if own and any(ambiguous[at:]) and not model.block(ast.States):
            text = _inserted(text, own[0].start, states_block(model, symbols[at]))
    return Source(source.file, text, code_page=source.code_page)


def _ends(spec: Spec) -> list[ast.PatternSet]:
    process = spec.block(ast.Process)
    return [
        end
        for entry in (process.body.parts if process and process.body else ())
        for end in (entry.path.parts if isinstance(entry, ast.Edge) else [entry.states])
    ]


def _inserted(text: str, offset: int, statement: str) -> str:
    """Put a statement before the one at the offset, and before the comments on top of that."""
    *above, indent = text[:offset].split("\n")
    if indent.strip():
        return f"{text[:offset]}\n{statement}\n{text[offset:]}"
    at = len(above)
    while at and above[at - 1].lstrip().startswith("#"):
        at -= 1
    return "\n".join([*above[:at], statement, *above[at:], text[offset:]])
