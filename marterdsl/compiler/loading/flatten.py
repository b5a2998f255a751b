"""Writing a spec, with all that it extends and uses, as one text."""

from collections.abc import Iterator
from functools import lru_cache

from marterdsl.compiler.loading.spec import IMPORTS, Spec, every
from marterdsl.language.format import format_source, statement_lines
from marterdsl.language.syntax import ast
from marterdsl.language.syntax.layout import Statement, lay_out
from marterdsl.language.syntax.mistakes import VERSION
from marterdsl.language.syntax.source import Source
from marterdsl.language.syntax.tokens import quote, string

_REPLACED = (ast.Version, *IMPORTS)


def flatten(spec: Spec) -> str:
    """Each model follows the one that it is built `from`, so a special case keeps its parent."""
    lineage = [spec]
    while lineage[0].base:
        lineage.insert(0, lineage[0].base)
    versioned = any(every(ast.Version, model.statements) for model in lineage)
    lines = [f"marter {VERSION}"] if versioned else []
    for model in lineage:
        lines += ["", *_section(model)]
    return format_source(Source(spec.name, "\n".join(lines)))


def _section(spec: Spec) -> Iterator[str]:
    replaced = [_statement(tree).head for tree in spec.statements if isinstance(tree, _REPLACED)]
    yield from (line for head in replaced for line in [*head.above, head.beside] if line)
    title = f" {string(spec.title)}" if spec.title is not None else ""
    base = f" from {quote(spec.base.name)}" if spec.base else ""
    yield f"model {quote(spec.name)}{title}{base}"
    others = [tree for tree in spec.statements if not isinstance(tree, (*_REPLACED, ast.Cite))]
    for tree in [*every(ast.Cite, spec.statements), *spec.used.values(), *others]:
        yield from statement_lines(_statement(tree))
    *_, last, end = _statements(spec.statements[-1].source).values()
    yield from end.head.above if last is _statement(spec.statements[-1]) else ()


def _statement(tree: ast.Statement) -> Statement:
    return _statements(tree.source)[tree.start]


@lru_cache(maxsize=4)
def _statements(source: Source) -> dict[int, Statement]:
    """A file's statements by their offsets. The comments that end the file come last."""
    return {s.head.tokens[0].start if s.head.tokens else -1: s for s in lay_out(source)[0]}
