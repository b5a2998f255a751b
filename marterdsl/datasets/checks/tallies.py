"""Columns that may say how often a row occurred. Ignoring one would count each row once."""

import re
from collections.abc import Collection
from itertools import filterfalse

import numpy as np

from marterdsl.datasets.headers.roles import TRUE_STATE, normalised, replicate_roles, role_of
from marterdsl.datasets.keys import Key, combined, count_repeats, first_varying, grouped
from marterdsl.datasets.layouts.showings import may_give_order
from marterdsl.datasets.layouts.trials import answer_role, naming_roles
from marterdsl.datasets.remedies import assigning, remediable, spelt
from marterdsl.datasets.tables.numbers import numbers_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.support.diagnostics import DataError

_WEIGHT = re.compile(
    r"(f|p|case|row|freq|frequency|sample|sampling|survey)?(weights?|wg?ts?)|gewicht|poids|peso"
)
_TALLY = re.compile(
    r"tally|times|occurrences|cases|anzahl|häufigkeit|effectif|frecuencia|aantal|(choice|response)count"
    r"|(n|num|number)(of)?(obs|cases|times|choices|chosen|responses|trials|sessions|people|subjects)"
)
_ORDER_ROLES = {"session", "replicate", "time", "trial"}
_MOST_ROWS = 100_000
"""A longer table is not searched for a tally whose column has an unknown name."""


def settle_tallies(table: SourceTable, conditions: Collection[str]) -> None:
    """Give the role `count` to a column that plainly tallies trials; stop at one that may.

    `conditions` are the columns that the user or a model reads as something else.
    """
    counted = "count" in table.roles or "chose_first" in table.roles
    if table.layout == "design" or "count" in table.options.column:
        return None
    others = [key for key in table.others() if key not in (*conditions, TRUE_STATE)]
    for key in others:
        name = normalised(key)
        usual = role_of(key) == "count" and not counted
        if usual or _WEIGHT.fullmatch(name) or (_TALLY.fullmatch(name) and not counted):
            values = _numbers(table, table[key])
            if len(values) > 1 or (usual and values - {1.0}):
                if usual and table.layout == "trials" and _is_listing(table, conditions):
                    table.roles["count"] = key
                    return settle_tallies(table, conditions)
                raise _may_count(table, key, f"{table.names[key]} may say how much each row counts")
    if others and not counted and _is_listing(table, conditions):
        person = grouped(_people(table, conditions))
        for key in filterfalse(may_give_order, others):
            column = table[key]
            whole = not column.is_text and not column.levels.dtype.is_float()
            counter = whole and np.isin(np.diff(column.codes), (1, 1 - len(column))).all()
            if whole and not counter and first_varying(column.codes, person) is not None:
                listed = "answer" if table.layout == "trials" else "pattern"
                message = (
                    f"each {listed} is listed once, so {column.name} may say how often it occurred"
                )
                raise _may_count(table, key, message)
    return None


def _numbers(table: SourceTable, column: Values) -> set[float]:
    numbers = numbers_of(table, column, whole=True)
    return set(numbers[~np.isnan(numbers)].tolist())


def _people(table: SourceTable, conditions: Collection[str]) -> Key:
    return combined(table.key_of("participant"), *(table[key].key for key in conditions))


def _is_listing(table: SourceTable, conditions: Collection[str]) -> bool:
    """Whether the rows list the possible outcomes, each once, as a frequency table does."""
    if table.wide or table.roles.keys() & _ORDER_ROLES or len(table) > _MOST_ROWS:
        return False
    person = _people(table, conditions)
    if table.layout == "trials":
        choice = combined(person, table.key_of(*naming_roles(table)))
        both_answers = 3 * count_repeats(choice) >= len(table)
        return both_answers and not count_repeats(
            combined(choice, table.key_of(str(answer_role(table))))
        )
    patterns = [table.of(role) for role in replicate_roles(table.roles)]
    key, people = (
        combined(person, *(column.key for column in patterns)),
        len(grouped(person).first_rows),
    )
    if count_repeats(key) or len(table) < 4 * people:
        return False
    width = sum(max(map(len, column.texts)) for column in patterns)
    common = 4 * len(table) >= people * table.options.scale.n_patterns(width)
    return common or bool((np.diff(key.codes) > 0).all())


def _may_count(table: SourceTable, key: str, message: str) -> DataError:
    name, span = table.names[key], table.headers[0].span
    using, ignoring = assigning("count", name), assigning("count")
    if "count" in table.roles or "chose_first" in table.roles:
        ignoring = assigning(
            "count", *([table.names[table.roles["count"]]] if "count" in table.roles else [])
        )
        hint = f"weights cannot be applied to counts; add {spelt(ignoring)} to use the counts alone"
        return remediable(message, span, hint, [ignoring])
    if any(number % 1 or number < 0 for number in _numbers(table, table[key])):
        hint = f"only whole counts can be used; add {spelt(ignoring)} to count each row once"
        return remediable(message, span, hint, [ignoring])
    hint = f"add {spelt(using)} if it does, or {spelt(ignoring)} to count each row once"
    return remediable(
        message, span, hint, [ignoring if table.roles.keys() & _ORDER_ROLES else using]
    )
