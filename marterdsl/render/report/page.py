"""The report's sections, in order. Each is made of the blocks that its own command prints."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from matplotlib.figure import Figure

from marterdsl.render import html
from marterdsl.render.blocks import Block, Code, Heading, Table, Text
from marterdsl.render.figures import fit as fit_figures
from marterdsl.render.figures import independence as independence_figures
from marterdsl.render.figures.style import encode
from marterdsl.render.report import methods
from marterdsl.render.report.residuals import residual_tables
from marterdsl.render.views import blocks_of
from marterdsl.render.views.combined import TOGETHER
from marterdsl.render.views.decode import SESSIONS_TITLE
from marterdsl.render.views.fit.groups import TESTS_TITLE
from marterdsl.render.views.rankings import ranking_key
from marterdsl.render.views.reading import reading_blocks
from marterdsl.render.views.report import omissions
from marterdsl.results.document import Document
from marterdsl.results.report import ReportedModel, ReportResult
from marterdsl.support.wording import group_label

MOST_DECODED_GROUPS = 4
"""Up to this many groups each get their tables of decoded states. More are only drawn."""
MOST_SPEC_LINES = 80
"""If the specs together have more lines, each is folded away until it is clicked."""


def whole_page(result: ReportResult) -> str:
    sections = {
        "Summary": _summary(result),
        "Models": (part for model in result.models for part in _model(model, result)),
        "Comparison": _comparison(result),
        "Estimates": (part for model in result.models for part in _estimates(model, result)),
        "States over time": _decoded(result),
        "Independence": _independence(result),
        "Bayes factors": _bayes(result),
        "Methods": [html.render(methods.methods(result))],
        "Reproducing this report": [html.render(methods.provenance(result))],
    }
    links, bodies = [], []
    for title, parts in sections.items():
        if body := "\n".join(parts):
            anchor = title.split()[0].lower()
            links.append(f'<a href="#{anchor}">{title}</a>')
            bodies.append(f'<section id="{anchor}">\n<h2>{title}</h2>\n{body}\n</section>')
    title = f"Report on {', '.join(model.name for model in result.models)}"
    return html.page(title, "\n".join([f"<nav>{' '.join(links)}</nav>", *bodies]))


def _figure(drawing: Figure, caption: str) -> str:
    svg = encode(drawing, ".svg").decode()
    return (
        f"<figure>{svg[svg.index('<svg') :]}<figcaption>{html.text(caption)}</figcaption></figure>"
    )


def _findings(part: Document, result: ReportResult) -> list[Block]:
    """What a command prints, less what the summary has already said of the data."""
    said = reading_blocks(result.fit.data)
    return [block for block in blocks_of(part) if block not in said]


def _untitled(blocks: list[Block]) -> list[Block]:
    """Without a lone opening heading, whose place the section's own takes."""
    alone = sum(isinstance(block, Heading) for block in blocks) == 1
    return blocks[1:] if alone and isinstance(blocks[0], Heading) else blocks


def _without(titles: set[str], blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if not (isinstance(block, Table) and block.title in titles)]


def _summary(result: ReportResult) -> Iterator[str]:
    blocks = [*reading_blocks(result.fit.data), *omissions(result)]
    parts = {"Fit": result.fit, "Independence": result.independence, "Bayes factors": result.bayes}
    for title, part in parts.items():
        if verdicts := list(_verdicts(blocks_of(part) if part else [], part)):
            blocks += [Heading(title), *map(Text, verdicts)]
    yield html.render(blocks, "h4")


def _verdicts(blocks: Iterable[Block], part: Document | None) -> Iterator[str]:
    """Each verdict, led by its group where it speaks of one."""
    members = getattr(part, "fits", None) or getattr(part, "results", ())
    labels = [group_label(member.group) for member in members if member.group]
    lead = ""
    for block in blocks:
        if isinstance(block, Heading):
            lead = next((f"{label}: " for label in labels if block.text.endswith(label)), "")
        elif isinstance(block, Text) and block.tone == "verdict":
            yield lead + block.text


def _model(model: ReportedModel, result: ReportResult) -> Iterator[str]:
    compiled = model.compiled
    yield html.render([Heading(": ".join(filter(None, [model.name, compiled.title])))])
    lines = sum(other.text.count("\n") for other in result.models)
    state = " open" if lines <= MOST_SPEC_LINES else ""
    spec = html.render([Code(model.text.rstrip(), "marter")])
    yield f"<details{state}><summary>The spec</summary>{spec}</details>"
    if model.graph:
        yield _figure(
            model.graph.plot(), "The model's states, with any values that the spec gives."
        )
    calls = {theory.theory for theory in compiled.theories}
    tables = [block for block in blocks_of(compiled) if isinstance(block, Table)]
    states = [table for table in tables if table.title == "States"]
    yield html.render(ranking_key(compiled.rankings, states))
    yield html.render(
        replace(table, title=f"The patterns of {table.title}")
        for table in tables
        if table.title in calls
    )


def _comparison(result: ReportResult) -> Iterator[str]:
    if len(result.models) > 1:
        yield html.render(_untitled(_findings(result.fit, result)))
        caption = "Lower is better. The scale is linear up to 10 and logarithmic beyond."
        if len(result.fit.fits) > len(result.models):
            caption += " Each dot is one group, and the bar is their median."
        yield _figure(fit_figures.ranking(result.fit), caption)


def _estimates(model: ReportedModel, result: ReportResult) -> Iterator[str]:
    fits = [fit for fit in result.fit.fits if fit.model == model.name]
    alone = replace(result.fit, command="fit", fits=fits, nested=[], best=[])
    yield html.render([Heading(model.name)])
    blocks = _findings(alone, result)
    if len(result.models) > 1:  # The comparison has already given the tests.
        own = takewhile(lambda block: block != Heading(TOGETHER), blocks)
        blocks = _without({TESTS_TITLE}, list(own))
    yield html.render(_untitled(blocks), "h4")
    yield _figure(fit_figures.estimates(fits), f"What was estimated of {model.name}.")
    if model.fitted_graph and model.fitted_graph.kind != "mixture":
        yield _figure(model.fitted_graph.plot(), f"The fitted chain of {model.name}.")
    yield from residual_tables(fits)


def _decoded(result: ReportResult) -> Iterator[str]:
    if result.decode:
        caption = "The most likely path of true states, given all of a participant's responses."
        if result.tied:
            caption += f" Of the models with states, BIC leaves {', '.join(result.tied)} tied."
        elif sum(model.graph is not None for model in result.models) > 1:
            caption += " Of the models with states, this one has the lowest BIC."
        yield _figure(result.decode.plot(), caption)
        if len(result.decode.results) <= MOST_DECODED_GROUPS:
            # The figure takes the place of the strip chart and of the list of sessions.
            blocks = _without({SESSIONS_TITLE}, _untitled(_findings(result.decode, result)))
            yield html.render(block for block in blocks if not isinstance(block, Code))


def _independence(result: ReportResult) -> Iterator[str]:
    if result.independence:
        if independence_figures.can_draw(result.independence):
            caption = (
                "A reversal is a response that differs between two sessions. Under iid their "
                "number does not depend on the gap; under drift it rises."
            )
            yield _figure(result.independence.plot(), caption)
        yield html.render(_findings(result.independence, result))


def _bayes(result: ReportResult) -> Iterator[str]:
    if result.bayes:
        caption = "Each mark is one participant. Those right of the grey band support the model."
        if result.bayes.overall.shares and result.bayes.overall.n > 1:
            caption += " The top panel has the estimated share of people who follow each model."
        yield _figure(result.bayes.plot(), caption)
        yield html.render(_findings(result.bayes, result)[1:])
