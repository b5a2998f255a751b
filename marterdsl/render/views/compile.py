"""How the result of `compile` is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from marterdsl.model.scale import FORCED_CHOICE
from marterdsl.render.blocks import Block, Cell, Code, Heading, Table, Text, labelled
from marterdsl.results.compile import CompiledParameter, CompileResult, Matrix, TheoryPatterns
from marterdsl.results.rankings import Sides, ranking
from marterdsl.support.wording import counted

_MOST_ROWS = 64
_MOST_COLUMNS = 16
_MOST_CONSTRAINTS = 20
_KINDS = {
    "mixture": "A mixture of {states}, drawn afresh for each {clock}",
    "transitions": "A Markov chain on {states}, with one step for each {clock}",
    "rates": "A Markov chain in continuous time on {states}",
    "binary": "A model of binary choice probabilities, with independent responses",
}


def blocks(result: CompileResult) -> list[Block]:
    listings = [
        (_theory(theory), [p.pattern for p in theory.patterns]) for theory in result.theories
    ]
    tables = [
        _with_rankings(table.shortened(_MOST_ROWS, "--json"), result.stimuli, patterns)
        for table, patterns in [*listings, (_states(result), [s.pattern for s in result.states])]
    ]
    tables.append(_parameters(result.parameters).shortened(_MOST_ROWS, "--json"))
    found: list[Block] = [*_summary(result), *(table for table in tables if table.rows)]
    if result.derived:
        found.append(Table("Derived", ["name", "value"], list(result.derived.items()), ".4g"))
    if result.rules:
        found += [Text("Rules:"), Code("\n".join(f"  {rule}" for rule in result.rules), "marter")]
    if result.constraints:
        rows = [[constraint.text, constraint.origin] for constraint in result.constraints]
        table = Table("Constraints", ["constraint", "origin"], rows)
        found.append(table.shortened(_MOST_CONSTRAINTS, "--json"))
    return [*found, *_matrices(result), *(Code(str(warning)) for warning in result.warnings)]


def _with_rankings(table: Table, sides: Sides, patterns: Sequence[str]) -> Table:
    """Add a last column with the ranking of each row's pattern, if any has one."""
    rankings = [ranking(sides, pattern) or "" for pattern in patterns[: len(table.rows)]]
    if not any(rankings):
        return table
    rows = [[*row, text] for row, text in zip(table.rows, rankings, strict=True)]
    formats = [*table.column_formats, ""]
    return replace(table, header=[*table.header, "ranking"], rows=rows, formats=formats)


def _summary(result: CompileResult) -> Iterator[Block]:
    yield Heading(f"{result.name}: {result.title}" if result.title else result.name)
    kind = _KINDS[result.kind].format(
        states=counted(len(result.states), "state"), clock=result.clock
    )
    each = (
        ", counting one copy of each parameter that varies by a column"
        if any(p.by for p in result.parameters)
        else ""
    )
    parent = f" It is a special case of {result.parent}." if result.parent else ""
    yield Text(f"{kind}. It has {counted(result.n_free, 'free parameter')}{each}.{parent}")
    yield from choice_blocks(result.choices, result.stimuli, assumed=result.assumed_choices)
    yield Text(
        " ".join([*(f"{citation}." for citation in result.citations), f"Hash {result.hash}."]),
        "note",
    )


def choice_blocks(choices: Sequence[str], stimuli: Sides, *, assumed: bool) -> Iterator[Block]:
    pairs = zip(choices, stimuli, strict=True)
    listed = ", ".join(f"{name} ({' vs '.join(sides)})" if sides else name for name, sides in pairs)
    yield Text(f"Choices: {listed}.")
    if assumed:
        yield Text(
            "These stand in for the data's pairs, which this spec takes. --choices gives others.",
            "note",
        )


def _theory(theory: TheoryPatterns) -> Table:
    tied = any("?" in p.pattern for p in theory.patterns)
    notes = ["? is a choice on which the theory ties, so it may go either way."] if tied else []
    if len(theory.ranging) == 1:
        header = ["pattern", f"{theory.ranging[0]} from", "to"]
        narrow = any(
            0 < (p.upper or 0) - (p.lower or 0) < 1e-3 * abs(p.upper or 0) for p in theory.patterns
        )
        rows: list[list[Cell]] = [[p.pattern, p.lower, p.upper] for p in theory.patterns]
        return Table(
            theory.theory, header, rows, ".10g" if narrow else ".4g", " ".join(notes) or None
        )
    rows = [[p.pattern, *p.witness.values()] for p in theory.patterns]
    notes += ["Each row is one point that gives the pattern."] if theory.ranging else []
    return Table(theory.theory, ["pattern", *theory.ranging], rows, ".8g", " ".join(notes) or None)


def _states(result: CompileResult, *, whole: bool = False) -> Table:
    states, start, stationary = result.states, result.matrices.start, result.matrices.stationary
    columns: dict[str, Sequence[Cell] | None] = {"state": [state.name for state in states]}
    if whole or any(state.name != state.pattern for state in states):
        columns["pattern"] = [state.pattern for state in states]
    if whole or any(result.stimuli):
        columns["order"] = ["intransitive" if s.intransitive else "transitive" for s in states]
    if whole or start != stationary:
        columns["start"] = start
    columns["probability" if result.kind == "mixture" and not whole else "stationary"] = stationary
    shown = {
        name: cells or [None] * len(states) for name, cells in columns.items() if cells or whole
    }
    return Table("States", list(shown), list(zip(*shown.values(), strict=True)), ".4f")


def _parameters(parameters: Sequence[CompiledParameter]) -> Table:
    rows: list[list[Cell]] = []
    for p in parameters:
        ends = (
            "-inf" if p.lower is None else f"{p.lower:.6g}",
            "inf" if p.upper is None else f"{p.upper:.6g}",
        )
        span = "pinned" if p.lower is not None and p.lower == p.upper else "..".join(ends)
        rows.append([f"{p.name} by {', '.join(p.by)}" if p.by else p.name, p.value, span])
        rows += [[f"{p.name}[{level}]", value, span] for level, value in p.level_values.items()]
    missing = any(p.value is None for p in parameters)
    note = "fit estimates those with no value; run and the matrices need one, from --set or --from."
    return Table("Parameters", ["name", "value", "range"], rows, ".6g", note if missing else None)


def _each_matrix(result: CompileResult) -> Iterator[tuple[str, str, list[str], Matrix]]:
    """Each matrix that exists, with its name, title and the labels of its columns."""
    names, matrices = [state.name for state in result.states], result.matrices
    if matrices.rates:
        yield "rates", "Rates (from row to column)", names, matrices.rates
    if matrices.transition:
        span = " in one unit of time" if matrices.rates else ""
        yield "transition", f"Transitions{span} (from row to column)", names, matrices.transition
    if matrices.error:
        patterns = FORCED_CHOICE.pattern_names(len(result.choices))
        yield "error", "Errors (chance of each response pattern)", patterns, matrices.error


def _matrices(result: CompileResult) -> Iterator[Block]:
    for name, title, labels, matrix in _each_matrix(result):
        if name == "transition" and result.kind == "mixture":
            continue
        if len(labels) > _MOST_COLUMNS:
            yield Text(f"The {name} matrix is too wide to print; --json has it.", "note")
        else:
            rows = labelled((state.name for state in result.states), matrix)
            yield Table(title, ["state", *labels], rows, ".4f")


def tidy(result: CompileResult) -> dict[str, Table]:
    rows: list[list[Cell]] = [
        [p.name, p.value, p.lower, p.upper, ", ".join(p.by)] for p in result.parameters
    ]
    tables = {
        "parameters": Table("Parameters", ["name", "value", "lower", "upper", "by"], rows),
        "states": _states(result, whole=True),
    }
    for name, title, labels, matrix in _each_matrix(result):
        cells: list[list[Cell]] = [
            [state.name, label, value]
            for state, row in zip(result.states, matrix, strict=True)
            for label, value in zip(labels, row, strict=True)
        ]
        tables[name] = Table(
            title, ["state", "response" if name == "error" else "to", "value"], cells
        )
    return tables
