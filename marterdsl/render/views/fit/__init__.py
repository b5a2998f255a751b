"""What `fit` and `compare` show."""

from itertools import groupby

from marterdsl.render.blocks import Block
from marterdsl.render.views.fit.comparison import comparison_blocks
from marterdsl.render.views.fit.groups import group_blocks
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
    if len(groups) > MOST_IN_FULL:
        return shown + group_blocks(result, groups)
    for fits in groups:
        if result.command == "fit":
            shown += fit_blocks(fits[0])
        else:
            nested = [test for test in result.nested if test.group == fits[0].group]
            shown += comparison_blocks(fits, nested)
    return shown
