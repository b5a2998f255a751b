"""What was understood of a data file, as every result that used it reports."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Reading:
    files: list[str]
    layout: str
    roles: dict[str, str]
    """The column that took each role."""
    hash: str
    """Of all the data that the result depends on, as understood and not as saved."""
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed, in sentences with counts."""

    def is_participant(self, column: str) -> bool:
        """Whether a name given to --by stands for the participant."""
        return column.lower() in ("participant", self.roles.get("participant", "").lower())
