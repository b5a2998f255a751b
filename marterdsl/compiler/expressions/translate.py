"""Turning an expression's tree into graph nodes. What its names mean is left to subclasses."""

import math
import re
from fractions import Fraction

from marterdsl.compiler.problems import Problems, follow_on, unknown
from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.model.algebra import Algebra
from marterdsl.model.graph import Op
from marterdsl.model.linear import Number
from marterdsl.support.diagnostics import SpecError

FUNCTIONS = {
    "min": Op.MIN,
    "max": Op.MAX,
    "abs": Op.ABS,
    "exp": Op.EXP,
    "log": Op.LOG,
    "sqrt": Op.SQRT,
    "logistic": Op.LOGISTIC,
    "logit": Op.LOGIT,
    "Phi": Op.PHI,
    "invPhi": Op.INVERSE_PHI,
}


class Expressions:
    """Used as it is, it takes numbers only."""

    def __init__(self, algebra: Algebra, problems: Problems) -> None:
        self.algebra, self.problems = algebra, problems
        self.known: dict[Tree, int] = {}
        """Parts of an expression whose nodes were worked out beforehand."""

    def lower(self, tree: Tree) -> int:
        """The node; a mistake is reported and gives the faulty node."""
        if tree in self.known:
            return self.known[tree]
        self.problems.spend(16, tree)
        with self.problems.noting(tree):
            return self._lower(tree)
        return self.algebra.faulty

    def truth(self, tree: Tree) -> int:
        node = self.lower(tree)
        if self.algebra.is_truth(node):
            return node
        message = f"{tree.brief} is a number, where a condition is needed"
        self.problems.report(
            tree.error(message, "compare it with something, using >=, = or the like")
        )
        return self.algebra.faulty

    def number(self, tree: Tree) -> Number:
        node = self.lower(tree)
        if node == self.algebra.faulty:
            raise follow_on()
        if (value := self.algebra.value(node)) is None:
            raise self.not_a_number(tree)
        return value

    def bounds(self, tree: Tree) -> tuple[Number, Number]:
        """The ends of a range, either of which may be infinite."""
        infinite = {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
        lower, upper = (
            infinite.get(end.text.replace(" ", "")) or self.number(end) for end in tree.parts
        )
        if lower > upper or lower == math.inf or upper == -math.inf:
            raise tree.error(f"the range {tree.brief} is empty", "put its lower end first")
        return lower, upper

    def not_a_number(self, tree: Tree) -> SpecError:
        if tree.is_name("inf"):
            return tree.error("inf can only be the end of a range", "write a number")
        return tree.error(
            f"a number is needed here, not {tree.brief}", "write one, such as 0.1 or 1/3"
        )

    def name(self, tree: Tree) -> int:
        raise self.not_a_number(tree)

    def member(self, tree: Tree) -> int:
        raise self.not_a_number(tree)

    def index(self, tree: Tree) -> int:
        raise self.not_a_number(tree)

    def membership(self, tree: Tree) -> int:
        hint = "t in S belongs in a rule over states, and P in hull(S) in a binary block"
        raise tree.error("in has no meaning here", hint)

    def call(self, tree: Tree) -> int:
        function, *written = tree.parts
        if function.word not in FUNCTIONS:
            raise unknown(
                function,
                "a function",
                FUNCTIONS,
                "write log for ln" if function.word == "ln" else None,
            )
        op, arguments = FUNCTIONS[function.word], [self.lower(part) for part in written]
        several = op in (Op.MIN, Op.MAX)
        if several != (len(arguments) > 1):
            wanted, form = ("two or more arguments", "a, b") if several else ("one argument", "a")
            raise tree.error(f"{function.word} takes {wanted}", f"write {function.word}({form})")
        if several:
            return self.algebra.join(op, arguments, tree.span)
        return self.algebra.apply(op, *arguments, span=tree.span)

    def _lower(self, tree: Tree) -> int:
        algebra, parts = self.algebra, tree.parts
        match tree.kind:
            case "number":
                return algebra.constant(literal(tree), tree.span)
            case "name":
                return self.name(tree)
            case "member" | "index" | "call" | "membership":
                node: int = getattr(self, tree.kind)(tree)
                return node
            case "group":
                return self.lower(parts[0])
            case "signed":
                return self._sum(tree, tree.marks)
            case "sum":
                return self._sum(tree, ("+", *tree.marks))
            case "product" | "power":
                return self._product(tree)
            case "comparison":
                return self._comparison(tree)
            case "negation":
                return algebra.apply(Op.NOT, self.truth(parts[0]), span=tree.span)
            case "conjunction" | "disjunction":
                op = Op.AND if tree.kind == "conjunction" else Op.OR
                return algebra.join(op, [self.truth(part) for part in parts], tree.span)
            case "implies":
                unless = algebra.apply(Op.NOT, self.truth(parts[0]), span=tree.span)
                return algebra.apply(Op.OR, unless, self.truth(parts[1]), span=tree.span)
        raise self.not_a_number(tree)

    def _sum(self, tree: Tree, signs: tuple[str, ...]) -> int:
        terms: dict[str, list[int]] = {"+": [], "-": []}
        for sign, part in zip(signs, tree.parts, strict=True):
            terms[sign].append(self.lower(part))
        added, taken = (self.algebra.total(terms[sign], tree.span) for sign in "+-")
        return self.algebra.apply(Op.SUBTRACT, added, taken, span=tree.span)

    def _product(self, tree: Tree) -> int:
        ops = {"*": Op.MULTIPLY, "/": Op.DIVIDE, "^": Op.POWER}
        node = self.lower(tree.parts[0])
        for mark, part in zip(tree.marks, tree.parts[1:], strict=True):
            node = self.algebra.apply(ops[mark], node, self.lower(part), span=tree.span)
        return node

    def _comparison(self, tree: Tree) -> int:
        sides, links = [self.lower(part) for part in tree.parts], []
        for mark, left, right in zip(tree.marks, sides, sides[1:], strict=False):
            op = {"<": Op.LESS, ">": Op.LESS, "<=": Op.AT_MOST, ">=": Op.AT_MOST}.get(
                mark, Op.EQUAL
            )
            ordered = (right, left) if mark[0] == ">" else (left, right)
            link = self.algebra.apply(op, *ordered, span=tree.span)
            links.append(self.algebra.apply(Op.NOT, link) if mark == "!=" else link)
        return self.algebra.join(Op.AND, links, tree.span)


def literal(tree: Tree) -> Fraction:
    word = tree.word
    digits, _, exponent = word.lower().partition("e")
    if len(word) > limits.DIGITS:
        raise tree.error(f"a number may have at most {limits.DIGITS} characters", "round it")
    if "?" in word:
        raise tree.error(
            f"{word} is a pattern, where a number is needed", f"its probability is prob[{word}]"
        )
    if re.match(r"0\d", word):
        hint = "write numbers with a decimal point and no separators: 0.05, 1000"
        raise tree.error(f"a number cannot start with a zero, as {word} does", hint)
    if abs(int(exponent or 0)) > limits.EXPONENT or abs(float(word)) > 1e305:
        raise tree.error(f"an exponent may be at most {limits.EXPONENT}", "rescale the number")
    return Fraction(digits) * Fraction(10) ** int(exponent or 0)


def ungrouped(tree: Tree) -> Tree:
    while tree.kind == "group":
        tree = tree.parts[0]
    return tree
