"""Getting a spec that is ready to build."""

from pathlib import Path

from marterdsl.compiler.loading.loader import Loader
from marterdsl.compiler.loading.spec import Spec
from marterdsl.support.diagnostics import SpecError


def load_spec(source: str | Path) -> Spec:
    """The spec at a path, or the bundled one of that name."""
    return _sound(Loader().load(source))


def parse_spec(text: str, name: str = "spec.marter") -> Spec:
    """A spec from its text. The files that it names are sought beside `name`."""
    return _sound(Loader().parse(text, name))


def _sound(spec: Spec) -> Spec:
    """A spec that is known to be wrong is compiled on, so that all its mistakes are told."""
    if spec.mistakes:
        from marterdsl.compiler.assemble import build
        from marterdsl.compiler.loading.default_choices import default_choices

        build(spec, default_choices(spec))
        raise SpecError(spec.mistakes)
    return spec
