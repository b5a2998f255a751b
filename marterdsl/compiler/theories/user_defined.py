"""The body of a theory that a spec defines."""

from collections.abc import Mapping

from marterdsl.compiler.blocks.design import Design
from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.problems import Problems, unknown
from marterdsl.compiler.theories import builtin
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.algebra import Algebra
from marterdsl.model.graph import Op
from marterdsl.support.diagnostics import SpecError

_VECTORS = ("x", "p")
_REDUCTIONS = ("sum", "min", "max")


def argument_names(theory: Tree) -> list[str]:
    return [name.word for signature in theory.every("signature") for name in signature.parts]


def verify_theory(theory: Tree, problems: Problems) -> None:
    """Report what is wrong with a theory whatever the stimuli, used or not."""
    name, names = theory.parts[0], argument_names(theory)
    if name.word in (*builtin.NAMES, "hull"):
        problems.report(name.error(f"{name.word} is built in", "give this theory another name"))
    if len(set(names)) < len(names):
        problems.report(theory.parts[1].error("an argument is named twice", "rename one"))
    algebra = Algebra()
    arguments = {name: algebra.add(Op.COVARIATE, payload=name) for name in names}
    if "prefers" in theory.marks:
        TheoryBody(algebra, problems, None, arguments, {"first": "", "second": ""}).truth(
            theory.parts[-1]
        )
    else:
        TheoryBody(algebra, problems, None, arguments, {"own": ""}).lower(theory.parts[-1])


class TheoryBody(Expressions):
    """`stimuli` names the one that a utility values ("own"), or a rule's "first" and "second".

    With no design, any attribute stands for an unknown number.
    """

    def __init__(
        self,
        algebra: Algebra,
        problems: Problems,
        design: Design | None,
        arguments: Mapping[str, int],
        stimuli: Mapping[str, str],
    ) -> None:
        super().__init__(algebra, problems)
        self._design, self._arguments, self._stimuli = design, arguments, stimuli
        self._branch: int | None = None

    def name(self, tree: Tree) -> int:
        if tree.word in self._arguments:
            return self._arguments[tree.word]
        if "own" not in self._stimuli:
            hint = f"for an attribute, write first.{tree.word} or second.{tree.word}"
            raise unknown(tree, "an argument of this theory", self._arguments, hint)
        return self._attribute("own", tree)

    def member(self, tree: Tree) -> int:
        side, name = tree.parts
        if "own" in self._stimuli:
            hint = f"write {name.word} alone, or compare two stimuli with prefers"
            raise tree.error("a utility sees one stimulus and the theory's arguments only", hint)
        if side.word not in self._stimuli:
            raise unknown(side, "known in a theory", self._stimuli)
        return self._attribute(side.word, name)

    def not_a_number(self, tree: Tree) -> SpecError:
        hint = "pass what it needs as an argument"
        return tree.error("a theory sees only its arguments and the stimuli's attributes", hint)

    def call(self, tree: Tree) -> int:
        function, *arguments = tree.parts
        if not _reduces(tree):
            if function.word == "sum":
                raise tree.error("sum takes one argument", "write sum(p * x)")
            return super().call(tree)
        outer, terms = self._branch, []
        for branch in range(self._length(tree, arguments[0])):
            self._branch = branch
            terms.append(self.lower(arguments[0]))
        self._branch = outer
        if function.word == "sum":
            return self.algebra.total(terms)
        return self.algebra.join(Op.MIN if function.word == "min" else Op.MAX, terms)

    def _length(self, call: Tree, inside: Tree) -> int:
        """The number of branches that a sum runs over."""
        sides, pending = set(), [inside]
        while pending:
            tree = pending.pop()
            self.problems.spend(1, call)
            if tree.kind == "member":
                sides |= {tree.parts[0].word} if tree.parts[1].word in _VECTORS else set()
            elif tree.is_name(*_VECTORS) and tree.word not in self._arguments:
                sides.add("own")
            elif not _reduces(tree):
                pending += tree.parts
        if not sides:
            message = f"{call.parts[0].word} of one argument runs over a gamble's branches"
            raise call.error(message, "use x or p in it, as in sum(p * x)")
        if self._design is None or not sides <= self._stimuli.keys():
            return 1
        names = sorted(self._stimuli[side] for side in sides)
        lengths = {len(self._design.stimuli[name].branches) for name in names}
        if 0 in lengths or len(lengths) > 1:
            needed = "gambles" if 0 in lengths else "gambles with equally many branches"
            message = f"this needs {needed}, which is not so for {' and '.join(names)}"
            raise call.error(
                message, "describe the stimuli with gamble(...), and sum over each alone"
            )
        return lengths.pop()

    def _attribute(self, side: str, name: Tree) -> int:
        if self._design is None:
            return self.algebra.add(Op.COVARIATE, payload=(side, name.word))
        stimulus = self._design.stimuli[self._stimuli[side]]
        if name.word in _VECTORS and stimulus.branches:
            if self._branch is None:
                message = f"{name.word} has a value for each branch"
                raise name.error(message, "use it inside sum(...), min(...) or max(...)")
            return self.algebra.constant(stimulus.branches[self._branch][_VECTORS.index(name.word)])
        if name.word not in stimulus.attributes and side == "own":
            anywhere = any(name.word in other.attributes for other in self._design.stimuli.values())
            what = (
                f"an attribute of {self._stimuli[side]}"
                if anywhere
                else "an argument or an attribute"
            )
            raise unknown(name, what, [*self._arguments, *stimulus.attributes], None)
        return self.algebra.constant(self._design.attribute(self._stimuli[side], name))


def _reduces(tree: Tree) -> bool:
    return tree.kind == "call" and len(tree.parts) == 2 and tree.parts[0].word in _REDUCTIONS
