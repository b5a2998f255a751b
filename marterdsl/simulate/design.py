"""The blank data set that a simulation fills in."""

from dataclasses import replace

import numpy as np

from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.model.columns import columns_used, covariates_used
from marterdsl.model.graph import Op
from marterdsl.model.model import Model, Size
from marterdsl.support.diagnostics import DataError, SpecError, UsageError

MOST_RESPONSES = 600_000_000


def size_of(model: Model, **given: int | None) -> Size:
    """The spec's size, with the options that were given."""
    for name, value in given.items():
        if value is not None and value < 1:
            raise UsageError(f"--{name} must be at least 1, not {value}")
    return replace(model.size, **{name: n for name, n in given.items() if n is not None})


def regular_design(model: Model, size: Size) -> Dataset:
    rows = size.participants * size.sessions
    responses = _blank(rows, size.replicates, model)
    names = tuple(str(number) for number in range(1, size.participants + 1))
    people = np.arange(size.participants, dtype=np.int32).repeat(size.sessions)
    participant = Column(people, names, np.arange(1.0, size.participants + 1))
    session = np.tile(np.arange(1, size.sessions + 1, dtype=np.int32), size.participants)
    return Dataset(
        model.choices, responses, participant, session, columns=_constant_columns(model, rows)
    )


def design_like(model: Model, other: Dataset, replicates: int | None) -> Dataset:
    """The participants, sessions, times and columns of other data, with every response given."""
    if other.unit == "response":
        hint = "give --participants and --sessions instead"
        raise DataError("choice counts have no sessions to copy", other.place(0), hint)
    rows = np.arange(len(other)).repeat(other.weights)
    count = size_of(model, replicates=replicates or other.responses.shape[1] or None).replicates
    responses = _blank(len(rows), count, model)
    if other.unit == "pattern":
        other = replace(other.take(rows), unit="session", weight=None)
        bounds = other.participant_bounds()
        other = replace(
            other, session=np.arange(len(rows)) - bounds[:-1].repeat(np.diff(bounds)) + 1
        )
    return replace(other, choices=model.choices, responses=responses)


def _blank(rows: int, replicates: int, model: Model) -> np.typing.NDArray[np.int8]:
    total = rows * replicates * len(model.choices)
    if total > MOST_RESPONSES:
        message = f"{total:,} responses are more than one simulation holds ({MOST_RESPONSES:,})"
        raise UsageError(message, hint="lower --sessions or --participants")
    return np.ones((rows, replicates, len(model.choices)), np.int8)


def _constant_columns(model: Model, rows: int) -> dict[str, Column]:
    """Columns for a simulation with no data to copy. A `by` column gets one value, which is enough
    if all copies of its parameters are equal."""
    told_apart = set(covariates_used(model))
    leaves = [node.payload for node in model.graph.nodes if node.op is Op.PARAMETER]
    for position, parameter in enumerate(model.parameters):
        if parameter.level_values or any(r.level and r.parameter == position for r in leaves):
            told_apart |= parameter.columns
    columns = {}
    for name, span in columns_used(model).items():
        if name in ("participant", "session", "time"):
            continue
        if name in told_apart:
            hint = f"give --like FILE, with the columns participant, session and {name}"
            raise SpecError(f"simulating this model needs the column {name}", span, hint)
        columns[name] = Column(np.zeros(rows, np.int8), ("all",))
    return columns
