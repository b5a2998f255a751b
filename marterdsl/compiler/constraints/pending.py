"""What must hold of the parameters: the written constraints, and those that the model implies."""

from collections.abc import Iterator
from typing import NamedTuple

from marterdsl.compiler.expressions.translate import Expressions, ungrouped
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.algebra import Algebra
from marterdsl.model.graph import Op
from marterdsl.support.diagnostics import Span, SpecError


class Subject(NamedTuple):
    """The number that an implied constraint keeps in range."""

    node: int
    name: str
    """With its verb: "the exits of 221 sum to"."""
    hint: str


class PendingConstraint(NamedTuple):
    """`node = 0` or `node >= 0`."""

    node: int
    equality: bool
    text: str
    span: Span | None
    subject: Subject | None = None
    """None for one that was written."""
    routine: bool = False
    """True for the many that a free matrix makes, which need no analysis."""

    def broken(self, value: float | None = None, given: str = "") -> SpecError:
        """`value` is the subject's if it is known, and `given` the values that lead to it."""
        if self.subject is None:
            return SpecError(
                f"{self.text} cannot hold",
                self.span,
                "it contradicts the model, a range or another constraint",
            )
        shown = f"{value:.6g}" if value is not None else "a value that is never allowed"
        return SpecError(
            f"{self.subject.name} {shown}" + (given and f" ({given})"), self.span, self.subject.hint
        )


class Implied:
    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._demands: dict[tuple[int, bool], PendingConstraint] = {}

    def __iter__(self) -> Iterator[PendingConstraint]:
        return iter(self._demands.values())

    def add(
        self,
        subject: Subject,
        mark: str,
        bound: int,
        text: str,
        span: Span | None,
        routine: bool = False,
    ) -> None:
        sides = (bound, subject.node) if mark == "<=" else (subject.node, bound)
        node = self._algebra.apply(Op.SUBTRACT, *sides)
        if node != self._algebra.faulty:
            self._demands.setdefault(
                (node, mark == "="),
                PendingConstraint(node, mark == "=", text, span, subject, routine),
            )


def links(tree: Tree) -> Iterator[tuple[Tree, str, Tree]]:
    """The comparisons that a condition chains or joins with `and`. Other parts have no mark."""
    tree = ungrouped(tree)
    if tree.kind == "conjunction":
        for part in tree.parts:
            yield from links(part)
    elif tree.kind == "comparison":
        yield from zip(tree.parts, tree.marks, tree.parts[1:], strict=False)
    else:
        yield tree, "", tree


def written(left: Tree, mark: str, right: Tree, scope: Expressions) -> PendingConstraint:
    whole = Tree("comparison", (left.source, left.start, right.end))
    if mark in ("<", ">", "!="):
        hint = "an estimate may lie on its bound, so write <= or >="
        raise whole.error(f"a constraint cannot use {mark}", hint)
    if not mark:
        scope.lower(left)
        raise whole.error(
            "a constraint is an equality or an inequality",
            "compare two expressions with =, <= or >=",
        )
    sides = [scope.lower(left), scope.lower(right)]
    node = scope.algebra.apply(
        Op.SUBTRACT, *(sides[::-1] if mark == "<=" else sides), span=whole.span
    )
    return PendingConstraint(node, mark[0] == "=", whole.text, whole.span)
