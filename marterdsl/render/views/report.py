"""What `report` prints: what its page holds."""

from marterdsl.render.blocks import Block, Text
from marterdsl.render.views.reading import reading_blocks
from marterdsl.results.report import ReportResult

_PARTS = {
    "decode": "decoded states",
    "independence": "tests of independence",
    "bayes": "Bayes factors",
}


def blocks(result: ReportResult) -> list[Block]:
    parts = [
        f"fits of {', '.join(model.name for model in result.models)}",
        *(title for name, title in _PARTS.items() if getattr(result, name)),
    ]
    opening = f"Wrote {result.output}" if result.output else "A report, for save or to_html"
    held = Text(f"{opening}: {'; '.join(parts)}.", "verdict")
    return [*reading_blocks(result.fit.data), *omissions(result), held]


def omissions(result: ReportResult) -> list[Block]:
    stalled = sorted({fit.model for fit in result.fit.fits if not fit.converged})
    return [
        *(Text(f"No {_PARTS[name]}: {why}.", "note") for name, why in result.left_out.items()),
        *(Text(f"A fit of {name} did not converge.", "warning") for name in stalled),
    ]
