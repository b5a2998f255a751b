"""`fmt`: specs in the standard style."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from marterdsl.api.sources import SpecSource, SpecSources, each_spec
from marterdsl.language.files import DISK, locate, not_unicode
from marterdsl.language.format import format_source
from marterdsl.language.syntax import ast
from marterdsl.language.syntax.parser import parse
from marterdsl.language.syntax.source import Source
from marterdsl.results.fmt import FormatResult, FormattedFile
from marterdsl.support.diagnostics import Diagnostic, SpecError, UsageError
from marterdsl.support.files import write_whole


def fmt(
    specs: SpecSources,
    *more: SpecSource,
    check: bool = False,
    flatten: bool = False,
) -> FormatResult:
    """Rewrite each file in the standard style, as UTF-8. If any does not parse, none is touched.

    A rule beside a named edge gains the states block that it needs, which lists the named states.
    A file that is not Unicode keeps its bytes for every letter, since its code page is unknown.
    `check` only tells which would change. `flatten` gives the text of one spec with all that it
    extends and uses, and leaves its file alone.
    """
    paths = [locate(name) for name in each_spec(specs, *more)]
    if flatten:
        if check or len(paths) != 1:
            raise UsageError("--flatten takes one spec, and does not go with --check")
        return FormatResult(mode="flatten", files=[_flattened(paths[0])])
    files, contents, problems = [], [], list[Diagnostic]()
    for path in paths:
        try:
            source = DISK.read(path)
            text = _formatted(source)
            contents.append(_encoded(text, source))
            files.append(FormattedFile(file=str(path), changed=text != source.text, text=text))
        except SpecError as error:
            problems += error.diagnostics
    if problems:
        raise SpecError(problems)
    for file, content in zip(files, contents, strict=True):
        if file.changed and not check:
            write_whole(file.file, content)
    return FormatResult(mode="check" if check else "write", files=files)


def _formatted(source: Source) -> str:
    # The compiler is slow to load, and is needed only for a process that may lack a states block.
    trees = parse(source)
    processes, models, listed = (
        sum(isinstance(tree, form) for tree in trees)
        for form in (ast.Process, ast.Header, ast.States)
    )
    if processes and (models > 1 or not listed):
        from marterdsl.compiler.states.implicit import with_explicit_states

        with suppress(SpecError):  # A spec that is past a limit can still be laid out.
            source = with_explicit_states(source)
    return format_source(source)


def _encoded(text: str, source: Source) -> bytes:
    # What reads as a no-break space, which formatting drops, is a letter in other code pages.
    if source.code_page and text.count("\xa0") != source.text.count("\xa0"):
        raise _refusal([not_unicode(source)])
    return text.encode(source.code_page or "utf-8")


def _refusal(warnings: Iterable[Diagnostic]) -> SpecError:
    message = "this file is not Unicode, so formatting it could change its letters"
    return SpecError(replace(warning, message=message, severity="error") for warning in warnings)


def _flattened(path: Path) -> FormattedFile:
    from marterdsl.compiler import load_spec
    from marterdsl.compiler.loading.flatten import flatten

    spec = load_spec(path)
    if spec.not_unicode:
        raise _refusal(spec.not_unicode)
    text = _formatted(Source(str(path), flatten(spec)))
    return FormattedFile(file=str(path), changed=text != spec.text, text=text)
