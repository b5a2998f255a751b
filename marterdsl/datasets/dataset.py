"""Choice data in the one form that every backend reads and the simulator writes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from marterdsl.datasets.keys import Key
from marterdsl.model.choice import Choice
from marterdsl.model.scale import FORCED_CHOICE, ResponseScale
from marterdsl.support.arrays import Bools, Floats, Ints
from marterdsl.support.diagnostics import DataError, Span, did_you_mean


@dataclass(frozen=True)
class Column:
    """A text value for each row: `levels[codes[row]]`. An empty cell is the level ""."""

    codes: Ints
    levels: tuple[str, ...]
    """In natural order (2 before 10). Some may be unused."""
    numbers: Floats | None = None
    """Each level as a number, NaN where it is not one; None if none is."""
    varies_at: Span | None = None
    """Set if the column changes within a session, at that place. It then has no value per row."""

    @property
    def key(self) -> Key:
        return Key(self.codes, len(self.levels))

    def take(self, rows: Ints | Bools | slice) -> "Column":
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True)
class Dataset:
    """Rows sorted by participant, then session.

    What a row is depends on `unit`:

    - "session": one session, in its place in the participant's sequence.
    - "pattern": `weight` sessions with these responses, in no known order (pattern counts).
    - "response": `weight` showings of one choice with one response, all its other cells missing;
      nothing is known of which responses came together (choice counts).
    """

    choices: tuple[Choice, ...]
    """Bare patterns that no spec or option has named have choices "1", "2", ... with no stimuli."""
    responses: NDArray[np.int8]
    """[row, replicate, choice]: a code of `scale`, or MISSING. C-contiguous."""
    participant: Column
    session: Ints
    """[row]: the session's number, rising within a participant. Zero unless rows are sessions."""
    unit: Literal["session", "pattern", "response"] = "session"
    weight: Ints | None = None
    """[row]: how often the row occurred, always positive. None where rows are sessions."""
    time: Floats | None = None
    """[row]: the time column, dates as days; None if there is none or it is not a time."""
    columns: Mapping[str, Column] = field(default_factory=dict)
    """The other columns, under their lower-cased names."""
    files: tuple[str, ...] = ()
    origin: Ints | None = None
    """[row, 2]: the position in `files` and the line where the row begins."""
    scale: ResponseScale = FORCED_CHOICE

    def __len__(self) -> int:
        return len(self.responses)

    @property
    def weights(self) -> Ints:
        return np.ones(len(self), np.int64) if self.weight is None else self.weight

    @property
    def n_participants(self) -> int:
        return len(self.participant_bounds()) - 1

    @property
    def n_sessions(self) -> int | None:
        """The number of sessions, or None for choice counts, which have none."""
        if self.weight is None:
            return len(self)
        return None if self.unit == "response" else int(self.weight.sum())

    @property
    def n_responses(self) -> int:
        if self.weight is None:
            return int(np.count_nonzero(self.responses))
        return int(np.count_nonzero(self.responses, axis=(1, 2)) @ self.weight)

    @property
    def sample_size(self) -> int:
        """The sample size in the BIC: sessions, or responses where there are no sessions."""
        return self.n_sessions or self.n_responses

    def place(self, row: int) -> Span | None:
        if self.origin is None:
            return None
        file, line = self.origin[row]
        return Span(self.files[file], int(line))

    def column(self, name: str, wanted_at: Span | None = None) -> Column:
        """A column that has one value in each row, `participant`, `session` and `time` included."""
        key = name.lower()
        if key == "participant":
            return self.participant
        if key in self.columns:
            found = self.columns[key]
            if found.varies_at:
                message = f"the column {name} changes within a session"
                raise DataError(message, found.varies_at, f"use --by {name} or --where {name}=...")
            return found
        if key in ("session", "time"):
            values = self.time if key == "time" and self.time is not None else self.session
            numbers, codes = np.unique(values, return_inverse=True)
            return Column(codes, tuple(f"{n:.15g}" for n in numbers), numbers.astype(np.float64))
        known = ["participant", "session", *self.columns]
        hint = did_you_mean(name, known) or f"its columns are {', '.join(known)}"
        raise DataError(f"the data have no column called {name}", wanted_at, hint)

    def take(self, rows: Ints | Bools | slice) -> "Dataset":
        return replace(
            self,
            responses=np.ascontiguousarray(self.responses[rows]),
            participant=self.participant.take(rows),
            session=self.session[rows],
            weight=None if self.weight is None else self.weight[rows],
            time=None if self.time is None else self.time[rows],
            columns={name: column.take(rows) for name, column in self.columns.items()},
            origin=None if self.origin is None else self.origin[rows],
        )

    def participant_bounds(self) -> Ints:
        """The first row of each participant, and then the number of rows."""
        codes = self.participant.codes
        return np.concatenate([[0], np.flatnonzero(codes[1:] != codes[:-1]) + 1, [len(self)]])

    def participant_names(self) -> list[str]:
        first_rows = self.participant_bounds()[:-1]
        return [self.participant.levels[code] for code in self.participant.codes[first_rows]]

    def sessions_each(self) -> Ints:
        """[participant]: their number of sessions, or of responses in choice counts."""
        bounds = self.participant_bounds()
        return np.diff(bounds) if self.weight is None else np.add.reduceat(self.weight, bounds[:-1])

    def session_spans(self) -> Ints:
        """[participant]: the sessions from their first to their last, skipped ones included."""
        bounds = self.participant_bounds()
        return self.session[bounds[1:] - 1].astype(np.int64) - self.session[bounds[:-1]] + 1

    def choice_counts(self) -> Ints:
        """[participant, choice, response - 1]: how often each response was given."""
        first_rows = self.participant_bounds()[:-1]
        counts = []
        for response in self.scale.codes:
            per_row = (self.responses == response).sum(axis=1, dtype=np.int32)
            weighted = per_row if self.weight is None else per_row * self.weight[:, None]
            counts.append(np.add.reduceat(weighted, first_rows, dtype=np.int64))
        return np.stack(counts, axis=-1)
