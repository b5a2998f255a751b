"""Reading a spec's file, and those that it extends or uses."""

import os
from dataclasses import replace
from pathlib import Path

from marterdsl.compiler.loading import bundled
from marterdsl.compiler.loading.sources import locate, read_source
from marterdsl.compiler.loading.spec import Spec, derive
from marterdsl.compiler.problems import Halt, Problems
from marterdsl.language.syntax.parser import parse
from marterdsl.language.syntax.tree import Source, Tree, shape
from marterdsl.model import limits
from marterdsl.support.diagnostics import Diagnostic, Span, SpecError, did_you_mean


class Loader:
    """Loads one spec. Mistakes that leave it whole enough to check on are in `Spec.mistakes`."""

    def __init__(self) -> None:
        self._problems = Problems()
        self._open: list[Path] = []
        self._loaded: dict[Path, Spec] = {}
        self._models = 0

    def load(self, name: str | Path) -> Spec:
        path = locate(name)
        self._open.append(path.resolve())
        return self._top(read_source(path), (path,))

    def parse(self, text: str, name: str) -> Spec:
        return self._top(Source(name, text), ())

    def _top(self, source: Source, paths: tuple[Path, ...]) -> Spec:
        statements = parse(source)
        try:
            spec = self._resolve(source, statements)
        except Halt:
            raise SpecError(self._problems.in_order()) from None
        mistakes = tuple(self._problems.in_order())
        return replace(spec, mistakes=mistakes, text=source.text, paths=(*paths, *self._loaded))

    def _resolve(self, source: Source, statements: list[Tree]) -> Spec:
        """The last model in a file. Each after the first is built on the one before it."""
        if not statements:
            hint = "marterdsl specs intrans2 shows one to start from"
            self._problems.report(SpecError("this spec is empty", source.span(0, 1), hint))
            raise Halt
        sections: list[list[Tree]] = [[]]
        for tree in statements:
            if sections[-1] and tree.kind == "model" and (base := tree.find("base")):
                sections += [[]] if base.marks[0] == "from" else []
            sections[-1].append(tree)
        spec = None
        for section in sections:
            spec = self._section(source, section, spec)
        assert spec is not None
        return spec

    def _section(self, source: Source, statements: list[Tree], previous: Spec | None) -> Spec:
        base, used = None, dict[str, Tree]()
        missing = False
        self._models += 1
        for statement in statements:
            tree = statement.find("base") if statement.kind == "model" else statement
            if tree and tree.kind in ("base", "use"):
                found = None
                with self._problems.noting():
                    found = self._named(tree, previous)
                missing = missing or found is None
                if found and tree.kind == "base":
                    base = found
                elif found:
                    self._use(tree, found, used)
        if missing:
            raise Halt
        return derive(statements, base, used, source.span(0, 1), self._problems)

    def _use(self, tree: Tree, spec: Spec, used: dict[str, Tree]) -> None:
        if not spec.theories:
            message = f"{tree.parts[0].word} holds no theories"
            self._problems.report(tree.error(message, "use extends to build on a whole model"))
        for name, theory in spec.theories.items():
            if shape([used.setdefault(name, theory)]) != shape([theory]):
                message = f"two files that this spec uses define the theory {name}"
                self._problems.report(
                    tree.error(message, f"rename it here or at {used[name].span}")
                )

    def _named(self, tree: Tree, previous: Spec | None) -> Spec:
        name = tree.parts[0]
        if self._models > limits.FILES:
            message = f"this spec draws on more than {limits.FILES} others"
            raise name.error(message, "merge some of them")
        if tree.marks[0] == "from":
            if previous is None or previous.name != name.word:
                message = f"the model just above this one is not called {name.word}"
                raise name.error(message, f'to build on a file, write extends "{name.word}.marter"')
            return previous
        path = _beside(name)
        real = path.resolve()
        if real in self._open:
            cycle = " -> ".join(step.name for step in [*self._open[self._open.index(real) :], real])
            raise name.error(f"these files form a cycle: {cycle}", "remove one extends or use")
        if real not in self._loaded:
            self._open.append(real)
            try:
                self._loaded[real] = self._resolve(*_parse_other(path, name))
            finally:
                self._open.pop()
        return self._loaded[real]


def _beside(name: Tree) -> Path:
    """The file that a spec names. Only a spec can be named, even through a link."""
    folder, written = Path(name.source.file).parent, name.word.replace("\\", "/")
    path = folder / (written if Path(written).suffix else written + bundled.SUFFIX)
    if any(Path(p).suffix.lower() != bundled.SUFFIX for p in (path, os.path.realpath(path))):
        message = f"{written[:200]} is not a {bundled.SUFFIX} file"
        raise name.error(message, f"extends and use take only files that end in {bundled.SUFFIX}")
    if os.path.isfile(path):
        return path
    if found := bundled.find(written):
        return found
    near = did_you_mean(written[:80], [known + bundled.SUFFIX for known in bundled.names()])
    message = f"cannot find {written[:200]} beside this spec or among the bundled ones"
    raise name.error(message, near or "put the file in this spec's folder")


def _parse_other(path: Path, name: Tree) -> tuple[Source, list[Tree]]:
    """A file that does not parse may be anything at all, so nothing in it is quoted."""
    try:
        source = read_source(path)
        return source, parse(source)
    except SpecError as error:
        places = dict.fromkeys(problem.span or Span(str(path)) for problem in error.diagnostics[:5])
        message = f"this file, named at {name.span}, cannot be read as a spec"
        hint = f"to see why, run marterdsl check {path}"
        raise SpecError(
            Diagnostic(message, Span(at.file, at.line, at.column), hint) for at in places
        ) from None
