"""Values and pins that come from the caller (--set, --from and --fix)."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from marterdsl.compiler.constraints.pending import PendingConstraint
from marterdsl.compiler.constraints.values import within_range
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.workspace import Workspace
from marterdsl.language.syntax.parser import parse
from marterdsl.language.syntax.tokens import quote, unquote
from marterdsl.language.syntax.tree import Source, Tree
from marterdsl.model.graph import Op
from marterdsl.model.model import Quantity
from marterdsl.support.diagnostics import SpecError, UsageError, did_you_mean
from marterdsl.support.wording import listed

FIX = "--fix "
"""What the file name of a pin's span starts with; the pinned name follows."""


def _number(option: str, name: str, value: float) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise UsageError(f"{option} {name} needs a finite number, not {value!r}")
    return number


def _copy(name: str, spec: Spec) -> tuple[str, tuple[str, ...]] | None:
    """The parameter and level of `r[course, after]`, where values need no quotes."""
    match = re.fullmatch(r"\s*(\w+)\[(.*)\]\s*", name, re.DOTALL)
    columns = (
        spec.parameters[match[1]].find("columns") if match and match[1] in spec.parameters else None
    )
    if match is None or columns is None:
        return None
    words = (
        [match[2]]
        if len(columns.parts) == 1
        else re.findall(r'\s*("(?:[^"\\]|\\.)*"|[^,]+)', match[2])
    )
    if len(words) != len(columns.parts):
        raise UsageError(
            f"{name} needs a value for each of {listed(c.word for c in columns.parts)}"
        )
    stripped = (word.strip() for word in words)
    return match[1], tuple(unquote(w) if re.fullmatch(r'".*"', w) else w for w in stripped)


def pins(spec: Spec, fixed: Mapping[str, float]) -> list[Tree]:
    """Each pin as the constraint that a spec would write for it."""
    trees = []
    for name, value in fixed.items():
        copy = _copy(name, spec)
        target = f"{copy[0]}[{', '.join(map(quote, copy[1]))}]" if copy else name
        number = _number("--fix", name, value)
        text = f"constraints {{ {target} = {number if abs(number) > 1e-290 else 0!r} }}"
        try:
            found = [tree for block in parse(Source(FIX + name, text)) for tree in block.parts]
        except SpecError:
            found = []
        if len(found) != 1 or found[0].marks != ("=",):
            raise UsageError(
                f"--fix cannot read the name {name}",
                hint="write p=0.2, or a name such as prob[111]=0",
            )
        trees += found
    return trees


def apply_values(
    work: Workspace, values: Mapping[str, float], quantities: Sequence[Quantity], lenient: bool
) -> list[PendingConstraint]:
    """Give parameters their values. A value for any other quantity comes back as an equation."""
    if not values:
        return []
    positions = {_plain(parameter.name): at for at, parameter in enumerate(work.unknowns.table)}
    named = {_plain(quantity.name): quantity for quantity in quantities}
    algebra, equations = work.algebra, []
    for name, given in values.items():
        value, copy = _number("--set", name, given), _copy(name, work.spec)
        key = _plain(copy[0] if copy else name)
        if key in positions:
            _give(work, positions[key], copy[1] if copy else None, value)
        elif (quantity := named.get(key)) is None:
            if not lenient:
                raise _unknown(
                    name,
                    list(dict.fromkeys([*work.unknowns.position, *(q.name for q in quantities)])),
                )
        elif (node := algebra.nodes[quantity.node]).op is Op.PARAMETER:
            _give(work, node.payload.parameter, node.payload.level, value)
        elif not lenient:
            gap = algebra.apply(Op.SUBTRACT, quantity.node, algebra.constant(value))
            equations.append(PendingConstraint(gap, True, f"{quantity.name} = {value:g}", None))
    return equations


def _plain(name: str) -> str:
    return re.sub(r"\s*([,\[\]])\s*", r"\1", " ".join(unicodedata.normalize("NFC", name).split()))


def _unknown(name: str, known: Collection[str]) -> UsageError:
    hint = did_you_mean(name, list(known)[:2000]) or f"it has {listed(known) or 'none'}"
    return UsageError(f"the model has no parameter called {name}", hint=hint)


def _give(work: Workspace, position: int, level: tuple[str, ...] | None, value: float) -> None:
    old = work.unknowns.table[position]
    value = within_range(old, level or (), value)
    if level is None:
        work.unknowns.table[position] = replace(old, value=value)
    else:
        work.unknowns.table[position] = replace(
            old, level_values=tuple(sorted({**dict(old.level_values), level: value}.items()))
        )
