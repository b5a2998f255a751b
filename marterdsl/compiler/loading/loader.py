"""Reading a spec's file, and those that it extends or uses."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from marterdsl.compiler.loading.spec import Spec, derive
from marterdsl.compiler.problems import Halt, Problems, follow_on
from marterdsl.language import bundled
from marterdsl.language.files import DISK, SpecFiles, not_unicode
from marterdsl.language.syntax import ast
from marterdsl.language.syntax.parser import parse, parse_with_recovery
from marterdsl.language.syntax.source import Source
from marterdsl.model import limits
from marterdsl.support.diagnostics import Diagnostic, Span, SpecError, did_you_mean


def read_spec(given: Path | Source, files: SpecFiles = DISK) -> Spec:
    """Parse a spec and merge in what it inherits. Its mistakes so far are in `Spec.mistakes`.

    Raises SpecError only if there is nothing to go on with, as for an empty or oversized file.
    """
    source, paths = (files.read(given), [given]) if isinstance(given, Path) else (given, [])
    statements, syntax_errors = parse_with_recovery(source)
    problems = Problems(syntax_errors)
    loader = _Loader(files, problems, [path.resolve() for path in paths])
    try:
        spec = loader.last_model(source, statements)
    except Halt:
        raise SpecError(problems.in_order()) from None
    spec = replace(spec, mistakes=tuple(problems.in_order()), not_unicode=tuple(loader.not_unicode))
    return replace(spec, text=source.text, paths=(*paths, *loader.loaded))


class _Loader:
    def __init__(self, files: SpecFiles, problems: Problems, opened: list[Path]) -> None:
        self._files, self._problems, self._open = files, problems, opened
        self.loaded: dict[Path, Spec] = {}
        self.not_unicode: list[Diagnostic] = []
        self._models = 0

    def last_model(self, source: Source, statements: list[ast.Statement]) -> Spec:
        """A file may hold several models, each built `from` the one above it."""
        if not statements:
            hint = "marterdsl specs intrans2 shows one to start from"
            self._problems.report(SpecError("this spec is empty", source.span(0, 1), hint))
            raise Halt
        if source.code_page:
            self.not_unicode.append(not_unicode(source))
        spec, section = None, list[ast.Statement]()
        for tree in statements:
            if section and isinstance(tree, ast.Header) and isinstance(tree.base, ast.From):
                spec, section = self._model(section, spec), []
            section.append(tree)
        return self._model(section, spec)

    def _model(self, statements: list[ast.Statement], previous: Spec | None) -> Spec:
        base, used, failed = None, dict[str, ast.Theory](), []
        self._models += 1
        for statement in statements:
            tree = statement.base if isinstance(statement, ast.Header) else statement
            if not isinstance(tree, ast.Base | ast.Use):
                continue
            if self._models > limits.FILES:
                message = f"this spec draws on more than {limits.FILES} others"
                self._problems.report(tree.name.error(message, "merge some of them"))
                raise Halt
            try:
                if isinstance(tree, ast.Use):
                    self._use(tree, used)
                else:
                    name = tree.name
                    base = _above(name, previous) if type(tree) is ast.From else self._file(name)
            except SpecError as error:
                self._problems.report(error)
                forms = frozenset({ast.Base})
                failed.append(ast.Unparsed(tree.source, tree.start, tree.end, forms, frozenset()))
        return derive([*statements, *failed], base, used, self._problems)

    def _use(self, tree: ast.Use, used: dict[str, ast.Theory]) -> None:
        theories = self._file(tree.name).theories
        if not theories:
            message = f"{tree.name.word} holds no theories"
            self._problems.report(tree.error(message, "use extends to build on a whole model"))
        for name, theory in theories.items():
            if repr(used.setdefault(name, theory)) != repr(theory):
                message = f"two files that this spec uses define the theory {name}"
                hint = f"rename it here or at {used[name].span}"
                self._problems.report(tree.error(message, hint))

    def _file(self, name: ast.Word) -> Spec:
        path, files = _find(name, self._files)
        real = path.resolve()
        if real in self._open:
            cycle = " -> ".join(step.name for step in [*self._open[self._open.index(real) :], real])
            raise name.error(f"these files form a cycle: {cycle}", "remove one extends or use")
        if real not in self.loaded:
            parsed = _parse_other(path, files, name)
            self._open.append(real)
            self.loaded[real] = self.last_model(*parsed)
            self._open.pop()
        if self.loaded[real].lost_forms:
            raise follow_on()
        return self.loaded[real]


def _above(name: ast.Word, previous: Spec | None) -> Spec:
    if previous is None or not (previous.name == name.word or previous.lost(ast.Header)):
        message = f"the model just above this one is not called {name.word}"
        raise name.error(message, f'to build on a file, write extends "{name.word}.marter"')
    return previous


def _find(name: ast.Word, files: SpecFiles) -> tuple[Path, SpecFiles]:
    """The file that a spec names, and its reader. It must be a spec, even through a link."""
    folder, written = Path(name.source.file).parent, name.word.replace("\\", "/")
    path = folder / (written if Path(written).suffix else written + bundled.SUFFIX)
    if any(Path(p).suffix.lower() != bundled.SUFFIX for p in (path, os.path.realpath(path))):
        message = f"{written[:200]} is not a {bundled.SUFFIX} file"
        raise name.error(message, f"extends and use take only files that end in {bundled.SUFFIX}")
    if files.is_file(path):
        return path, files
    if found := bundled.find(written):
        return found, DISK
    near = did_you_mean(written[:80], [known + bundled.SUFFIX for known in bundled.names()])
    message = f"cannot find {written[:200]} beside this spec or among the bundled ones"
    raise name.error(message, near or "put the file in this spec's folder")


@lru_cache(maxsize=limits.FILES)
def _parse_once(file: str, text: str, code_page: str | None) -> tuple[Source, list[ast.Statement]]:
    """Several specs often extend one file, and an editor asks for it at every keystroke."""
    source = Source(file, text, code_page=code_page)
    return source, parse(source)


def _parse_other(
    path: Path, files: SpecFiles, name: ast.Word
) -> tuple[Source, list[ast.Statement]]:
    """A file that does not parse may be anything at all, so nothing in it is quoted."""
    try:
        source = files.read(path)
        return _parse_once(source.file, source.text, source.code_page)
    except SpecError as error:
        places = dict.fromkeys(problem.span or Span(str(path)) for problem in error.diagnostics[:5])
        message = f"this file, named at {name.span}, cannot be read as a spec"
        hint = f"to see why, run marterdsl check {path}"
        raise SpecError(
            Diagnostic(message, Span(at.file, at.line, at.column), hint) for at in places
        ) from None
