"""The methods that every result has."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from marterdsl.results.consistency import blaming_its_file
from marterdsl.support.diagnostics import UsageError

if TYPE_CHECKING:
    import pandas
    import polars
    from matplotlib.figure import Figure


class Renderer(Protocol):
    """What `render.export` provides. It is injected, so that results need not import render."""

    def table_names(self, result: "Document") -> list[str]: ...
    def columns(self, result: "Document", name: str | None) -> dict[str, list[Any]]: ...
    def table_csv(self, result: "Document", name: str | None) -> str: ...
    def text(self, result: "Document") -> str: ...
    def fragment(self, result: "Document") -> str: ...
    def page(self, result: "Document") -> str: ...
    def figure_of(self, result: "Document") -> "Figure": ...
    def save(self, result: "Document", path: str | Path, name: str | None) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Document:
    """The result of one command. Each kind has a `format` field with a literal default."""

    renderer: ClassVar[Callable[[], Renderer]]

    @property
    def exit_status(self) -> int:
        """What the command line ends with, having shown this result."""
        return 0

    def attach(self, **extras: object) -> Self:
        """Keep things beside the result that are no part of its JSON."""
        vars(self).update({f"_{name}": value for name, value in extras.items()})
        return self

    def _attached(self, name: str, hint: str) -> Any:
        if f"_{name}" not in vars(self):
            raise UsageError("this result does not hold the data", hint=hint)
        return vars(self)[f"_{name}"]

    def to_json(self) -> str:
        """The document that `--json` prints and `marterdsl.load` reads."""
        import msgspec

        try:
            compact = msgspec.json.encode(self, enc_hook=_plain)
        except UnicodeEncodeError:  # A file's name need not be Unicode, but JSON must be.
            text = json.dumps(msgspec.to_builtins(self, enc_hook=_plain), ensure_ascii=False)
            compact = msgspec.json.encode(json.loads(text.encode(errors="replace")))
        return msgspec.json.format(compact, indent=2).decode() + "\n"

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self.to_json()))

    @blaming_its_file
    def table_names(self) -> list[str]:
        """The tidy tables that this result has, the main one first."""
        return Document.renderer().table_names(self)

    @blaming_its_file
    def to_csv(self, table: str | None = None) -> str:
        """A tidy table with unrounded numbers; by default the main one."""
        return Document.renderer().table_csv(self, table)

    @blaming_its_file
    def to_polars(self, table: str | None = None) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(Document.renderer().columns(self, table), strict=False)

    @blaming_its_file
    def to_pandas(self, table: str | None = None) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(Document.renderer().columns(self, table))

    @blaming_its_file
    def to_html(self) -> str:
        """A whole page that needs no other file."""
        return Document.renderer().page(self)

    @blaming_its_file
    def plot(self) -> "Figure":
        """The result's picture, as a Matplotlib figure."""
        return Document.renderer().figure_of(self)

    @blaming_its_file
    def save(self, path: str | Path, table: str | None = None) -> None:
        """Write .json, .csv (one table), .html, .txt, or the picture as .svg, .png or .pdf."""
        Document.renderer().save(self, path, table)

    @blaming_its_file
    def __str__(self) -> str:
        return Document.renderer().text(self)

    @blaming_its_file
    def _repr_html_(self) -> str:
        return Document.renderer().fragment(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's."""
    return value.tolist()
