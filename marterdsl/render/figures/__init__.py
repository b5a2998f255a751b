"""Pictures of results. Each module is named as the result that its `figure` draws."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from marterdsl.results.document import Document
from marterdsl.support.diagnostics import UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figure_of(result: Document) -> "Figure":
    command = type(result).__module__.rpartition(".")[2]
    if not find_spec(f"{__name__}.{command}"):
        hint = "marterdsl graph draws a spec"
        raise UsageError(f"the result of {command} has no figure", hint=hint)
    figure: Figure = import_module(f"{__name__}.{command}").figure(result)
    return figure
