"""`specs`: the bundled library."""

from pathlib import Path

from marterdsl.compiler import load_spec
from marterdsl.compiler.loading.spec import Spec
from marterdsl.language import bundled
from marterdsl.results.specs import BundledSpec, SpecsResult
from marterdsl.support.diagnostics import UsageError, did_you_mean
from marterdsl.support.files import write_whole


def specs(name: str | None = None, *, output: str | Path | None = None) -> SpecsResult:
    """List the bundled specs, or give the text of one. `output` copies it to a file or folder."""
    if name is None:
        if output is not None:
            raise UsageError("name the spec to copy", hint=f"marterdsl specs intrans2 -o {output}")
        paths = filter(None, map(bundled.find, bundled.names()))
        return SpecsResult(specs=[_summary(load_spec(path)) for path in paths])
    path = bundled.find(name)
    if path is None:
        hint = did_you_mean(name, bundled.names()) or "marterdsl specs lists them"
        raise UsageError(f"no bundled spec is called {name}", hint=hint)
    spec = load_spec(path)
    if output is None or output == "-":
        return SpecsResult(specs=[_summary(spec)], text=spec.text)
    target = Path(output, path.name) if Path(output).is_dir() else Path(output)
    if target.is_file() and target.read_bytes() not in (b"", spec.text.encode()):
        raise UsageError(f"{target} already exists", hint="choose another name, or remove it first")
    write_whole(target, spec.text, spec.paths)
    return SpecsResult(specs=[_summary(spec)], text=spec.text, output=str(target))


def _summary(spec: Spec) -> BundledSpec:
    base = spec.base.name if spec.base else None
    return BundledSpec(
        name=spec.name, title=spec.title, extends=base, citations=list(spec.citations)
    )
