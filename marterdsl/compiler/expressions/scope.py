"""What names mean in a model's expressions."""

from collections.abc import Mapping

from marterdsl.compiler.expressions.builtins import built_in
from marterdsl.compiler.expressions.parameters import INDEXED
from marterdsl.compiler.expressions.translate import Expressions, ungrouped
from marterdsl.compiler.problems import follow_on, unknown
from marterdsl.compiler.workspace import Workspace
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.choice import Choice
from marterdsl.model.components import Hull
from marterdsl.model.graph import Op

_MISPLACED = {
    "free": "free stands alone after the colon of an edge, a weight or an error rate",
    "rest": "rest stands alone after the colon in a mixture or start, or in a matrix row",
    "inf": "inf can only be the end of a range",
}


class Scope(Expressions):
    """`choice` is set in an entry of errors, and `variables` in a rule of a binary block."""

    def __init__(
        self,
        work: Workspace,
        choice: Choice | None = None,
        variables: Mapping[str, int | str] | None = None,
    ) -> None:
        super().__init__(work.algebra, work.problems)
        self.work, self._choice, self._variables = work, choice, variables or {}

    def name(self, tree: Tree) -> int:
        spec, word = self.work.spec, tree.word
        if word in self.work.unknowns.faulty:
            raise follow_on()
        if word in self._variables:
            raise tree.error(f"{word} is a stimulus here, not a number", f"write P({word}, ...)")
        if word in spec.parameters:
            return self.work.unknowns.node(tree)
        if word in spec.derived:
            return self.work.definitions.node(tree)
        if word in _MISPLACED:
            raise tree.error(f"{word} cannot be used here", _MISPLACED[word])
        if any(word in parameter.by[1:] for parameter in self.work.unknowns.table):
            message = f"{word} is not declared: after by and a comma, it names a column"
            raise tree.error(message, "declare it on a line of its own")
        hint = f"declare it: parameters {{ {tree.brief} = 0.1 }}"
        raise unknown(tree, "declared", [*spec.parameters, *spec.derived], hint)

    def member(self, tree: Tree) -> int:
        owner, name = tree.parts
        if owner.word == "data":
            return self.algebra.add(Op.COVARIATE, payload=name.word, span=tree.span)
        if owner.word not in ("first", "second"):
            raise unknown(owner, "known before a dot", ["data", "first", "second"])
        if self._choice is None:
            hint = "use it in an entry of errors, or in a theory's prefers rule"
            raise tree.error(f"there is no choice here for {tree.brief} to refer to", hint)
        design = self.work.spec.design
        stimulus = design.sides(self._choice, tree)[owner.word == "second"]
        return self.algebra.constant(design.attribute(stimulus, name))

    def index(self, tree: Tree) -> int:
        name, *selectors = tree.parts
        unknowns = self.work.unknowns
        if name.word in INDEXED:
            return built_in(self.work, tree)
        if name.word in unknowns.faulty:
            raise follow_on()
        if name.word not in unknowns.position:
            raise unknown(
                name, "something that takes an index", [*INDEXED, *self.work.spec.parameters]
            )
        by = unknowns.table[unknowns.position[name.word]].by
        if not by:
            raise tree.error(
                f"{name.word} has no copies to index",
                f"declare it by a column: {name.word} by condition",
            )
        if len(selectors) != len(by) or any(
            len(s.parts) > 1 or s.parts[0].parts for s in selectors
        ):
            hint = f"write {name.word}[{', '.join(by)}] with the columns' values, quoted if need be"
            raise tree.error(f"{name.word} takes one value for each of its columns", hint)
        return unknowns.node(name, tuple(selector.parts[0].word for selector in selectors))

    def call(self, tree: Tree) -> int:
        function = tree.parts[0].word
        if function == "distance":
            hint = "write a rule: s -> t where distance(s, t) == 1: p"
            raise tree.error("distance belongs in a rule of transitions or rates", hint)
        if function != "P":
            return super().call(tree)
        if not self.work.binary:
            raise tree.error(
                "P(...) belongs in a model with a binary block",
                "for a state's probability write prob[...]",
            )
        if len(tree.parts) > 3 or any(
            part.kind not in ("name", "string") for part in tree.parts[1:]
        ):
            raise tree.error("P takes two stimuli, or one choice", "write P(A, B)")
        if len(tree.parts) == 3:
            return self.pair(tree, *map(self._stimulus, tree.parts[1:]))
        names = [choice.name for choice in self.work.choices]
        if tree.parts[1].word not in names:
            raise unknown(tree.parts[1], "a choice", names)
        return self.algebra.add(Op.CHOICE, payload=names.index(tree.parts[1].word), span=tree.span)

    def _stimulus(self, tree: Tree) -> int | str:
        if tree.word in self._variables:
            return self._variables[tree.word]
        if tree.word not in self.work.sets.stimuli:
            raise unknown(
                tree, "a stimulus of the choices", [*self._variables, *self.work.sets.stimuli]
            )
        return tree.word

    def pair(self, tree: Tree, first: int | str, second: int | str) -> int:
        if first == second:
            raise tree.error("a stimulus cannot be paired with itself", "name two different ones")
        if (
            isinstance(first, str)
            and isinstance(second, str)
            and frozenset((first, second)) not in self.work.sets.pairs
        ):
            raise tree.error(
                f"no choice pairs {first} with {second}", f"add {first} vs {second} to the choices"
            )
        return self.algebra.add(Op.PAIR, payload=(first, second), span=tree.span)

    def membership(self, tree: Tree) -> int:
        subject, hull = tree.parts
        if not (self.work.binary and ungrouped(subject).is_name("P")):
            return super().membership(tree)
        if hull.kind != "hull":
            raise hull.error("P can only be in a hull", f"write P in hull({hull.brief})")
        sets = self.work.sets
        if [part.word for part in hull.parts] == ["transitive"] and sets.stimuli:
            corners = None
        elif not (corners := tuple(sets.patterns(hull))):
            raise hull.error(f"{hull.brief} has no corners", "give it a set that holds patterns")
        payload = Hull(corners, hull.text, hull.span)
        node = self.algebra.add(Op.IN_HULL, payload=payload, span=tree.span)
        return self.algebra.apply(Op.NOT, node) if "not" in tree.marks else node
