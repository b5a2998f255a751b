"""Derived names, worked out when first needed, in whatever order they were written."""

from collections.abc import Callable, Iterator, Mapping

from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.problems import Problems
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.algebra import Algebra
from marterdsl.support.wording import listed


class Definitions:
    def __init__(self, derived: Mapping[str, Tree], scope: Callable[[], Expressions]) -> None:
        self._derived, self._scope = derived, scope
        self._nodes: dict[str, int] = {}
        self._open: dict[str, None] = {}

    def node(self, name: Tree) -> int:
        """What a name needs is worked out before it, so that a long chain takes no recursion."""
        scope = self._scope()
        pending: list[tuple[str, Iterator[Tree]]] = [("", iter([name]))]
        while pending:
            current, needs = pending[-1]
            need = next((need for need in needs if need.word not in self._nodes), None)
            if need is None:
                pending.pop()
                if pending:
                    self._nodes.setdefault(current, scope.lower(self._derived[current].parts[1]))
                    del self._open[current]
            elif need.word in self._open:
                names = list(self._open)
                cycle = listed([*names[names.index(need.word) :], need.word]).replace(", ", " -> ")
                message = f"{need.word} is defined by itself: {cycle}"
                scope.problems.report(need.error(message, "make one of these a parameter"))
                self._nodes[need.word] = scope.algebra.faulty
            else:
                self._open[need.word] = None
                pending.append((need.word, self._needs(need.word)))
        return self._nodes[name.word]

    def _needs(self, name: str) -> Iterator[Tree]:
        pending = [self._derived[name].parts[1]]
        while pending:
            tree = pending.pop()
            if tree.kind == "name" and tree.word in self._derived:
                yield tree
            elif tree.kind not in ("index", "member", "membership"):
                pending += tree.parts[tree.kind == "call" :]


class Numbers(Expressions):
    """Numbers, and derived names that stand for numbers."""

    def __init__(self, derived: Mapping[str, Tree], problems: Problems) -> None:
        super().__init__(Algebra(), problems)
        self._derived = derived
        self._definitions = Definitions(derived, lambda: self)

    def name(self, tree: Tree) -> int:
        return self._definitions.node(tree) if tree.word in self._derived else super().name(tree)
