"""The errors block: a rate for each state and choice, or a matrix."""

from dataclasses import replace
from functools import partial

import numpy as np

from marterdsl.compiler.blocks.builder import BlockBuilder
from marterdsl.compiler.blocks.builtins import error_cells
from marterdsl.compiler.blocks.precedence import Coverage, winners
from marterdsl.compiler.blocks.scope import Scope
from marterdsl.compiler.blocks.weights import FREE, REST, Share, read_share, simplex
from marterdsl.compiler.context import Context, Emission
from marterdsl.compiler.expressions.pending import Subject
from marterdsl.compiler.problems import follow_on
from marterdsl.compiler.states.selection import States
from marterdsl.language.syntax import ast
from marterdsl.language.syntax.tokens import quote
from marterdsl.model import limits
from marterdsl.model.graph import Op
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.diagnostics import Span
from marterdsl.support.wording import listed


def compile_errors(context: Context) -> Context:
    builder, emission, block = BlockBuilder(context), None, context.spec.block(ast.Errors)
    free = block is None or isinstance(block.body, ast.Free)
    with context.problems.noting():
        if isinstance(block, ast.ErrorMatrix):
            emission = Emission(_matrix(builder, block, free), matrix=True, free=free)
        elif isinstance(block, ast.ErrorRates) and not free:
            by_preference = any(entry.selector.preferences for entry in block.body.parts)
            emission = Emission(_rates(builder, block, by_preference), by_preference=by_preference)
        else:
            names = [f"error[{quote(choice.name)}]" for choice in context.sets.choices]
            rates = [builder.free(name, 0.5, block.span if block else None) for name in names]
            emission = Emission(np.tile(rates, (len(context.states), 1)))
    return replace(builder.extended(), emission=emission)


def rate_name(states: States, choice: int, covered: Bools, by_preference: bool) -> str:
    """The name of a choice's rate in the covered states; `by_preference` allows `when`."""
    name = quote(states.sets.choices[choice].name)
    if covered.all():
        return f"error[{name}]"
    digits, when, among = states.rows[:, choice], "", np.ones(len(states), bool)
    digit = digits[covered][0]
    if by_preference and (digits[covered] == digit).all():
        among, when = digits == digit, f" when {chr(digit)}"
    if np.array_equal(covered, among):
        return f"error[{name}{when}]"
    cyclic = states.intransitive
    for kind, members in ("intransitive", cyclic), ("transitive", ~cyclic):
        if np.array_equal(covered, members & among):
            return f"error[{name}{when} in {kind}]"
    inside, outside = np.flatnonzero(covered).tolist(), np.flatnonzero(among & ~covered).tolist()
    if len(outside) < len(inside) and all(states.label(s) == states.names[s] for s in outside):
        others = " and ".join(f"not {states.names[state]}" for state in outside)
        return f"error[{name}{when} in {others}]"
    return f"error[{name} in {' or '.join(map(states.label, inside))}]"


def _rates(builder: BlockBuilder, block: ast.ErrorRates, by_preference: bool) -> Ints:
    states, problems, choices = builder.states, builder.problems, builder.sets.choices
    width, entries, coverages = len(choices), [], []
    for entry in block.body.parts:
        selector = entry.selector
        with problems.noting():
            own = np.flatnonzero(error_cells(builder.context, selector))
            problems.spend(len(own) // 20, entry)
            narrowings = selector.when, selector.within, not ast.is_name(selector.subject, "all")
            coverages.append(Coverage(entry, own, sum(map(bool, narrowings))))
            entries.append(entry)
            if not len(own) and states.complete:
                message = f"{selector.brief} covers no state's preference"
                problems.warn(selector.span, message, "remove it")

    def describe(cell: int) -> str:
        return f"the error rate of {choices[cell % width].name} in {states.names[cell // width]}"

    cells, winning = winners(coverages, describe, problems)
    owners = np.full(states.rows.shape, -1)
    owners.flat[cells] = winning
    table = np.full(owners.shape, builder.algebra.faulty)
    for choice in range(width):
        for owner in sorted(set(owners[:, choice].tolist()) - {-1}):
            covered, value = owners[:, choice] == owner, entries[owner].value
            table[covered, choice] = _rate(builder, value, choice, covered, by_preference)
    # An entry that decides no rate is still checked, on the first choice that it covers.
    first = {c.place: c.cells[0] % width for c in coverages if len(c.cells)}
    deciding = {entries[owner] for owner in set(winning.tolist())}
    for entry in block.body.parts:
        if entry not in deciding and not ast.is_name(entry.value, "free"):
            Scope(builder.context, choices[first.get(entry, 0)]).lower(entry.value)
    bare = (owners == -1) & states.kept[:, None]
    if bare.any() and len(entries) == len(block.body.parts) and states.final:
        columns = np.flatnonzero(bare.any(axis=0)).tolist()
        names = [rate_name(states, c, bare[:, c], by_preference)[6:-1] for c in columns]
        message = f"no entry gives an error rate for {listed(names)}"
        raise block.error(message, "add all: free, or an entry for each")
    return table


def _rate(
    builder: BlockBuilder, value: ast.Expression, at: int, covered: Bools, by_preference: bool
) -> int:
    """The rate of one choice in the covered states."""
    states, choice = builder.states, builder.sets.choices[at]
    builder.problems.spend(5 + len(covered) // 100, value)
    if ast.is_name(value, "free"):
        return builder.free(rate_name(states, at, covered, by_preference), 0.5, value.span)
    node = Scope(builder.context, choice).lower(value)
    if (covered & states.kept).any():
        # A number in place of a parent's free rate keeps that rate's limit.
        spec = builder.context.spec
        narrows = spec.parent and spec.parent.block(ast.Errors) is not spec.block(ast.Errors)
        estimated = narrows or builder.algebra.parameters_below([node])
        top, kind = (0.5, "an estimated") if estimated else (1, "an")
        hint = f"{kind} error rate lies in 0..{top}"
        subject = Subject(node, f"the error rate of {choice.name} is", hint, value.span)
        builder.require(subject, ">=", 0, f"{value.brief} >= 0")
        builder.require(subject, "<=", top, f"{value.brief} <= {top}")
    return node


def response_name(states: States, state: int, column: int) -> str:
    pattern, label = states.sets.scale.pattern_name(column, states.sets.width), states.label(state)
    return f"response[{pattern} when {f'({label})' if ' ' in label else label}]"


def _matrix(builder: BlockBuilder, block: ast.ErrorMatrix, free: bool) -> Ints:
    states, scale, algebra = builder.states, builder.sets.scale, builder.algebra
    columns = scale.n_patterns(builder.sets.width)
    if max(len(states), 1) * columns > limits.MATRIX_CELLS:
        message = f"an error matrix may have at most {limits.MATRIX_CELLS:,} cells"
        raise block.error(message, "give each choice an error rate: errors { all: free }")
    table = np.full((len(states), columns), algebra.zero)
    rows = {} if free else _rows(builder, block, columns)
    for state in np.flatnonzero(states.kept).tolist():
        own = scale.pattern_index(states.patterns[state])
        name = partial(response_name, states, state)
        if free:
            shares = [Share(REST if at == own else FREE, block.span) for at in range(columns)]
        shares, span = (shares, block.span) if free else rows[state]
        whole = f"the responses of {states.names[state]}"
        nodes = table[state] = simplex(builder, shares, name, whole, span)
        if not algebra.parameters_below([nodes[own]]):
            continue
        # Against label switching, a state's own pattern must be its likeliest response.
        best, hint = name(own), "a state's own pattern must be its likeliest response"
        for other, node in ((name(at), node) for at, node in enumerate(nodes) if at != own):
            lead = algebra.apply(Op.SUBTRACT, nodes[own], node)
            subject = Subject(lead, f"{best} - {other} is", hint, span, routine=free)
            builder.require(subject, ">=", 0, f"{best} >= {other}")
    return table


def _rows(
    builder: BlockBuilder, block: ast.ErrorMatrix, columns: int
) -> dict[int, tuple[list[Share], Span]]:
    states, problems = builder.states, builder.problems
    coverages, rows = [], []
    for row in block.body.parts:
        shares = [read_share(builder, cell) for cell in row.cells]
        with problems.noting():
            if len(shares) != columns:
                hint = "give one for each response pattern, in ascending order"
                raise row.error(f"this row needs {columns} entries, and has {len(shares)}", hint)
            coverages.append(Coverage(row.states, states.select(row.states)))
            rows.append((shares, row.span))
    covered, owners = winners(coverages, lambda s: f"the row of {states.names[s]}", problems)
    found = {s: rows[owner] for s, owner in zip(covered.tolist(), owners.tolist(), strict=True)}
    missing = [name for s, name in enumerate(states.names) if states.kept[s] and s not in found]
    if missing and (len(rows) < len(block.body.parts) or not states.final):
        raise follow_on()
    if missing:
        raise block.error(f"the matrix has no row for {listed(missing)}", "give each state a row")
    return found
