"""What every result can do. The work is done elsewhere, and loads only when it is asked for."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from marterdsl.support.diagnostics import UsageError

if TYPE_CHECKING:
    import pandas
    import polars
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Document:
    """The result of one command. Each kind has a `format` field with a literal default."""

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
        from marterdsl.results import storage

        return storage.to_json(self)

    def to_dict(self) -> dict[str, Any]:
        import json

        return dict(json.loads(self.to_json()))

    def table_names(self) -> list[str]:
        """The tidy tables that this result has, the main one first."""
        from marterdsl.render import export

        return list(export.tables(self))

    def to_csv(self, table: str | None = None) -> str:
        """A tidy table with unrounded numbers; by default the main one."""
        from marterdsl.render import export

        return export.to_csv(export.table(self, table))

    def to_polars(self, table: str | None = None) -> "polars.DataFrame":
        import polars

        from marterdsl.render import export

        return polars.DataFrame(export.columns(export.table(self, table)), strict=False)

    def to_pandas(self, table: str | None = None) -> "pandas.DataFrame":
        import pandas

        from marterdsl.render import export

        return pandas.DataFrame(export.columns(export.table(self, table)))

    def to_html(self) -> str:
        """A whole page that needs no other file."""
        from marterdsl.render import export

        return export.page(self)

    def plot(self) -> "Figure":
        """The result's picture, as a Matplotlib figure."""
        from marterdsl.render.figures import figure_of

        return figure_of(self)

    def save(self, path: str | Path, table: str | None = None) -> None:
        """Write .json, .csv (one table), .html, .txt, or the picture as .svg, .png or .pdf."""
        from marterdsl.render import export

        export.save(self, path, table)

    def __str__(self) -> str:
        from marterdsl.render import export, terminal

        return terminal.render(export.blocks(self)).removesuffix("\n")

    def _repr_html_(self) -> str:
        from marterdsl.render import export, html

        return html.fragment(export.blocks(self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
