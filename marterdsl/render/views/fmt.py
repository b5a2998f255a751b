"""How the result of `fmt` is shown."""

from marterdsl.render.blocks import Block, Code
from marterdsl.results.fmt import FormatResult


def blocks(result: FormatResult) -> list[Block]:
    if result.mode == "flatten":
        return [Code(result.files[0].text.removesuffix("\n"), "marter")]
    changed = "would change" if result.mode == "check" else "reformatted"
    return [
        Code("\n".join(f"{f.file}: {changed if f.changed else 'unchanged'}" for f in result.files))
    ]
