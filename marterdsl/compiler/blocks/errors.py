"""The errors block: a rate for each state and choice, or a matrix."""

from fractions import Fraction
from functools import partial

import numpy as np

from marterdsl.compiler.blocks.precedence import Claim, winners
from marterdsl.compiler.blocks.weights import FREE, REST, Share, complete, read_share
from marterdsl.compiler.constraints.pending import Subject
from marterdsl.compiler.expressions.builtins import error_cells
from marterdsl.compiler.expressions.scope import Scope
from marterdsl.compiler.problems import follow_on
from marterdsl.compiler.workspace import Emission, Workspace
from marterdsl.language.syntax.tokens import quote
from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.model.graph import Op
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.diagnostics import Span
from marterdsl.support.wording import listed

_HALF = Fraction(1, 2)


def read_errors(work: Workspace) -> Emission:
    block = work.spec.blocks.get("errors")
    if block and block.kind == "matrix":
        return Emission(_matrix(work, block), matrix=True, free="free" in block.marks)
    if block and "free" not in block.marks:
        by_preference = any(
            tree.kind == "when" for entry in block.parts for tree in entry.parts[0].walk()
        )
        return Emission(_rates(work, block, by_preference), by_preference=by_preference)
    span = block.span if block else None
    rates = [
        work.unknowns.free(f"error[{quote(choice.name)}]", 0.5, span) for choice in work.choices
    ]
    return Emission(np.tile(rates, (len(work.states), 1)))


def rate_name(work: Workspace, choice: int, covered: Bools, by_preference: bool) -> str:
    """The name of a choice's rate in the covered states; `by_preference` allows `when`."""
    states, name = work.states, quote(work.choices[choice].name)
    if covered.all():
        return f"error[{name}]"
    digits, when, among = states.rows[:, choice], "", np.ones(len(states), bool)
    digit = digits[covered][0]
    if by_preference and (digits[covered] == digit).all():
        among, when = digits == digit, f" when {chr(digit)}"
    if np.array_equal(covered, among):
        return f"error[{name}{when}]"
    for kind, members in (
        ("intransitive", states.intransitive),
        ("transitive", ~states.intransitive),
    ):
        if np.array_equal(covered, members & among):
            return f"error[{name}{when} in {kind}]"
    inside, outside = np.flatnonzero(covered).tolist(), np.flatnonzero(among & ~covered).tolist()
    if len(outside) < len(inside) and all(
        states.label(state) == states.names[state] for state in outside
    ):
        others = " and ".join(f"not {states.names[state]}" for state in outside)
        return f"error[{name}{when} in {others}]"
    return f"error[{name} in {' or '.join(map(states.label, inside))}]"


def _rates(work: Workspace, block: Tree, by_preference: bool) -> Ints:
    states, problems, width = work.states, work.problems, len(work.choices)
    claims: list[Claim] = []
    for entry in block.parts:
        selector, before = entry.parts[0], len(claims)
        with problems.noting():
            detail = len(selector.parts) + (not selector.parts[0].is_name("all"))
            claims.append(Claim(entry, np.flatnonzero(error_cells(work, selector)), detail))
            problems.spend(len(claims[-1].cells) // 20, entry)
        if len(claims) == before or not len(claims[-1].cells):
            if not entry.parts[1].is_name("free"):
                Scope(work, work.choices[0]).lower(entry.parts[1])
            if len(claims) > before and states.complete:
                problems.warn(
                    selector.span, f"{selector.brief} covers no state's preference", "remove it"
                )

    def describe(cell: int) -> str:
        return (
            f"the error rate of {work.choices[cell % width].name} in {states.names[cell // width]}"
        )

    cells, winning = winners(claims, describe, problems)
    owners = np.full(states.rows.shape, -1)
    owners.flat[cells] = winning
    table = np.full(owners.shape, work.algebra.faulty)
    for choice in range(width):
        for owner in sorted(set(owners[:, choice].tolist()) - {-1}):
            covered = owners[:, choice] == owner
            table[covered, choice] = _rate(
                work, claims[owner].entry.parts[1], choice, covered, by_preference
            )
    for at in set(range(len(claims))) - set(winning.tolist()):
        if len(claims[at].cells) and not (value := claims[at].entry.parts[1]).is_name("free"):
            Scope(work, work.choices[claims[at].cells[0] % width]).lower(value)
    bare = (owners == -1) & states.kept[:, None]
    if bare.any() and len(claims) == len(block.parts) and states.complete:
        names = [
            rate_name(work, c, bare[:, c], by_preference)[6:-1]
            for c in np.flatnonzero(bare.any(axis=0)).tolist()
        ]
        raise block.error(
            f"no entry gives an error rate for {listed(names)}",
            "add all: free, or an entry for each",
        )
    return table


def _rate(work: Workspace, value: Tree, choice: int, covered: Bools, by_preference: bool) -> int:
    algebra = work.algebra
    work.problems.spend(5 + len(covered) // 100, value)
    if value.is_name("free"):
        return work.unknowns.free(rate_name(work, choice, covered, by_preference), 0.5, value.span)
    node = Scope(work, work.choices[choice]).lower(value)
    if (covered & work.states.kept).any():
        name = f"the error rate of {work.choices[choice].name} is"
        top, hint = (
            (_HALF, "an estimated error rate lies in 0..0.5")
            if algebra.parameters_below([node])
            else (Fraction(1), "an error rate lies in 0..1")
        )
        work.implied.add(
            Subject(node, name, hint), ">=", algebra.zero, f"{value.brief} >= 0", value.span
        )
        work.implied.add(
            Subject(node, name, hint),
            "<=",
            algebra.constant(top),
            f"{value.brief} <= {float(top):g}",
            value.span,
        )
    return node


def response_name(work: Workspace, state: int, column: int) -> str:
    pattern = work.sets.scale.pattern_name(column, len(work.choices))
    label = work.states.label(state)
    return f"response[{pattern} when {f'({label})' if ' ' in label else label}]"


def _matrix(work: Workspace, block: Tree) -> Ints:
    states, columns = work.states, work.sets.scale.n_patterns(len(work.choices))
    if max(len(states), 1) * columns > limits.MATRIX_CELLS:
        message = f"an error matrix may have at most {limits.MATRIX_CELLS:,} cells"
        raise block.error(message, "give each choice an error rate: errors { all: free }")
    table = np.full((len(states), columns), work.algebra.zero)
    rows = {} if "free" in block.marks else _rows(work, block, columns)
    for state in np.flatnonzero(states.kept).tolist():
        own = work.sets.scale.pattern_index(states.patterns[state])
        free = (
            [Share(REST if column == own else FREE, block.span) for column in range(columns)]
            if not rows
            else []
        )
        shares, span = rows.get(state, (free, block.span))
        whole = f"the responses of {states.names[state]}"
        nodes = table[state] = complete(
            work, shares, partial(response_name, work, state), whole, span
        )
        if work.algebra.parameters_below([nodes[own]]):
            _keep_label(work, state, nodes, span, routine=not rows)
    return table


def _keep_label(work: Workspace, state: int, nodes: list[int], span: Span, routine: bool) -> None:
    """A state's own pattern is its likeliest response, or states could swap labels."""
    own = work.sets.scale.pattern_index(work.states.patterns[state])
    best = response_name(work, state, own)
    for column, node in enumerate(nodes):
        other = response_name(work, state, column)
        if column != own:
            lead = work.algebra.apply(Op.SUBTRACT, nodes[own], node)
            subject = Subject(
                lead, f"{best} - {other} is", "a state's own pattern must be its likeliest response"
            )
            work.implied.add(subject, ">=", work.algebra.zero, f"{best} >= {other}", span, routine)


def _rows(work: Workspace, block: Tree, columns: int) -> dict[int, tuple[list[Share], Span]]:
    states, problems = work.states, work.problems
    claims, rows = [], []
    for row in block.parts:
        key, *cells = row.parts
        shares = [read_share(work, cell) for cell in cells]
        with problems.noting():
            if len(cells) != columns:
                hint = "give one for each response pattern, in ascending order"
                raise row.error(f"this row needs {columns} entries, and has {len(cells)}", hint)
            claims.append(Claim(key, states.select(key)))
            rows.append((shares, row.span))
    covered, owners = winners(claims, lambda state: f"the row of {states.names[state]}", problems)
    found = {
        state: rows[owner] for state, owner in zip(covered.tolist(), owners.tolist(), strict=True)
    }
    missing = [
        name for state, name in enumerate(states.names) if states.kept[state] and state not in found
    ]
    if missing and len(claims) < len(block.parts):
        raise follow_on()
    if missing:
        raise block.error(f"the matrix has no row for {listed(missing)}", "give each state a row")
    return found
