"""What each result says, as blocks that any output can draw.

The view of `results/NAME.py` is `views/NAME.py`. It has `blocks`, and `tidy` if it has tables.
"""

from importlib import import_module
from types import ModuleType

from marterdsl.render.blocks import Block, Table
from marterdsl.results.document import Document


def blocks_of(result: Document) -> list[Block]:
    return list(_view(result).blocks(result))


def tables_of(result: Document) -> dict[str, Table]:
    tidy = getattr(_view(result), "tidy", None)
    return dict(tidy(result)) if tidy else {}


def _view(result: Document) -> ModuleType:
    return import_module(type(result).__module__.replace(".results.", ".render.views."))
