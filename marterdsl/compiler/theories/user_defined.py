"""The body of a theory that a spec defines."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from itertools import accumulate

from marterdsl.compiler.expressions.translate import FUNCTIONS, Expressions
from marterdsl.compiler.loading.design import Design
from marterdsl.compiler.problems import unknown
from marterdsl.compiler.symbols import Kind
from marterdsl.language.syntax import ast
from marterdsl.model.algebra import Algebra
from marterdsl.model.graph import Op
from marterdsl.support.diagnostics import Span, SpecError

_RANKS = ("better", "worse")
_VECTORS = ("x", "p", *_RANKS)
_REDUCTIONS = ("sum", "min", "max")


class _ExtendedAlgebra(Algebra):
    """Leaves an operation with no finite value to floating-point arithmetic, which has infinities.

    The best branch has `better` = 0, and a weighting function such as Prelec's reaches its value
    there through log(0).
    """

    def apply(self, op: Op, *arguments: int, span: Span | None = None) -> int:
        try:
            return super().apply(op, *arguments, span=span)
        except ArithmeticError:
            return self._grow(op, arguments, span)


def algebra_for(theory: ast.Node | None, spend: Callable[[int], None]) -> Algebra:
    ranked = isinstance(theory, ast.Theory) and any(
        ast.is_name(tree, *_RANKS) for tree in theory.body.walk()
    )
    return _ExtendedAlgebra(spend) if ranked else Algebra(spend)


def verify_theory(theory: ast.Theory, numbers: Expressions) -> None:
    """Report what is wrong with a theory whatever the stimuli, used or not."""
    algebra = Algebra()
    arguments = {a.word: algebra.add(Op.COVARIATE, payload=a.word) for a in theory.arguments}
    if theory.signature and len(arguments) < len(theory.arguments):
        numbers.problems.report(theory.signature.error("an argument is named twice", "rename one"))
    body = partial(TheoryBody, algebra, numbers, None, arguments)
    if isinstance(theory, ast.PreferenceTheory):
        body({"first": "", "second": ""}).truth(theory.body)
    else:
        body({"own": ""}).lower(theory.body)


class TheoryBody(Expressions):
    """`stimuli` names the one that a utility values ("own"), or a rule's "first" and "second".

    With no design, any attribute stands for an unknown number.
    """

    def __init__(
        self,
        algebra: Algebra,
        outer: Expressions,
        design: Design | None,
        arguments: Mapping[str, int],
        stimuli: Mapping[str, str],
    ) -> None:
        super().__init__(algebra, outer.problems, outer.symbols)
        self._design, self._arguments, self._stimuli = design, arguments, stimuli
        self._branch: int | None = None
        self._better = {
            side: list(
                accumulate((p for _, p in design.stimuli[name].branches), initial=Fraction())
            )
            for side, name in stimuli.items()
            if design
        }

    def term(self, tree: ast.Expression) -> int:
        match tree:
            case ast.Name() if self.symbols.kind(tree) is Kind.ARGUMENT:
                return self._arguments[tree.word]
            case ast.Name():
                return self._attribute("own", tree)
            case ast.Member() if "own" in self._stimuli:
                message = "a utility sees one stimulus and the theory's arguments only"
                hint = f"write {tree.name.word} alone, or compare two stimuli with prefers"
                raise tree.error(message, hint)
            case ast.Member() if tree.owner.word not in self._stimuli:
                raise unknown(tree.owner, "known in a theory", self._stimuli)
            case ast.Member():
                return self._attribute(tree.owner.word, tree.name)
            case ast.Call() if _reduces(tree):
                return self._over_branches(tree)
            case ast.Call() if tree.function.word == "sum":
                raise tree.error("sum takes one argument", "write sum(p * x)")
        return super().term(tree)

    def not_a_number(self, tree: ast.Expression) -> SpecError:
        hint = "pass what it needs as an argument"
        return tree.error("a theory sees only its arguments and the stimuli's attributes", hint)

    def _over_branches(self, tree: ast.Call) -> int:
        outer, terms = self._branch, []
        for branch in range(self._length(tree)):
            self._branch = branch
            terms.append(self.lower(tree.arguments[0]))
        self._branch = outer
        if tree.function.word == "sum":
            return self.algebra.total(terms)
        return self.algebra.join(FUNCTIONS[tree.function.word], terms)

    def _length(self, call: ast.Call) -> int:
        """The number of branches that a sum runs over."""
        sides, pending = set(), list[ast.Node](call.arguments)
        while pending:
            tree = pending.pop()
            self.problems.spend(1, call)
            if isinstance(tree, ast.Member):
                sides |= {tree.owner.word} if self._is_vector(tree.owner.word, tree.name) else set()
            elif isinstance(tree, ast.Name) and self.symbols.kind(tree) is not Kind.ARGUMENT:
                sides |= {"own"} if self._is_vector("own", tree) else set()
            elif not _reduces(tree):
                pending += tree.children
        if not sides:
            message = f"{call.function.word} of one argument runs over a gamble's branches"
            raise call.error(message, "use x or p in it, as in sum(p * x)")
        if self._design is None or not sides <= self._stimuli.keys():
            return 1
        names = sorted(self._stimuli[side] for side in sides)
        lengths = {len(self._design.stimuli[name].branches) for name in names}
        if 0 in lengths or len(lengths) > 1:
            needed = "gambles" if 0 in lengths else "gambles with equally many branches"
            message = f"this needs {needed}, which is not so for {' and '.join(names)}"
            hint = "describe the stimuli with gamble(...), and sum over each alone"
            raise call.error(message, hint)
        return lengths.pop()

    def _is_vector(self, side: str, name: ast.Word) -> bool:
        """An item may have an attribute of its own that is called better or worse."""
        if self._design and name.word in _RANKS and side in self._stimuli:
            return name.word not in self._design.stimuli[self._stimuli[side]].attributes
        return name.word in _VECTORS

    def _attribute(self, side: str, name: ast.Word) -> int:
        if self._design is None:
            return self.algebra.add(Op.COVARIATE, payload=(side, name.word))
        stimulus = self._design.stimuli[self._stimuli[side]]
        if name.word in _VECTORS and stimulus.branches:
            if self._branch is None:
                message = f"{name.word} has a value for each branch"
                raise name.error(message, "use it inside sum(...), min(...) or max(...)")
            x, p = stimulus.branches[self._branch]
            better = self._better[side][self._branch]
            values = {"x": x, "p": p, "better": better, "worse": 1 - better - p}
            return self.algebra.constant(values[name.word])
        if name.word not in stimulus.attributes and side == "own":
            anywhere = any(name.word in other.attributes for other in self._design.stimuli.values())
            own = f"an attribute of {self._stimuli[side]}"
            known = [*self._arguments, *stimulus.attributes]
            raise unknown(name, own if anywhere else "an argument or an attribute", known)
        return self.algebra.constant(self._design.attribute(self._stimuli[side], name))


def _reduces(tree: ast.Node) -> bool:
    is_unary = isinstance(tree, ast.Call) and len(tree.arguments) == 1
    return is_unary and ast.is_name(tree.children[0], *_REDUCTIONS)
