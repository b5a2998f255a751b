"""`graph`: a drawing of a spec's states and transitions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from marterdsl.api.compile import choices_for
from marterdsl.api.settings import Assignments, SavedFit, Settings, saved_fit
from marterdsl.api.transitions import graph_of
from marterdsl.compiler import build, load_spec
from marterdsl.model.components import LatentStates
from marterdsl.render import export
from marterdsl.render.dot import to_dot
from marterdsl.results.graph import GraphResult
from marterdsl.support.diagnostics import SpecError, UsageError
from marterdsl.support.files import write_whole

_DOT_SUFFIXES = (".dot", ".gv")


def graph(
    spec: str | Path,
    *,
    output: str | Path | None = None,
    set: Assignments = None,
    fix: Assignments = None,
    from_: SavedFit = None,
    choices: str | Sequence[str | tuple[str, str]] | None = None,
) -> GraphResult:
    """Draw the spec to a .svg, .png, .pdf or .dot file; `from_` puts a fit's estimates on it.

    With no `output`, the result prints as DOT, and its `plot` gives the figure.
    """
    loaded, settings = load_spec(spec), Settings.of(set, fix, from_)
    wanted = choices_for(loaded, choices)
    fit = None if from_ is None or set or fix else saved_fit(from_, loaded.name)
    if fit and fit.model != loaded.name:
        fit = None  # Another model's estimates are only values, as they are for `run`.
    model = build(loaded, wanted) if fit else settings.build(loaded, wanted)
    (component,) = model.components
    if not isinstance(component, LatentStates):
        message = f"{model.name} is a model of binary probabilities, so it has no states to draw"
        raise SpecError(message, model.span)
    if fit and not {state.name for state in component.states}.issuperset(fit.states):
        hint = "fit it again" if loaded.choices else "name the fitted choices with --choices"
        raise UsageError(f"the fit given to --from has states that {model.name} has not", hint=hint)

    result = graph_of(model, component, fit)
    if output is None or output == "-":
        return result
    suffix = export.suffix_of(output, (*export.PICTURE_SUFFIXES, *_DOT_SUFFIXES))
    content = to_dot(result) if suffix in _DOT_SUFFIXES else export.picture(result, suffix)
    write_whole(output, content, loaded.paths)
    return replace(result, output=str(output))
