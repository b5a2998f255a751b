"""A fit's estimates, as tables short enough to read."""

from dataclasses import replace
from string import ascii_lowercase

from marterdsl.model.scale import FORCED_CHOICE
from marterdsl.render.blocks import Block, Cell, Table, labelled
from marterdsl.render.views.fit.phrases import TYPICAL_PERSON
from marterdsl.results.fit import Estimate, Fit

MOST_OF_A_KIND = 16
MOST_DECLARED = 48
MOST_MATRIX_STATES = 12
_OF_ERRORS = ("error", "response", "people")
"""These kinds come last, so that the spread of the error rates follows the rates."""


def estimate_blocks(fit: Fit) -> list[Block]:
    by_kind: dict[str, dict[str, Estimate]] = {}
    for name, estimate in fit.parameters.items():
        by_kind.setdefault(estimate.kind, {})[name] = estimate
    matrices = _matrices(fit, by_kind)
    shown: dict[str, Estimate] = {}
    for kind in sorted(by_kind, key=lambda kind: (kind in _OF_ERRORS) + (kind == "people")):
        shown |= _chosen(kind, by_kind[kind], fit)
    left_out = len(fit.parameters) - len(shown)
    marks, note = _methods(fit, shown)
    if fit.as_written:
        note = f"{TYPICAL_PERSON} {note}"
    if left_out:
        note += f" --json and --csv have {left_out:,} more."
    rows = [
        _row(name, estimate, marks.get(estimate.method, "")) for name, estimate in shown.items()
    ]
    smallest = min((e.se for e in shown.values() if e.se), default=1.0)
    style = ".3f" if smallest >= 0.005 else ".4f" if smallest >= 0.0002 else ".5f"
    if smallest < 2e-5:  # Rates and slopes can be in any units.
        style = ".4g"
    header = ["quantity", "estimate", "se", "lower", "upper", ""]
    table = Table("Estimates", header, rows, style, note.strip() or None)
    if not any(row[-1] for row in rows):
        table = replace(table, header=header[:-1], rows=[row[:-1] for row in rows])
    return [table, *matrices] if rows else matrices


def _methods(fit: Fit, shown: dict[str, Estimate]) -> tuple[dict[str, str], str]:
    """A letter for each method of the intervals if there are several, and a sentence on them."""
    methods = list(dict.fromkeys(e.method for e in shown.values() if e.method))
    if len(methods) < 2:
        (method,) = methods or [fit.interval_method]
        return {}, "" if method.startswith("none") else f"95% intervals by {method}."
    marks = {method: f"({mark})" for method, mark in zip(methods, ascii_lowercase, strict=False)}
    return marks, f"95% intervals by {'; '.join(f'{mark} {m}' for m, mark in marks.items())}."


def _row(name: str, e: Estimate, mark: str) -> list[Cell]:
    if e.fixed:
        return [name, e.estimate, None, None, None, "fixed"]
    endless = "never left" if e.kind == "stay" else "no finite estimate"
    absent = "not estimable" if e.lower is None and e.upper is None else endless
    return [name, e.estimate, e.se, e.lower, e.upper, absent if e.estimate is None else mark]


def _chosen(kind: str, estimates: dict[str, Estimate], fit: Fit) -> dict[str, Estimate]:
    if kind in ("declared", "derived", "choice", "people"):
        return dict(list(estimates.items())[:MOST_DECLARED])
    declared = {(e.estimate, e.lower) for e in fit.parameters.values() if e.kind == "declared"}
    if kind in ("move", "error"):  # These often only repeat a declared parameter.
        estimates = {n: e for n, e in estimates.items() if (e.estimate, e.lower) not in declared}
    if len(estimates) <= MOST_OF_A_KIND:
        return estimates
    if kind != "prob" or all(e.fixed for e in estimates.values()):
        return {}
    ranked = sorted(estimates, key=lambda name: -(estimates[name].estimate or 0.0))
    kept = {*ranked[:MOST_OF_A_KIND], "prob[intransitive]"}
    return {name: estimate for name, estimate in estimates.items() if name in kept}


def _matrices(fit: Fit, by_kind: dict[str, dict[str, Estimate]]) -> list[Block]:
    shown: list[Block] = []
    if len(fit.states) > MOST_MATRIX_STATES:
        return shown
    if (moves := fit.matrices.transition) and "move" in by_kind:
        unit = " in one unit of time" if "continuous" in fit.description else ""
        title = f"Transitions{unit}, from row to column"
        shown.append(Table(title, ["state", *fit.states], labelled(fit.states, moves)))
    if (errors := fit.matrices.error) and "response" in by_kind and len(fit.choices) <= 4:
        header = ["state", *FORCED_CHOICE.pattern_names(len(fit.choices))]
        shown.append(Table("Responses in each state", header, labelled(fit.states, errors)))
    return shown
