"""A spec with all that it inherits, and the rules of inheritance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from marterdsl.compiler.blocks.design import Design, read_design
from marterdsl.compiler.problems import Problems, twice
from marterdsl.language.syntax.tree import Tree, shape
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import Diagnostic, Span

_STATE_BLOCKS = ("states", "process", "initial", "errors")
_LISTS = ("parameters", "derived", "constraints", "binary")
_ONCE = ("version", "model", "base", "stimuli", "design", *_STATE_BLOCKS, *_LISTS)


@dataclass(frozen=True)
class Spec:
    name: str = ""
    span: Span | None = None
    title: str | None = None
    citations: tuple[str, ...] = ()
    blocks: Mapping[str, Tree] = field(default_factory=dict)
    """The last block of each kind. An error matrix is under "errors"."""
    theories: Mapping[str, Tree] = field(default_factory=dict)
    parameters: Mapping[str, Tree] = field(default_factory=dict)
    derived: Mapping[str, Tree] = field(default_factory=dict)
    constraints: tuple[Tree, ...] = ()
    rules: tuple[Tree, ...] = ()
    design: Design = field(default_factory=Design)
    statements: tuple[Tree, ...] = ()
    """Its own, as written."""
    used: Mapping[str, Tree] = field(default_factory=dict)
    """The theories that its own `use` lines bring."""
    base: "Spec | None" = None
    """What it extends."""
    parent: "Spec | None" = None
    """What it is a special case of."""
    mistakes: tuple[Diagnostic, ...] = ()
    text: str = ""
    paths: tuple[Path, ...] = ()
    """Every file read."""

    @property
    def choices(self) -> tuple[Choice, ...] | None:
        """None where the spec takes the data's pairs."""
        return self.design.choices

    @cached_property
    def own(self) -> frozenset[Tree]:
        """The entries that are not inherited."""
        return frozenset(entry for statement in self.statements for entry in statement.parts)


def derive(
    statements: Sequence[Tree],
    base: Spec | None,
    used: Mapping[str, Tree],
    whole: Span,
    problems: Problems,
) -> Spec:
    """The spec that the statements make of what they extend."""
    old = base or Spec()
    own = _blocks(statements, problems)
    entries = {kind: own[kind].parts if kind in own else () for kind in _LISTS}
    header = own.get("model")
    titles = [t for kind in ("model", "base") if kind in own for t in own[kind].every("title")]
    cited = [tree.parts[0].word for tree in statements if tree.kind == "cite"]
    theories = _by_name([tree for tree in statements if tree.kind == "theory"], {}, problems)
    blocks = _inherit(old.blocks, own, problems)
    spec = Spec(
        name=header.parts[0].word if header else Path(whole.file).stem,
        span=header.span if header else whole,
        title=titles[0].parts[0].word if titles else None,
        citations=tuple(dict.fromkeys([*cited, *old.citations])),
        blocks=blocks,
        theories={**old.theories, **used, **theories},
        parameters={**old.parameters, **_by_name(entries["parameters"], {}, problems)},
        derived=_by_name(entries["derived"], old.derived, problems),
        constraints=old.constraints + entries["constraints"],
        rules=old.rules + entries["binary"] if "binary" in blocks else (),
        design=read_design(blocks.get("stimuli"), blocks.get("design"), problems),
        statements=tuple(statements),
        used={name: tree for name, tree in used.items() if name not in theories},
        base=base,
    )
    if base is None or not _only_restricts(spec, base):
        return spec
    restricts = entries["constraints"] or entries["binary"]
    return replace(spec, parent=base if restricts else base.parent)


def _blocks(statements: Sequence[Tree], problems: Problems) -> dict[str, Tree]:
    found: dict[str, Tree] = {}
    bases = [base for tree in statements if tree.kind == "model" for base in tree.every("base")]
    for tree in [*statements, *bases]:
        kind = "errors" if tree.kind == "matrix" else tree.kind
        if kind in _ONCE and (first := found.setdefault(kind, tree)) is not tree:
            word = tree.marks[0]
            if word != first.marks[0] and kind == "process":
                message = f"this model already has a {first.marks[0]} block"
                problems.report(tree.error(message, "keep one of mixture, transitions and rates"))
            else:
                problems.report(twice(tree, word, first))
        if kind == "version" and tree is not statements[0]:
            problems.report(tree.error("the version must come first", "move it to the first line"))
    return found


def _by_name(
    entries: Sequence[Tree], earlier: Mapping[str, Tree], problems: Problems
) -> dict[str, Tree]:
    found = dict(earlier)
    for entry in entries:
        name = entry.parts[0]
        if (first := found.setdefault(name.word, entry)) is not entry:
            problems.report(twice(name, name.word, first))
    return found


def _inherit(
    old: Mapping[str, Tree], own: Mapping[str, Tree], problems: Problems
) -> dict[str, Tree]:
    with_states = [own[kind] for kind in _STATE_BLOCKS if kind in own]
    for tree in with_states if "binary" in own else ():
        message = f"a binary model has no states, so it cannot have {tree.marks[0]}"
        problems.report(tree.error(message, "remove this block or the binary block"))
    dropped = _STATE_BLOCKS if "binary" in own else ("binary",) if with_states else ()
    blocks = {kind: tree for kind, tree in old.items() if kind not in dropped} | dict(own)
    process, before = own.get("process"), old.get("process")
    if process and before and process.marks == before.marks[:1]:
        # Only a clock is given, so the parent's edges or weights stay.
        parts = (*process.parts, *(part for part in before.parts if part.kind != "clock"))
        blocks["process"] = Tree("process", process.place, parts, before.marks)
    if process and process.marks[0] == "mixture" and "initial" not in own:
        blocks.pop("initial", None)
    return blocks


def _only_restricts(spec: Spec, base: Spec) -> bool:
    """Whether every distribution that the spec allows is one that its base allows."""

    def declaration(parameter: Tree) -> object:
        return shape(part for part in parameter.parts if part.kind != "value")

    return (
        all(spec.blocks.get(kind) is base.blocks.get(kind) for kind in _STATE_BLOCKS)
        and ("binary" in spec.blocks) == ("binary" in base.blocks)
        and base.choices in (None, spec.choices)
        and all(spec.design.stimuli.get(name) == s for name, s in base.design.stimuli.items())
        and all(shape([spec.theories[name]]) == shape([t]) for name, t in base.theories.items())
        and all(
            declaration(spec.parameters[n]) == declaration(p) for n, p in base.parameters.items()
        )
    )
