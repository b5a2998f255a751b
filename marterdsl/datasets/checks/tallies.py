"""Columns that may say how often a row occurred. Ignoring one would count each row once."""

import re
from collections.abc import Collection

import numpy as np

from marterdsl.datasets.headers.roles import TRUE_STATE, normalised, replicate_roles, role_of
from marterdsl.datasets.keys import (
    Grouping,
    Key,
    combined,
    count_distinct,
    count_repeats,
    first_varying,
    grouped,
)
from marterdsl.datasets.layouts.showings import may_give_order
from marterdsl.datasets.layouts.trials import answer_role, naming_roles
from marterdsl.datasets.remedies import assigning, remediable, spelt
from marterdsl.datasets.tables.numbers import numbers_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.support.diagnostics import DataError

_WEIGHT = re.compile(
    r"(f|p|i|a|case|row|freq|frequency|sample|sampling|survey|design|final|post|poststrat|ip)?"
    r"(weights?|wg?ts?|wght)(var|variable|factor|final)?|ipt?w|multiplicity|gewicht(ung)?(sfaktor)?"
    r"|poids|pond[eé]ration|peso|ponderaci[oó]n|weging|вес|权重"
)
_TALLY = re.compile(
    r"tally|times|occurrences|cases|anzahl|h(ä|ae)ufigkeit|effectif|fr[eé]quence|frecuencia|aantal"
    r"|frequenza|frequentie|conteggio|recuento|частота|количество|次数|频数|度数"
    r"|(choice|response|pattern|row)(count|freq|frequency)"
    r"|(n|num|number)(of)?(obs|cases|times|choices|chosen|responses|trials|sessions|people|subjects)"
)
_MAYBE_TALLY = re.compile(
    r"w|nb|nombre|num|number|total|sum|summe|cnt|obs|observed|howmany|howoften|votes|sessions"
    r"|trials|people|persons|subjects|participants|respondents"
)
"""These often mean something else, so they matter only where no row repeats another's outcome."""
_MEASURE = re.compile(
    r"(?i)(^|[\W_])(rt|latency|duration|ms|age|alter|kg|cm|height|iq|sex|gender|group|cond|condition"
    r"|confidence|rating|score|payoff|reward|back|load|dose|correct|accuracy|trial|id)($|[\W_0-9])"
    r"|(re(action|sponse).?time|nback|\.this)"
)
"""Words that show a column to be a measurement or a condition."""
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
        tally = bool(_TALLY.fullmatch(name)) and not counted
        if usual or tally or _WEIGHT.fullmatch(name):
            values = _numbers(table, table[key])
            # The same number in every row is a setting of the study, unless the rows are a listing.
            listing = (usual or tally) and _is_listing(table, conditions)
            if len(values) > 1 or ((usual or listing) and values - {1.0}):
                if usual and table.layout == "trials" and listing and not _numbers_rows(table[key]):
                    table.roles["count"] = key
                    return settle_tallies(table, conditions)
                raise _may_count(table, key, f"{table.names[key]} may say how much each row counts")
    if others and not counted and _outcomes_are_distinct(table, conditions):
        listing, person = _is_listing(table, conditions), grouped(_people(table, conditions))
        for key in others:
            unknown = listing and not (may_give_order(key) or _MEASURE.search(key))
            column, named = table[key], _MAYBE_TALLY.fullmatch(normalised(key))
            if (unknown or named) and _varies_as_counts_do(column, person):
                listed = "answer" if table.layout == "trials" else "pattern"
                message = (
                    f"each {listed} is listed once, so {column.name} may say how often it occurred"
                )
                raise _may_count(table, key, message)
    return None


def _is_whole(column: Values) -> bool:
    return not column.is_text and not column.levels.dtype.is_float()


def _varies_as_counts_do(column: Values, person: Grouping) -> bool:
    """Whether its whole numbers vary within a person, and are neither a flag nor a row number."""
    possible = _is_whole(column) and (column.levels > 1).any() and not _numbers_rows(column)
    return possible and first_varying(column.codes, person) is not None


def _numbers_rows(column: Values) -> bool:
    """Whether it rises by one from row to row, and perhaps begins again, as a trial number does."""
    if not _is_whole(column) or len(column) < 3 or (np.diff(column.levels.to_numpy()) != 1).any():
        return False
    return bool(np.isin(np.diff(column.codes), (1, 1 - len(column))).all())


def _numbers(table: SourceTable, column: Values) -> set[float]:
    numbers = numbers_of(table, column, whole=True)
    return set(numbers[~np.isnan(numbers)].tolist())


def _people(table: SourceTable, conditions: Collection[str]) -> Key:
    return combined(table.key_of("participant"), *(table[key].key for key in conditions))


def _outcomes(table: SourceTable) -> list[str]:
    """The roles that together say what happened in a row."""
    if table.layout == "trials":
        return [*naming_roles(table), str(answer_role(table))]
    return replicate_roles(table.roles)


def _outcomes_are_distinct(table: SourceTable, conditions: Collection[str]) -> bool:
    """Whether the rows have no order, and none repeats another's outcome for the same person."""
    if table.wide or table.roles.keys() & _ORDER_ROLES or len(table) > _MOST_ROWS:
        return False
    return not count_repeats(combined(_people(table, conditions), table.key_of(*_outcomes(table))))


def _is_listing(table: SourceTable, conditions: Collection[str]) -> bool:
    """Whether the rows list the possible outcomes, each once, as a frequency table does."""
    if not _outcomes_are_distinct(table, conditions):
        return False
    person = _people(table, conditions)
    if table.layout == "trials":
        # People mostly repeat their answers, so a choice that recurs only with another is a tally.
        choice = combined(person, table.key_of(*naming_roles(table)))
        return 10 * count_repeats(choice) >= len(table)
    patterns = [table.of(role) for role in _outcomes(table)]
    key, people = combined(person, table.key_of(*_outcomes(table))), count_distinct(person)
    if len(table) < 4 * people:
        return False
    width = sum(max(map(len, column.texts)) for column in patterns)
    common = 4 * len(table) >= people * table.options.scale.n_patterns(width)
    return common or bool((np.diff(key.codes) > 0).all())


def _may_count(table: SourceTable, key: str, message: str) -> DataError:
    using = assigning("count", table.names[key])
    own = [table.of("count").name] if "count" in table.roles else []
    remedy = ignoring = assigning("count", *own)
    if own or "chose_first" in table.roles:
        hint = f"weights cannot be applied to counts; add {spelt(ignoring)} to use the counts alone"
    elif any(number % 1 or number < 0 for number in _numbers(table, table[key])):
        hint = f"only whole counts can be used; add {spelt(ignoring)} to count each row once"
    else:
        hint = f"add {spelt(using)} if it does, or {spelt(ignoring)} to count each row once"
        remedy = ignoring if table.roles.keys() & _ORDER_ROLES else using
    return remediable(message, table.headers[0].span, hint, [remedy])
