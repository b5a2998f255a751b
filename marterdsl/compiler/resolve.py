"""The pass that builds the symbol table.

It needs no choices and computes no numbers, so it also runs on a spec that is still being typed.
Stimuli and choices may come from the data, so their uses are recorded here and checked later.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from marterdsl.compiler.expressions.translate import terms
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import Halt, twice, unknown
from marterdsl.compiler.symbols import (
    BUILT_IN_SETS,
    INDEXED,
    RESERVED,
    Kind,
    Symbol,
    Symbols,
    Unit,
)
from marterdsl.compiler.theories import builtin
from marterdsl.language.syntax import ast
from marterdsl.model import limits
from marterdsl.support.diagnostics import SpecError
from marterdsl.support.wording import listed

Names = Mapping[str, Symbol]


def resolve_names(spec: Spec) -> Symbols:
    resolver = _Resolver(spec)
    with suppress(Halt):
        resolver.resolve_all()
    return Symbols(resolver.names, resolver.uses, resolver.needs, tuple(resolver.errors))


class _Resolver:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.names: dict[Kind, dict[str, Symbol]] = {kind: {} for kind in Kind}
        self.uses: dict[ast.Node, Symbol] = {}
        self.needs: dict[Unit, dict[ast.Node, Unit]] = defaultdict(dict)
        self.errors: list[SpecError] = []

    def resolve_all(self) -> None:
        spec = self.spec
        self.define_all()
        for theory in spec.theories.values():
            self.theory_body(theory.body, theory, self.local(Kind.ARGUMENT, theory.arguments))
        for parameter in spec.parameters.values():
            self.numbers(parameter.value, parameter.range)
        for definition in spec.derived.values():
            self.expression(definition.value, definition, {})
        for constraint in spec.constraints:
            self.expression(constraint, constraint, {})
        for rule in spec.rules:
            variables = rule.variables.parts if rule.variables else ()
            self.expression(rule.condition, rule, self.local(Kind.STIMULUS_VARIABLE, variables))
        for form, block in spec.blocks.items():
            self.entry(block, form)
        self.break_cycles()

    def define_all(self) -> None:
        spec, stimuli, states = self.spec, self.spec.block(ast.Stimuli), self.spec.block(ast.States)
        for stimulus in stimuli.parts if stimuli else ():
            self.define(Kind.STIMULUS, stimulus.name, stimulus)
        for theory in spec.theories.values():
            self.define(Kind.THEORY, theory.name, theory)
        for parameter in spec.parameters.values():
            self.define(Kind.PARAMETER, parameter.name, parameter)
        for definition in spec.derived.values():
            self.define(Kind.DERIVED, definition.name, definition)
        for state in states.parts if states else ():
            if isinstance(state, ast.NamedState):
                self.define(Kind.STATE, state.name, state)
        for name, place in spec.design.places.items():
            self.names[Kind.CHOICE][name] = Symbol(Kind.CHOICE, name, place)

    def define(self, kind: Kind, name: ast.Word, entry: ast.Node) -> None:
        word = name.word
        symbol = self.uses[name] = self.names[kind].setdefault(word, Symbol(kind, word, entry))
        if kind in (Kind.PARAMETER, Kind.DERIVED) and word in RESERVED:
            self.errors.append(name.error(f"{word} is built in", "choose another name"))
        elif kind is Kind.DERIVED and word in self.spec.parameters:
            hint = f"to tie it, write {word} = ... in constraints"
            self.errors.append(name.error(f"{word} is both a parameter and a derived name", hint))
        elif kind is Kind.THEORY and word in (*builtin.NAMES, "hull"):
            self.errors.append(name.error(f"{word} is built in", "give this theory another name"))
        elif kind is Kind.STATE and word in BUILT_IN_SETS:
            del self.names[kind][word]
            self.reject(name, name.error(f"{word} is built in", "give the state another name"))
        elif kind is Kind.STATE and symbol.definition and symbol.definition is not entry:
            self.reject(name, twice(name, f"the state {word}", symbol.definition))

    def local(self, kind: Kind, names: Iterable[ast.Word]) -> Names:
        """Define the variables or arguments of one entry."""
        scope: dict[str, Symbol] = {}
        for name in names:
            self.uses[name] = scope.setdefault(name.word, Symbol(kind, name.word, name))
        return scope

    def bind(self, tree: ast.Node, *scopes: Names, built_in: Iterable[str] = ()) -> bool:
        """Link a name to the first of the scopes that has it. False if none does."""
        if isinstance(tree, ast.Word):
            if found := next((scope[tree.word] for scope in scopes if tree.word in scope), None):
                self.uses[tree] = found
            elif tree.word in built_in:
                self.uses[tree] = Symbol(Kind.BUILT_IN, tree.word)
            elif tree.word in self.spec.lost_names:
                self.uses[tree] = Symbol(Kind.UNRESOLVED, tree.word)
        return tree in self.uses

    def reject(self, tree: ast.Node, error: SpecError) -> None:
        self.uses[tree] = Symbol(Kind.UNRESOLVED, tree.text)
        self.errors.append(error)
        if len(self.errors) >= limits.DIAGNOSTICS:
            raise Halt

    def record(self, kind: Kind, trees: Iterable[ast.Node], variables: Names) -> None:
        """Note uses of stimuli or choices, whether the spec defines them or not."""
        for tree in trees:
            if isinstance(tree, ast.Name | ast.String):
                found = variables.get(tree.word) or self.names[kind].get(tree.word)
                self.uses[tree] = found or Symbol(kind, tree.word)

    def entry(self, tree: ast.Node, block: Unit) -> None:
        """Resolve a block or one of its entries. Those merged with a parent's are done apart."""
        match tree:
            case ast.Design() | ast.Choices() | ast.Body():
                for entry in tree.parts:
                    self.entry(entry, block)
            case ast.Process() | ast.Start() | ast.Errors() if tree.body:
                self.entry(tree.body, block)
            case ast.Versus():
                self.record(Kind.STIMULUS, [tree.first, tree.second], {})
            case ast.AllPairs():
                self.record(Kind.STIMULUS, tree.parts, {})
            case ast.States():
                for entry in tree.parts:
                    self.patterns(entry.pattern if isinstance(entry, ast.NamedState) else entry, {})
            case ast.Weight() | ast.Row():
                self.patterns(tree.states, self.names[Kind.STATE])
                for value in tree.cells if isinstance(tree, ast.Row) else [tree.value]:
                    self.expression(value, block, {})
            case ast.Rate():
                self.error_selector(tree.selector)
                self.expression(tree.value, block, {})
            case ast.Edge():
                self.edge(tree)

    def edge(self, edge: ast.Edge) -> None:
        states = self.names[Kind.STATE]
        ends = [e for e in edge.path.parts if isinstance(e, ast.Name) and e.word not in states]
        variables = self.local(Kind.STATE_VARIABLE, [e for e in ends if _is_variable(e, edge)])
        for end in edge.path.parts:
            if end not in self.uses:
                self.patterns(end, states)
        for tree in filter(None, (edge.condition, edge.value)):
            for term in terms(tree, variables):
                self.edge_term(term, variables)

    def edge_term(self, term: ast.Node, variables: Names) -> None:
        states = self.names[Kind.STATE]
        match term:
            case ast.Call(function=ast.Name(word="distance")):
                for end in term.arguments:
                    if not (ast.is_one_pattern(end) or self.bind(end, variables, states)):
                        what, hint = "a state or a variable of this rule", "write distance(s, t)"
                        self.reject(end, unknown(end, what, [*variables, *states], hint))
            case ast.Membership():
                if not self.bind(subject := ast.ungrouped(term.subject), variables):
                    what, hint = "a variable of this rule", "write s -> t where t in ..."
                    self.reject(subject, unknown(subject, what, variables, hint))
                if not self.bind(term.collection, variables, states):
                    self.patterns(term.collection, states)
            case ast.Comparison():
                for side in map(ast.ungrouped, term.parts):
                    if isinstance(side, ast.Word) and not self.bind(side, variables, states):
                        self.patterns(side, states)
            case ast.Name(word=word) if word in variables:
                if not self.bind(term, self.names[Kind.PARAMETER]):
                    hint = "use it in distance(s, t) or t in a set"
                    self.reject(term, term.error(f"{word} is a state, not a number", hint))
            case _:
                self.expression(term, ast.Process, {})

    def expression(self, tree: ast.Node, unit: Unit, variables: Names) -> None:
        for term in terms(tree):
            match term:
                case ast.Name(word=word) if word in variables:
                    message = f"{word} is a stimulus here, not a number"
                    self.reject(term, term.error(message, f"write P({word}, ...)"))
                case ast.Name():
                    self.value(term, unit)
                case ast.Index():
                    self.index(term, unit)
                case ast.Call(function=ast.Name(word="P"), arguments=[choice]):
                    self.record(Kind.CHOICE, [choice], {})
                case ast.Call(function=ast.Name(word="P")):
                    self.record(Kind.STIMULUS, term.arguments, variables)
                case ast.Membership() if ast.is_name(ast.ungrouped(term.subject), "P"):
                    self.patterns(term.collection, {})

    def value(self, name: ast.Name, unit: Unit) -> None:
        spec, word = self.spec, name.word
        if self.bind(name, self.names[Kind.PARAMETER], self.names[Kind.DERIVED], built_in=RESERVED):
            if self.uses[name].kind is Kind.DERIVED:
                self.needs[unit][name] = spec.derived[word]
        elif any(column.word == word for p in spec.parameters.values() for column in p.columns[1:]):
            message = f"{word} is not declared: after by and a comma, it names a column"
            self.reject(name, name.error(message, "declare it on a line of its own"))
        else:
            hint = f"declare it: parameters {{ {name.brief} = 0.1 }}"
            hint = "marterdsl compile lists the model's parameters" if name.source.pin else hint
            self.reject(name, unknown(name, "declared", [*spec.parameters, *spec.derived], hint))

    def index(self, tree: ast.Index, unit: Unit) -> None:
        name, states = tree.name, self.names[Kind.STATE]
        if name.word not in INDEXED:
            if not self.bind(name, self.names[Kind.PARAMETER]):
                known = [*INDEXED, *self.spec.parameters]
                self.reject(name, unknown(name, "something that takes an index", known))
            return
        self.bind(name, built_in=INDEXED)
        self.needs[unit][tree] = INDEXED[name.word]
        for selector in tree.selectors if not self.spec.is_binary else ():
            if name.word == "error":
                self.error_selector(selector)
            elif name.word == "response":
                self.patterns(selector.subject, {})
                self.patterns(selector.when, states)
            else:
                self.patterns(selector.subject, states)

    def error_selector(self, selector: ast.Selector) -> None:
        for tree in selector.subject.walk():
            if ast.is_name(tree, "all"):
                self.bind(tree, built_in=["all"])
            else:
                self.record(Kind.CHOICE, [tree], {})
        self.patterns(selector.within, self.names[Kind.STATE])

    def patterns(self, tree: ast.Node | None, states: Names) -> None:
        """Resolve a set. Named states are visible only where it selects among the states."""
        match tree:
            case ast.Name() | ast.String() if not self.bind(tree, states, built_in=BUILT_IN_SETS):
                pattern = "1" * len(self.spec.choices or "ABC")
                hint = f"name it in the states block: {tree.brief} = {pattern}"
                what = "a state or a set of patterns"
                self.reject(tree, unknown(tree, what, [*states, *BUILT_IN_SETS], hint))
            case ast.Ranking():
                self.record(Kind.STIMULUS, tree.parts, {})
            case ast.Prediction(theory=name):
                theories = self.names[Kind.THEORY]
                if not self.bind(name, theories, built_in=builtin.NAMES):
                    self.reject(name, unknown(name, "a theory", [*theories, *builtin.NAMES]))
                for argument in tree.arguments:
                    if name.word != "semiorder" or isinstance(argument, ast.Threshold):
                        self.numbers(argument.amount)
            case ast.Node():
                for child in tree.children:
                    self.patterns(child, states)

    def numbers(self, *trees: ast.Node | None) -> None:
        """Resolve constant expressions. Their evaluation reports any name that is no number."""
        for term in (term for tree in trees if tree for term in terms(tree)):
            if isinstance(term, ast.Name):
                self.bind(term, self.names[Kind.DERIVED], self.names[Kind.PARAMETER])

    def theory_body(self, tree: ast.Node, theory: ast.Theory, arguments: Names) -> None:
        """In a utility, any other name is an attribute, which depends on the stimulus."""
        for term in terms(tree):
            match term:
                case ast.Name(word=word) if word in arguments:
                    self.uses[term] = arguments[word]
                case ast.Name(word=word) if isinstance(theory, ast.PreferenceTheory):
                    hint = f"for an attribute, write first.{word} or second.{word}"
                    self.reject(term, unknown(term, "an argument of this theory", arguments, hint))
                case ast.Call(function=ast.Name(word="sum"), arguments=[summed]):
                    self.theory_body(summed, theory, arguments)

    def break_cycles(self) -> None:
        """Report each circular definition at one of its uses, and drop that use from the graph."""
        while cycle := _find_cycle(self.needs):
            # A cycle through a block is reported where the block is needed.
            user, needed = max(reversed(list(pairwise(cycle))), key=lambda e: type(e[1]) is type)
            for use in [use for use, unit in self.needs[user].items() if unit is needed]:
                del self.needs[user][use]
                self.reject(use.name if isinstance(use, ast.Index) else use, _circular(use, cycle))


def _is_variable(end: ast.Name, edge: ast.Edge) -> bool:
    """Whether an end of an edge ranges over states. A misspelt state must not pass as one."""
    if end.word in ("s", "t") or len(edge.path.parts) > 2 or end.word in BUILT_IN_SETS:
        return end.word in ("s", "t")
    return (len(end.word) == 1 and edge.condition is not None) or any(
        ast.is_name(child, end.word)
        for tree in edge.walk()
        if isinstance(tree, ast.Call | ast.Membership | ast.Comparison)
        for child in tree.children
    )


def _find_cycle(needs: Mapping[Unit, Mapping[ast.Node, Unit]]) -> list[Unit]:
    """Units that each need the next, ending with the first again; empty if there are none."""
    sorter = TopologicalSorter[Unit](dict.fromkeys(needs, ()))
    for user, uses in needs.items():
        for needed in uses.values():
            sorter.add(needed, user)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _circular(use: ast.Node, cycle: list[Unit]) -> SpecError:
    if isinstance(use, ast.Index):
        is_errors = INDEXED[use.name.word] is ast.Errors
        block = "the errors block" if is_errors else "the way that states change"
        message = f"{use.brief} comes from {block}, which in turn depends on it"
        return use.error(message, "use a parameter here, and tie the two in a constraint")
    names = [unit.name.word for unit in cycle if isinstance(unit, ast.Definition)]
    message = f"{names[0]} is defined by itself: {listed(names).replace(', ', ' -> ')}"
    return use.error(message, "make one of these a parameter")
