"""Writing a spec, with all that it extends and uses, as one text."""

from collections.abc import Iterator
from functools import lru_cache

from marterdsl.compiler.loading.spec import Spec
from marterdsl.language.format import format_source, statement_lines
from marterdsl.language.syntax.layout import Statement, lay_out
from marterdsl.language.syntax.mistakes import VERSION
from marterdsl.language.syntax.tokens import quote, string
from marterdsl.language.syntax.tree import Source, Tree

_REPLACED = ("version", "model", "base", "use")


def flatten(spec: Spec) -> str:
    """Each model follows the one that it is built `from`, so a special case keeps its parent."""
    lineage = [spec]
    while lineage[0].base:
        lineage.insert(0, lineage[0].base)
    versioned = any(tree.kind == "version" for model in lineage for tree in model.statements)
    lines = [f"marter {VERSION}"] if versioned else []
    for model in lineage:
        lines += ["", *_section(model)]
    return format_source(Source(spec.name, "\n".join(lines)))


def _section(spec: Spec) -> Iterator[str]:
    replaced = [_statement(tree).head for tree in spec.statements if tree.kind in _REPLACED]
    yield from (line for head in replaced for line in [*head.above, head.beside] if line)
    title = f" {string(spec.title)}" if spec.title is not None else ""
    yield f"model {quote(spec.name)}{title}" + (
        f" from {quote(spec.base.name)}" if spec.base else ""
    )
    own = [tree for tree in spec.statements if tree.kind not in _REPLACED]
    cites = [tree for tree in own if tree.kind == "cite"]
    for tree in [*cites, *spec.used.values(), *(tree for tree in own if tree.kind != "cite")]:
        yield from statement_lines(_statement(tree))
    *_, last, end = _statements(spec.statements[-1].source).values()
    yield from end.head.above if last is _statement(spec.statements[-1]) else ()


def _statement(tree: Tree) -> Statement:
    return _statements(tree.source)[tree.start]


@lru_cache(maxsize=4)
def _statements(source: Source) -> dict[int, Statement]:
    """By where each starts; the comments that end the file come last."""
    return {s.head.tokens[0].start if s.head.tokens else -1: s for s in lay_out(source)[0]}
