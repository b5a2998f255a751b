"""A spec with all that it inherits, and the rules of inheritance."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from marterdsl.compiler.loading.design import Design, read_design
from marterdsl.compiler.problems import Halt, Problems, twice
from marterdsl.language.syntax import ast
from marterdsl.model import limits
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import Diagnostic, Span

Form = TypeVar("Form", bound=ast.Statement)
Named = TypeVar("Named", ast.Theory, ast.Parameter, ast.Definition)
Blocks = Mapping[type[ast.Statement], ast.Statement]

IMPORTS = (ast.Header, ast.Base, ast.Use)
STATE_BLOCKS = (ast.States, ast.Process, ast.Start, ast.Errors)
_DEFINING = {ast.Parameters, ast.Derived, ast.States, ast.Theory}
_ONCE = set(ast.STATEMENTS.values()) - {ast.Cite, ast.Use, ast.Theory}


@dataclass(frozen=True)
class Spec:
    name: str = ""
    span: Span | None = None
    title: str | None = None
    citations: tuple[str, ...] = ()
    blocks: Blocks = field(default_factory=dict)
    """The last block of each kind, its own or inherited."""
    theories: Mapping[str, ast.Theory] = field(default_factory=dict)
    parameters: Mapping[str, ast.Parameter] = field(default_factory=dict)
    derived: Mapping[str, ast.Definition] = field(default_factory=dict)
    constraints: tuple[ast.Expression, ...] = ()
    rules: tuple[ast.Rule, ...] = ()
    design: Design = field(default_factory=Design)
    statements: tuple[ast.Statement, ...] = ()
    """Its own, as written."""
    used: Mapping[str, ast.Theory] = field(default_factory=dict)
    """The theories that its own `use` lines bring."""
    base: "Spec | None" = None
    """What it extends."""
    parent: "Spec | None" = None
    """What it is a special case of."""
    lost_forms: frozenset[type[ast.Statement]] = frozenset()
    """The kinds of statement that may be among those that could not be read, here or in a base."""
    lost_names: frozenset[str] = frozenset()
    """The names that those statements may have defined."""
    mistakes: tuple[Diagnostic, ...] = ()
    not_unicode: tuple[Diagnostic, ...] = ()
    """A warning for each file whose letters had to be assumed."""
    text: str = ""
    paths: tuple[Path, ...] = ()
    """Every file read."""

    @property
    def choices(self) -> tuple[Choice, ...] | None:
        """None where the spec takes the data's pairs."""
        return self.design.choices

    @property
    def is_binary(self) -> bool:
        return ast.Binary in self.blocks

    def block(self, form: type[Form]) -> Form | None:
        return next(iter(every(form, self.blocks.values())), None)

    def lost(self, *forms: type[ast.Statement]) -> bool:
        return not self.lost_forms.isdisjoint(forms)

    @property
    def lost_constraints(self) -> bool:
        """Whether a constraint, or something that one may use, could not be read."""
        return self.lost(ast.Constraints, *(_DEFINING if self.constraints else ()))


def every(form: type[Form], statements: Iterable[ast.Statement]) -> list[Form]:
    return [tree for tree in statements if isinstance(tree, form)]


def derive(
    statements: Sequence[ast.Statement],
    base: Spec | None,
    used: Mapping[str, ast.Theory],
    problems: Problems,
) -> Spec:
    """Apply a model's own statements to the spec that it extends."""
    old = _without_lost(base or Spec(), every(ast.Unparsed, statements))
    if old.lost(*IMPORTS):
        problems = Problems()  # What the model builds on is unknown, so nothing can be judged.
    own = _own_blocks(statements, problems)
    spec = replace(old, blocks=_inherit(old.blocks, own, problems))
    header = next(iter(every(ast.Header, statements)), None)
    titles = [b.title for b in own.values() if isinstance(b, ast.Header | ast.Base) and b.title]
    cited = [cite.citation.word for cite in every(ast.Cite, statements)]
    theories = _by_name(every(ast.Theory, statements), {}, problems)
    parameters = [entry for block in every(ast.Parameters, own.values()) for entry in block.parts]
    derived = [entry for block in every(ast.Derived, own.values()) for entry in block.parts]
    constraints = [entry for block in every(ast.Constraints, own.values()) for entry in block.parts]
    rules = [entry for block in every(ast.Binary, own.values()) for entry in block.parts]
    design = None if spec.lost(ast.Stimuli) else spec.block(ast.Design)
    spec = replace(
        spec,
        name=header.name.word if header else Path(statements[0].source.file).stem,
        span=header.span if header else statements[0].source.span(0, 1),
        title=titles[0].word if titles else None,
        citations=tuple(dict.fromkeys([*cited, *old.citations])),
        theories={**old.theories, **used, **theories},
        parameters={**old.parameters, **_by_name(parameters, {}, problems)},
        derived=_by_name(derived, old.derived, problems),
        constraints=(*old.constraints, *constraints),
        rules=(*old.rules, *rules) if spec.is_binary else (),
        design=read_design(spec.block(ast.Stimuli), design, problems),
        statements=tuple(statements),
        used={name: tree for name, tree in used.items() if name not in theories},
        base=base,
    )
    if len(spec.derived) > limits.DEFINITIONS:
        entry = list(spec.derived.values())[limits.DEFINITIONS]
        message = f"a spec may have at most {limits.DEFINITIONS:,} derived names"
        problems.report(entry.error(message, "keep those that are used or reported"))
        raise Halt
    if spec.lost_forms:
        return replace(spec, parent=None)
    if claim := own.get(ast.SpecialCase):
        if base and _only_restricts(spec, base, _filled_in(spec, base)):
            return replace(spec, parent=base)
        message = "this model may allow more than the one that it extends"
        hint = (
            "a special case can only add constraints, write the weights of a free mixture, and "
            "write one rate for each choice in place of all: free, with no by or data. in them"
        )
        problems.report(claim.error(message if base else "this model extends no other", hint))
    if base is None or not _only_restricts(spec, base):
        return replace(spec, parent=None)
    return replace(spec, parent=base if constraints or rules else base.parent)


def _without_lost(base: Spec, unparsed: Sequence[ast.Unparsed]) -> Spec:
    """Leave out whatever the child's unreadable statements may have been meant to replace."""
    forms = {form for tree in unparsed for form in tree.forms}
    names = {word for tree in unparsed if tree.forms & _DEFINING for word in tree.words}
    return replace(
        base,
        blocks={form: tree for form, tree in base.blocks.items() if form not in forms},
        theories={name: t for name, t in base.theories.items() if name not in names},
        parameters={name: p for name, p in base.parameters.items() if name not in names},
        lost_forms=base.lost_forms | forms,
        lost_names=base.lost_names | names,
    )


def _own_blocks(statements: Sequence[ast.Statement], problems: Problems) -> Blocks:
    found: dict[type[ast.Statement], ast.Statement] = {}
    bases = [header.base for header in every(ast.Header, statements) if header.base]
    for tree in [*statements, *bases]:
        form = next((form for form in type(tree).mro() if form in _ONCE), None)
        if form and (first := found.setdefault(form, tree)) is not tree:
            if form is ast.Process and type(tree) is not type(first):
                message = f"this model already has a {first.keyword} block"
                problems.report(tree.error(message, "keep one of mixture, transitions and rates"))
            else:
                problems.report(twice(tree, tree.keyword, first))
        if form is ast.Version and tree is not statements[0]:
            problems.report(tree.error("the version must come first", "move it to the first line"))
    return found


def _by_name(
    entries: Sequence[Named], earlier: Mapping[str, Named], problems: Problems
) -> dict[str, Named]:
    found = dict(earlier)
    for entry in entries:
        if (first := found.setdefault(entry.name.word, entry)) is not entry:
            problems.report(twice(entry.name, entry.name.word, first))
    return found


def _inherit(old: Blocks, own: Blocks, problems: Problems) -> Blocks:
    with_states = [own[form] for form in STATE_BLOCKS if form in own]
    for tree in with_states if ast.Binary in own else ():
        message = f"a binary model has no states, so it cannot have {tree.keyword}"
        problems.report(tree.error(message, "remove this block or the binary block"))
    dropped = STATE_BLOCKS if ast.Binary in own else (ast.Binary,) if with_states else ()
    blocks = {form: tree for form, tree in old.items() if form not in dropped} | dict(own)
    for process in every(ast.Process, own.values()):
        if process.body is None and (before := every(type(process), old.values())):
            blocks[ast.Process] = replace(process, body=before[0].body)
        if isinstance(process, ast.Mixture) and ast.Start not in own:
            blocks.pop(ast.Start, None)
    return blocks


def _only_restricts(spec: Spec, base: Spec, filled_in: Collection[type] = ()) -> bool:
    """Whether every distribution that the spec allows is one that its base allows."""
    return (
        all(spec.blocks.get(f) is base.blocks.get(f) or f in filled_in for f in STATE_BLOCKS)
        and spec.is_binary == base.is_binary
        and base.choices in (None, spec.choices)
        and all(spec.design.stimuli.get(name) == s for name, s in base.design.stimuli.items())
        and all(repr(spec.theories[name]) == repr(t) for name, t in base.theories.items())
        and all(
            repr(replace(spec.parameters[name], value=p.value)) == repr(p)
            for name, p in base.parameters.items()
        )
    )


def _filled_in(spec: Spec, base: Spec) -> list[type]:
    """The blocks in which the spec only gives values, the same in all sessions, to free ones."""
    trees = (spec.block(ast.Process), spec.block(ast.Errors), *spec.derived.values())
    members = (t for tree in trees if tree for t in tree.walk() if isinstance(t, ast.Member))
    if any(m.owner.word == "data" for m in members) or any(
        parameter.columns for parameter in spec.parameters.values()
    ):
        return []
    forms: list[type] = []
    process, general = spec.block(ast.Mixture), base.block(ast.Process)
    is_free = general is None or (
        isinstance(general, ast.Mixture) and isinstance(general.body, ast.Free | None)
    )
    if process and is_free and _clock(process) == _clock(general):
        forms.append(ast.Process)
    rates, errors = spec.block(ast.ErrorRates), base.block(ast.Errors)
    is_free = errors is None or (
        isinstance(errors, ast.ErrorRates)
        and all(e.selector.is_plain and ast.is_name(e.value, "free") for e in errors.body.parts)
    )
    if rates and is_free and all(entry.selector.is_plain for entry in rates.body.parts):
        forms.append(ast.Errors)
    return forms


def _clock(process: ast.Process | None) -> str:
    return process.clock.unit.word if process and process.clock else "session"
