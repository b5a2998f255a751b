"""Finding the states that constraints rule out, before the model is built on the rest."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from marterdsl.compiler.constraints.pending import PendingConstraint, written
from marterdsl.compiler.expressions.builtins import members
from marterdsl.compiler.expressions.definitions import Definitions
from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.workspace import Workspace
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.algebra import Algebra
from marterdsl.model.graph import Op
from marterdsl.support.diagnostics import SpecError

Link = tuple[Tree, str, Tree]


class _Probe(Expressions):
    """Sees each state's probability as an unknown of its own, and nothing else that is unknown."""

    def __init__(self, work: Workspace) -> None:
        super().__init__(Algebra(work.problems.spend), work.problems)
        self._work = work
        self._definitions = Definitions(work.spec.derived, lambda: self)

    def _lower(self, tree: Tree) -> int:
        # Mistakes are told when the constraint is compiled in earnest.
        with suppress(SpecError, ArithmeticError):
            return super()._lower(tree)
        return self.algebra.faulty

    def name(self, tree: Tree) -> int:
        return (
            self._definitions.node(tree)
            if tree.word in self._work.spec.derived
            else self.algebra.faulty
        )

    def index(self, tree: Tree) -> int:
        if tree.parts[0].word != "prob" or any(len(part.parts) > 1 for part in tree.parts[1:]):
            return self.algebra.faulty
        states = members(self._work, tree).tolist()
        self.problems.spend(3 * len(states), tree)
        return self.algebra.total([self.algebra.add(Op.CHOICE, payload=state) for state in states])


def remove_states(work: Workspace, constraints: Sequence[Link]) -> dict[Link, str]:
    """Narrow `work.states.kept`. Returns the constraints that then always hold, with their text.

    As probabilities sum to 1, a linear constraint is a weighted sum of them that must be 0, or at
    least 0. If no weight could offset the others, each state that has one must go.
    """
    probe, kept = _Probe(work), work.states.kept
    pending: dict[Link, tuple[PendingConstraint, np.typing.NDArray[np.int8]]] = {}
    for link in constraints:
        with suppress(SpecError, ArithmeticError):
            demand = written(*link, probe)
            form = (
                probe.algebra.linear(demand.node) if demand.node != probe.algebra.faulty else None
            )
            if form is not None:
                signs = np.full(len(kept), (form.offset > 0) - (form.offset < 0), np.int8)
                for leaf, weight in form.coefficients.items():
                    signs[probe.algebra.nodes[leaf].payload] = (weight > -form.offset) - (
                        weight < -form.offset
                    )
                pending[link] = demand, signs
    settled: dict[Link, str] = {}
    while pending:
        before = len(pending)
        for link, (demand, signs) in list(pending.items()):
            work.problems.spend(2 + len(kept) // 1000, link[0])
            if (signs[kept] > 0).any() and ((signs[kept] < 0).any() or not demand.equality):
                continue
            settled[link] = pending.pop(link)[0].text
            if (signs[kept] == 0).any():
                kept &= signs == 0
            elif work.states.complete:
                hint = "no state is left that could satisfy it"
                work.problems.report(SpecError(f"{demand.text} cannot hold", demand.span, hint))
        if len(pending) == before:
            break
    return settled
