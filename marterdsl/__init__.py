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

if TYPE_CHECKING:
    from marterdsl.api.bayes import bayes as bayes
    from marterdsl.api.check import check as check
    from marterdsl.api.compile import compile as compile
    from marterdsl.api.data import data as data
    from marterdsl.api.decode import decode as decode
    from marterdsl.api.fit import compare as compare
    from marterdsl.api.fit import fit as fit
    from marterdsl.api.fmt import fmt as fmt
    from marterdsl.api.graph import graph as graph
    from marterdsl.api.independence import independence as independence
    from marterdsl.api.power import power as power
    from marterdsl.api.report import report as report
    from marterdsl.api.run import run as run
    from marterdsl.api.specs import specs as specs
    from marterdsl.results.storage import load as load
    from marterdsl.support.diagnostics import DataError as DataError
    from marterdsl.support.diagnostics import MarterError as MarterError
    from marterdsl.support.diagnostics import SpecError as SpecError
    from marterdsl.support.diagnostics import UsageError as UsageError
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'marterdsl' has no attribute {name!r}")
        return getattr(import_module(f"marterdsl.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
