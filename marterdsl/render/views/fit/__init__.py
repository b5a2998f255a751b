"""What `fit` and `compare` show."""

from itertools import groupby

from marterdsl.render.blocks import Block
from marterdsl.render.views.fit.comparison import best_models, comparison_blocks
from marterdsl.render.views.fit.groups import group_blocks
from marterdsl.render.views.fit.overall import overall_blocks
from marterdsl.render.views.fit.single import fit_blocks
from marterdsl.render.views.fit.tables import tidy
from marterdsl.render.views.reading import reading_blocks
from marterdsl.results.fit import FitResult

__all__ = ["blocks", "tidy"]

MOST_IN_FULL = 4
"""More groups than this are shown as one row each."""


def blocks(result: FitResult) -> list[Block]:
    shown = reading_blocks(result.data)
    groups = [list(fits) for _, fits in groupby(result.fits, lambda fit: fit.group)]
    best = best_models(result)
    if len(groups) > MOST_IN_FULL:
        shown += group_blocks(result, len(groups))
    elif result.command == "fit":
        shown += [block for fit in result.fits for block in fit_blocks(fit)]
    else:
        for fits in groups:
            nested = [test for test in result.nested if test.group == fits[0].group]
            shown += comparison_blocks(fits, nested, [b for b in best if b.group == fits[0].group])
    return shown + (overall_blocks(result, best) if len(groups) > 1 else [])
