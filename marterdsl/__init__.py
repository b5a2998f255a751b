"""True-and-error and Markov true-and-error models of choice.

Each command is a function of the same name. They load on first use, so importing is quick.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import TYPE_CHECKING

from marterdsl.results.document import Document, Renderer
from marterdsl.support.version import __version__ as __version__


def _renderer() -> Renderer:
    from marterdsl.render import export

    return export


# Loading or unpickling any result runs this file first, so its methods always find the renderer.
Document.renderer = _renderer


def _adopt(name: str, folder: str) -> None:
    """Make a folder of data files beside this package importable as a subpackage.

    A wheel holds these folders inside the package, but a clone keeps them at its top level. The
    clone is what runs after an editable install, and whenever Python starts in its folder.
    """
    if not os.path.isdir(os.path.join(__path__[0], name)):
        spec = ModuleSpec(f"{__name__}.{name}", None)
        spec.submodule_search_locations = [os.path.join(os.path.dirname(__path__[0]), folder)]
        globals()[name] = sys.modules[spec.name] = module_from_spec(spec)


_adopt("grammar", "grammar")
_adopt("library", "specs")

_HOMES = {
    "DataError": "support.diagnostics",
    "MarterError": "support.diagnostics",
    "SpecError": "support.diagnostics",
    "UsageError": "support.diagnostics",
    "bayes": "api.bayes",
    "check": "api.check",
    "compare": "api.fit",
    "compile": "api.compile",
    "data": "api.data",
    "decode": "api.decode",
    "fit": "api.fit",
    "fmt": "api.fmt",
    "graph": "api.graph",
    "independence": "api.independence",
    "load": "results.storage",
    "power": "api.power",
    "report": "api.report",
    "run": "api.run",
    "specs": "api.specs",
}

__all__ = [
    "DataError",
    "MarterError",
    "SpecError",
    "UsageError",
    "bayes",
    "check",
    "compare",
    "compile",
    "data",
    "decode",
    "fit",
    "fmt",
    "graph",
    "independence",
    "load",
    "power",
    "report",
    "run",
    "specs",
]

if TYPE_CHECKING:
    from marterdsl.api.bayes import bayes
    from marterdsl.api.check import check
    from marterdsl.api.compile import compile
    from marterdsl.api.data import data
    from marterdsl.api.decode import decode
    from marterdsl.api.fit import compare, fit
    from marterdsl.api.fmt import fmt
    from marterdsl.api.graph import graph
    from marterdsl.api.independence import independence
    from marterdsl.api.power import power
    from marterdsl.api.report import report
    from marterdsl.api.run import run
    from marterdsl.api.specs import specs
    from marterdsl.results.storage import load
    from marterdsl.support.diagnostics import DataError, MarterError, SpecError, UsageError
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'marterdsl' has no attribute {name!r}")
        return getattr(import_module(f"marterdsl.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
