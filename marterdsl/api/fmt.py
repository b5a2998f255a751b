"""`fmt`: specs in the standard style."""

from pathlib import Path

from marterdsl.api.sources import SpecSource, SpecSources, each_spec
from marterdsl.language.files import DISK, locate
from marterdsl.language.format import format_source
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

    `check` only tells which would change. `flatten` gives the text of one spec with all that it
    extends and uses, and leaves its file alone.
    """
    paths = [locate(name) for name in each_spec(specs, *more)]
    if flatten:
        if check or len(paths) != 1:
            raise UsageError("--flatten takes one spec, and does not go with --check")
        return FormatResult(mode="flatten", files=[_flattened(paths[0])])
    files, problems = [], list[Diagnostic]()
    for path in paths:
        try:
            source = DISK.read(path)
            text = format_source(source)
            files.append(FormattedFile(file=str(path), changed=text != source.text, text=text))
        except SpecError as error:
            problems += error.diagnostics
    if problems:
        raise SpecError(problems)
    for file in files:
        if file.changed and not check:
            write_whole(file.file, file.text)
    return FormatResult(mode="check" if check else "write", files=files)


def _flattened(path: Path) -> FormattedFile:
    from marterdsl.compiler import load_spec
    from marterdsl.compiler.loading.flatten import flatten

    spec = load_spec(path)
    text = flatten(spec)
    return FormattedFile(file=str(path), changed=text != spec.text, text=text)
