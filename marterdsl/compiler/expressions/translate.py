"""Lowering an expression's syntax tree to nodes of the expression graph."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

from marterdsl.compiler.problems import Problems, follow_on, unknown
from marterdsl.compiler.symbols import Kind, Symbols, Unit
from marterdsl.language.syntax import ast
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
_PRODUCTS = {"*": Op.MULTIPLY, "/": Op.DIVIDE, "^": Op.POWER}
_ORDERS = {"<": Op.LESS, ">": Op.LESS, "<=": Op.AT_MOST, ">=": Op.AT_MOST}


class Expressions:
    """Lowers constant expressions. A subclass gives meaning to more by overriding `term`."""

    def __init__(self, algebra: Algebra, problems: Problems, symbols: Symbols) -> None:
        self.algebra, self.problems, self.symbols = algebra, problems, symbols
        self.derived: dict[Unit, int] = {}
        self.known: dict[ast.Expression, int] = {}
        """Parts of an expression whose nodes were worked out beforehand."""

    def lower(self, tree: ast.Expression) -> int:
        """The expression's node. A mistake is reported, and gives the faulty node."""
        if tree in self.known:
            return self.known[tree]
        self.problems.spend(16, tree)
        try:
            return self._lower(tree)
        except (SpecError, ArithmeticError) as error:
            self.problems.report(error, tree)
            return self.algebra.faulty

    def truth(self, tree: ast.Expression) -> int:
        node = self.lower(tree)
        if self.algebra.is_truth(node):
            return node
        hint = "compare it with something, using >=, = or the like"
        message = f"{tree.brief} is a number, where a condition is needed"
        self.problems.report(tree.error(message, hint))
        return self.algebra.faulty

    def number(self, tree: ast.Expression) -> Number:
        if (value := self.algebra.value(self.lower(tree))) is None:
            raise follow_on()
        return value

    def bounds(self, tree: ast.Range) -> tuple[Number, Number]:
        """The ends of a range, either of which may be infinite."""
        infinite = {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
        ends = tree.lower, tree.upper
        lower, upper = (infinite.get(end.text.replace(" ", "")) or self.number(end) for end in ends)
        if lower > upper or lower == math.inf or upper == -math.inf:
            raise tree.error(f"the range {tree.brief} is empty", "put its lower end first")
        return lower, upper

    def term(self, tree: ast.Expression) -> int:
        """Lower a name, a call, or another form whose meaning depends on where it stands."""
        if isinstance(tree, ast.Call):
            return self._call(tree)
        if isinstance(tree, ast.Membership):
            hint = "t in S belongs in a rule over states, and P in hull(S) in a binary block"
            raise tree.error("in has no meaning here", hint)
        raise self.not_a_number(tree)

    def not_a_number(self, tree: ast.Expression) -> SpecError:
        if ast.is_name(tree, "inf"):
            return tree.error("inf can only be the end of a range", "write a number")
        message = f"a number is needed here, not {tree.brief}"
        return tree.error(message, "write one, such as 0.1 or 1/3")

    def _lower(self, tree: ast.Expression) -> int:
        algebra, span = self.algebra, tree.span
        match tree:
            case ast.Number():
                return algebra.constant(literal(tree), span)
            case ast.Name() if self.symbols.kind(tree) is Kind.UNRESOLVED:
                raise follow_on()
            case ast.Name() if isinstance(entry := self.symbols.definition(tree), ast.Definition):
                return self._derived(entry)
            case ast.Group():
                return self.lower(tree.inner)
            case ast.Signed():
                return self._sum(tree, [tree.sign], [tree.operand])
            case ast.Sum():
                return self._sum(tree, ["+", *tree.operators], tree.parts)
            case ast.Product(parts=[first, *others]) | ast.Power(parts=[first, *others]):
                node = self.lower(first)
                for operator, part in zip(tree.operators, others, strict=True):
                    node = algebra.apply(_PRODUCTS[operator], node, self.lower(part), span=span)
                return node
            case ast.Comparison():
                return self._comparison(tree)
            case ast.Negation():
                return algebra.apply(Op.NOT, self.truth(tree.operand), span=span)
            case ast.Conjunction():
                return algebra.join(Op.AND, [self.truth(part) for part in tree.parts], span)
            case ast.Disjunction():
                return algebra.join(Op.OR, [self.truth(part) for part in tree.parts], span)
            case ast.Implication():
                unless = algebra.apply(Op.NOT, self.truth(tree.premise), span=span)
                return algebra.apply(Op.OR, unless, self.truth(tree.conclusion), span=span)
        return self.term(tree)

    def _derived(self, definition: ast.Definition) -> int:
        """What a name needs is lowered before it, so that a long chain takes no recursion."""
        if definition not in self.derived:
            for unit in self.symbols.in_order([definition], self.derived):
                if isinstance(unit, ast.Definition):
                    self.derived[unit] = self.lower(unit.value)
        if self.derived[definition] == self.algebra.faulty:
            raise follow_on()
        return self.derived[definition]

    def _call(self, tree: ast.Call) -> int:
        name = tree.function.word
        if name not in FUNCTIONS:
            hint = "write log for ln" if name == "ln" else None
            raise unknown(tree.function, "a function", FUNCTIONS, hint)
        op, arguments = FUNCTIONS[name], [self.lower(part) for part in tree.arguments]
        several = op in (Op.MIN, Op.MAX)
        if several != (len(arguments) > 1):
            wanted, form = ("two or more arguments", "a, b") if several else ("one argument", "a")
            raise tree.error(f"{name} takes {wanted}", f"write {name}({form})")
        if several:
            return self.algebra.join(op, arguments, tree.span)
        return self.algebra.apply(op, *arguments, span=tree.span)

    def _sum(self, tree: ast.Node, signs: Sequence[str], parts: Sequence[ast.Expression]) -> int:
        signed: dict[str, list[int]] = {"+": [], "-": []}
        for sign, part in zip(signs, parts, strict=True):
            signed[sign].append(self.lower(part))
        added, taken = (self.algebra.total(signed[sign], tree.span) for sign in "+-")
        return self.algebra.apply(Op.SUBTRACT, added, taken, span=tree.span)

    def _comparison(self, tree: ast.Comparison) -> int:
        sides, links = [self.lower(part) for part in tree.parts], []
        for operator, left, right in zip(tree.operators, sides, sides[1:], strict=False):
            ordered = (right, left) if operator[0] == ">" else (left, right)
            link = self.algebra.apply(_ORDERS.get(operator, Op.EQUAL), *ordered, span=tree.span)
            links.append(self.algebra.apply(Op.NOT, link) if operator == "!=" else link)
        return self.algebra.join(Op.AND, links, tree.span)


def terms(tree: ast.Node, variables: Collection[str] = ()) -> Iterator[ast.Expression]:
    """The operands that are left below all arithmetic, logic and built-in functions.

    A comparison with one of an edge's `variables` is about states, so it counts as one operand.
    """
    match tree:
        case ast.Call() if tree.function.word in FUNCTIONS:
            for argument in tree.arguments:
                yield from terms(argument, variables)
        case ast.Word() | ast.Member() | ast.Index() | ast.Call() | ast.Membership():
            yield tree
        case ast.Comparison() if any(ast.is_name(part, *variables) for part in tree.parts):
            yield tree
        case _:
            for child in tree.children:
                yield from terms(child, variables)


def literal(tree: ast.Number) -> Fraction:
    word = tree.word
    exponent = word.lower().partition("e")[2]
    if len(word) > limits.DIGITS:
        raise tree.error(f"a number may have at most {limits.DIGITS} characters", "round it")
    if "?" in word:
        hint = f"its probability is prob[{word}]"
        raise tree.error(f"{word} is a pattern, where a number is needed", hint)
    if re.match(r"0\d", word):
        hint = "write numbers with a decimal point and no separators: 0.05, 1000"
        raise tree.error(f"a number cannot start with a zero, as {word} does", hint)
    if abs(int(exponent or 0)) > limits.EXPONENT or abs(float(word)) > 1e305:
        raise tree.error(f"an exponent may be at most {limits.EXPONENT}", "rescale the number")
    return Fraction(Decimal(word))
