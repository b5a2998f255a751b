"""How the result of `specs` is shown."""

from marterdsl.render.blocks import Block, Code, Table, Text
from marterdsl.results.specs import SpecsResult


def blocks(result: SpecsResult) -> list[Block]:
    if result.output:
        return [Text(f"Copied {result.specs[0].name} to {result.output}.")]
    if result.text is not None:
        return [Code(result.text.removesuffix("\n"), "marter")]
    note = "Any command takes these names. To start from one: marterdsl specs NAME -o mine.marter"
    rows = [[spec.name, spec.title] for spec in result.specs]
    return [Table("Bundled specs", ["name", "model"], rows, note=note)]


def tidy(result: SpecsResult) -> dict[str, Table]:
    rows = [[s.name, s.title, s.extends, "; ".join(s.citations)] for s in result.specs]
    return {"specs": Table("Bundled specs", ["name", "title", "extends", "citations"], rows)}
