"""Values and pins that come from the caller (--set, --from and --fix)."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from marterdsl.compiler.constraints.values import within_range
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.pending import PendingConstraint
from marterdsl.compiler.loading.spec import Spec
from marterdsl.language.syntax import ast
from marterdsl.language.syntax.parser import parse
from marterdsl.language.syntax.source import Source
from marterdsl.language.syntax.tokens import quote, unquote
from marterdsl.model.graph import Op
from marterdsl.model.model import Parameter, Quantity
from marterdsl.support.diagnostics import SpecError, UsageError, did_you_mean
from marterdsl.support.wording import listed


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
    if not (match and match[1] in spec.parameters and spec.parameters[match[1]].columns):
        return None
    columns = [column.word for column in spec.parameters[match[1]].columns]
    value = r'\s*("(?:[^"\\]|\\.)*"|[^,]+)'
    words = [match[2]] if len(columns) == 1 else re.findall(value, match[2])
    if len(words) != len(columns):
        raise UsageError(f"{name} needs a value for each of {listed(columns)}")
    stripped = (word.strip() for word in words)
    return match[1], tuple(unquote(w) if re.fullmatch(r'".*"', w) else w for w in stripped)


def with_pins(spec: Spec, fixed: Mapping[str, float]) -> Spec:
    """The spec with each pin added as the constraint that it would have written."""
    pins = [_pin(spec, name, _number("--fix", name, value)) for name, value in fixed.items()]
    return replace(spec, constraints=(*spec.constraints, *pins))


def _pin(spec: Spec, name: str, value: float) -> ast.Comparison:
    copy = _copy(name, spec)
    target = f"{copy[0]}[{', '.join(map(quote, copy[1]))}]" if copy else name
    text = f"constraints {{ {target} = {value if abs(value) > 1e-290 else 0!r} }}"
    with suppress(SpecError):
        match parse(Source(f"--fix {name}", text, pin=name)):
            case [ast.Constraints(parts=[ast.Comparison(operators=["="]) as pin])]:
                return pin
    hint = "write p=0.2, or a name such as prob[111]=0"
    raise UsageError(f"--fix cannot read the name {name}", hint=hint)


def apply_values(
    context: Context, values: Mapping[str, float], quantities: Sequence[Quantity], lenient: bool
) -> tuple[Context, list[PendingConstraint]]:
    """Give parameters their values. A value for any other quantity comes back as an equation."""
    if not values:
        return context, []
    algebra, table, equations = context.algebra, list(context.parameters), []
    positions = {_plain(parameter.name): at for at, parameter in enumerate(table)}
    named = {_plain(quantity.name): quantity for quantity in quantities}
    for name, given in values.items():
        value, copy = _number("--set", name, given), _copy(name, context.spec)
        key, level = (_plain(copy[0]), copy[1]) if copy else (_plain(name), None)
        if key in positions:
            table[positions[key]] = _given(table[positions[key]], level, value)
        elif (quantity := named.get(key)) is None:
            if not lenient:
                raise _unknown(name, {p.name: p for p in table} | {q.name: q for q in quantities})
        elif (node := algebra.nodes[quantity.node]).op is Op.PARAMETER:
            position, level = node.payload
            table[position] = _given(table[position], level, value)
        elif not lenient:
            gap = algebra.apply(Op.SUBTRACT, quantity.node, algebra.constant(value))
            equations.append(PendingConstraint(gap, True, f"{quantity.name} = {value:g}", None))
    return replace(context, parameters=tuple(table)), equations


def _plain(name: str) -> str:
    return re.sub(r"\s*([,\[\]])\s*", r"\1", " ".join(unicodedata.normalize("NFC", name).split()))


def _unknown(name: str, known: Collection[str]) -> UsageError:
    hint = did_you_mean(name, list(known)[:2000]) or f"it has {listed(known) or 'none'}"
    return UsageError(f"the model has no parameter called {name}", hint=hint)


def _given(old: Parameter, level: tuple[str, ...] | None, value: float) -> Parameter:
    value = within_range(old, level or (), value)
    if level is None:
        return replace(old, value=value)
    return replace(
        old, level_values=tuple(sorted({**dict(old.level_values), level: value}.items()))
    )
