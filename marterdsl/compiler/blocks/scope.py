"""Lowering the expressions of a model, which may use its parameters, states and choices."""

from collections.abc import Sequence

from marterdsl.compiler.blocks.builtins import built_in
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.translate import Expressions
from marterdsl.compiler.problems import follow_on, unknown
from marterdsl.compiler.symbols import Kind
from marterdsl.language.syntax import ast
from marterdsl.model.choice import Choice
from marterdsl.model.components import Hull
from marterdsl.model.graph import Op, Reference

_MISPLACED = {
    "free": "free stands alone after the colon of an edge, a weight or an error rate",
    "rest": "rest stands alone after the colon in a mixture or start, or in a matrix row",
    "inf": "inf can only be the end of a range",
}


class Scope(Expressions):
    """`choice` is set in an entry of errors, and `variables` in a rule of a binary block."""

    def __init__(
        self, context: Context, choice: Choice | None = None, variables: Sequence[str] = ()
    ) -> None:
        super().__init__(context.algebra, context.problems, context.symbols)
        self.context, self.sets, self.states = context, context.sets, context.states
        self._choice, self.variables = choice, variables
        self.derived = context.derived  # A pass runs only after the names that it uses.

    def term(self, tree: ast.Expression) -> int:
        binary = self.context.spec.is_binary
        match tree:
            case ast.Name() if self.symbols.kind(tree) is Kind.BUILT_IN:
                raise tree.error(f"{tree.word} cannot be used here", _MISPLACED[tree.word])
            case ast.Name():
                return self._parameter(tree)
            case ast.Member():
                return self._member(tree)
            case ast.Index() if self.symbols.kind(tree.name) is Kind.BUILT_IN:
                return built_in(self.context, tree)
            case ast.Index():
                return self._parameter(tree.name, self._level(tree))
            case ast.Call(function=ast.Name(word="distance")):
                hint = "write a rule: s -> t where distance(s, t) == 1: p"
                raise tree.error("distance belongs in a rule of transitions or rates", hint)
            case ast.Call(function=ast.Name(word="P")) if not binary:
                hint = "for a state's probability write prob[...]"
                raise tree.error("P(...) belongs in a model with a binary block", hint)
            case ast.Call(function=ast.Name(word="P")):
                return self._choice_probability(tree)
            case ast.Membership() if binary and ast.is_name(ast.ungrouped(tree.subject), "P"):
                node = self.algebra.add(Op.IN_HULL, payload=self.hull(tree), span=tree.span)
                outside = isinstance(tree, ast.NonMembership)
                return self.algebra.apply(Op.NOT, node) if outside else node
        return super().term(tree)

    def _position(self, name: ast.Name) -> int:
        if self.symbols.kind(name) is not Kind.PARAMETER or name.word not in self.context.positions:
            raise follow_on()
        return self.context.positions[name.word]

    def _parameter(self, name: ast.Name, level: tuple[str, ...] | None = None) -> int:
        reference = Reference(self._position(name), level)
        return self.algebra.add(Op.PARAMETER, payload=reference, span=name.span)

    def _level(self, tree: ast.Index) -> tuple[str, ...]:
        """The values of the columns in `e[timed]`."""
        name, by = tree.name.word, self.context.parameters[self._position(tree.name)].by
        if not by:
            hint = f"declare it by a column: {name} by condition"
            raise tree.error(f"{name} has no copies to index", hint)
        words = [s.subject for s in tree.selectors if s.is_plain]
        level = tuple(word.word for word in words if isinstance(word, ast.Word))
        if not len(level) == len(tree.selectors) == len(by):
            hint = f"write {name}[{', '.join(by)}] with the columns' values, quoted if need be"
            raise tree.error(f"{name} takes one value for each of its columns", hint)
        return level

    def _member(self, tree: ast.Member) -> int:
        if tree.owner.word == "data":
            return self.algebra.add(Op.COVARIATE, payload=tree.name.word, span=tree.span)
        if tree.owner.word not in ("first", "second"):
            raise unknown(tree.owner, "known before a dot", ["data", "first", "second"])
        if self._choice is None:
            hint = "use it in an entry of errors, or in a theory's prefers rule"
            raise tree.error(f"there is no choice here for {tree.brief} to refer to", hint)
        design = self.context.spec.design
        stimulus = design.sides(self._choice, tree)[tree.owner.word == "second"]
        return self.algebra.constant(design.attribute(stimulus, tree.name))

    def _choice_probability(self, tree: ast.Call) -> int:
        match tree.arguments:
            case [ast.Name() | ast.String() as first, ast.Name() | ast.String() as second]:
                return self.pair(tree, self._stimulus(first), self._stimulus(second))
            case [ast.Name() | ast.String() as choice]:
                names = [choice.name for choice in self.sets.choices]
                if choice.word not in names:
                    raise unknown(choice, "a choice", names)
                return self.algebra.add(Op.CHOICE, payload=names.index(choice.word), span=tree.span)
        raise tree.error("P takes two stimuli, or one choice", "write P(A, B)")

    def _stimulus(self, tree: ast.Word) -> int | str:
        """A variable's position, or a stimulus's name."""
        if self.symbols.kind(tree) is Kind.STIMULUS_VARIABLE:
            return self.variables.index(tree.word)
        if tree.word not in self.sets.stimuli:
            raise unknown(tree, "a stimulus of the choices", [*self.variables, *self.sets.stimuli])
        return tree.word

    def pair(self, tree: ast.Call, first: int | str, second: int | str) -> int:
        if first == second:
            raise tree.error("a stimulus cannot be paired with itself", "name two different ones")
        named = isinstance(first, str) and isinstance(second, str)
        if named and frozenset((first, second)) not in self.sets.pairs:
            hint = f"add {first} vs {second} to the choices"
            raise tree.error(f"no choice pairs {first} with {second}", hint)
        return self.algebra.add(Op.PAIR, payload=(first, second), span=tree.span)

    def hull(self, tree: ast.Membership) -> Hull:
        hull = tree.collection
        if not isinstance(hull, ast.Hull):
            raise hull.error("P can only be in a hull", f"write P in hull({hull.brief})")
        match hull.parts:
            case [ast.Word(word="transitive")] if self.sets.stimuli:
                return Hull(None, hull.text, hull.span)
        if not (corners := tuple(self.sets.patterns(hull))):
            raise hull.error(f"{hull.brief} has no corners", "give it a set that holds patterns")
        return Hull(corners, hull.text, hull.span)
