"""What the separate fits to several groups show when they are taken together."""

from collections import Counter
from collections.abc import Iterator, Sequence

from marterdsl.inference.groups import combined_tests
from marterdsl.render.blocks import Block, Cell, Heading, Table, Text
from marterdsl.render.views.combined import TOGETHER, combined_verdict
from marterdsl.render.views.fit.verdicts import limitations
from marterdsl.results.fit import Best, FitResult
from marterdsl.support.significance import ALPHA
from marterdsl.support.wording import counted


def overall_blocks(result: FitResult, best: Sequence[Best]) -> list[Block]:
    # A result saved by 0.1.1 holds no combined tests, but its rejections can still be counted.
    tests = result.combined or combined_tests(result.fits, result.nested, None)
    short = any(fit.gof.lacks_resamples for fit in result.fits)
    outcomes = [] if short else map(combined_verdict, tests)
    sentences = [*_preferences(best), *outcomes, *limitations(result.fits)]
    return [
        Heading(TOGETHER),
        *_best(best, list(dict.fromkeys(fit.model for fit in result.fits))),
        Text(
            f"Tests are at the {ALPHA:.0%} level, and are of fit unless a rival is named.", "note"
        ),
        *(Text(sentence, "verdict") for sentence in sentences),
    ]


def _preferences(best: Sequence[Best]) -> Iterator[str]:
    wins = Counter(one.model for one in best if one.criterion == "bic")
    ties = wins.pop(None, 0)
    parts = [f"prefers {m} in {counted(wins[m], 'group')}" for m in sorted(filter(None, wins))]
    if parts := parts + [f"leaves a tie in {counted(ties, 'group')}"] * bool(ties):
        yield f"BIC {', '.join(parts)}."


def _best(best: Sequence[Best], models: Sequence[str]) -> Iterator[Table]:
    if best:
        alone = Counter((one.model, one.criterion) for one in best)
        tied = Counter((model, one.criterion) for one in best for model in one.tied)
        rows: list[list[Cell]] = [
            [model, *(count[model, by] for by in ("aic", "bic") for count in (alone, tied))]
            for model in models
        ]
        header = ["model", "best by AIC", "tied by AIC", "best by BIC", "tied by BIC"]
        note = "Models that differ only by inequalities are tied, as these earn no credit."
        yield Table("Groups in which a model is best", header, rows, note=note * bool(tied) or None)
