"""Which column of a header takes which role, and what layout they make."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from marterdsl.datasets.options import REPLICATE_COLUMN, ROLES, Assignment

Layout = Literal["sessions", "trials", "pattern counts", "crosstab", "choice counts", "design"]

_OTHER_NAMES = {
    "participant": "participantid participantnumber subject subjectid subjectnr subjectnumber "
    "subj subjid sub ppt pid person respondent prolificpid workerid runid",
    "session": "sessionid sessionnumber sessionnr sessionno",
    "replicate": "replication",
    "trial": "trialindex trialnumber",
    "count": "counts freq frequency n",
}
_SPELLINGS = {role: [role.replace("_", ""), *_OTHER_NAMES.get(role, "").split()] for role in ROLES}
_REPLICATE = re.compile(r"(?:replicate|replication|repetition|rep)0*([0-9]{1,4})")
TRUE_STATE = "true_state"
"""The column that `run` adds, and that no analysis reads unless a spec or an option names it."""
_KEYS = ("participant", "session", "time")


def squashed(name: str) -> str:
    """`Chose first`, `chose.first` and `ChoseFirst` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def role_of(name: str) -> str | None:
    """The role that a column of this name takes unless told otherwise."""
    plain = squashed(name)
    if numbered := _REPLICATE.fullmatch(plain):
        return f"replicate{numbered[1]}"
    return next((role for role, names in _SPELLINGS.items() if plain in names), None)


def position_of(name: str, names: Sequence[str]) -> int | None:
    """Where the column that the user named stands: as typed, or else spelt another way."""
    for same in (str, str.casefold, squashed):
        for position, other in enumerate(names):
            if same(other) == same(name) != "":
                return position
    return None


def candidates(names: Sequence[str], given: Mapping[str, Assignment]) -> dict[str, int]:
    """The position of the column for each role that one could take."""
    assigned = {
        role: position
        for role, assignment in given.items()
        if assignment.name and (position := position_of(assignment.name, names)) is not None
    }
    ranked = []
    for position, name in enumerate(names):
        role = role_of(name)
        taken = position in assigned.values() and (role, position) != (
            "time",
            assigned.get("session"),
        )
        if role and role not in given and not taken:
            rank = _SPELLINGS[role].index(squashed(name)) if role in _SPELLINGS else 0
            ranked.append((rank, position, role))
    return {role: position for _, position, role in sorted(ranked, reverse=True)} | assigned


def replicate_roles(roles: Mapping[str, object]) -> list[str]:
    numbered = [role for role in roles if REPLICATE_COLUMN.fullmatch(role)]
    return sorted(numbered, key=lambda role: int(role.removeprefix("replicate")))


def layout_of(
    found: Mapping[str, int], names: Sequence[str], given: Mapping[str, Assignment]
) -> tuple[Layout, dict[str, int]] | None:
    """The layout that these columns make, with the roles that it uses."""
    trial_keys = ("participant", "session", "replicate", "time", "trial")
    patterns = tuple(replicate_roles(found))
    # Beside a session number, a column called n or freq is more likely a covariate.
    plain_count = "count" in given or "count" in map(squashed, names) or "session" not in found
    counted = ("participant", *(role for role in ("session", "replicate") if role in given))
    forms: list[tuple[Layout, tuple[str, ...], tuple[str, ...]]] = []
    for sides in (("first", "second"), ("left", "right")):
        forms.append(("choice counts", (*sides, "chose_first", "chose_second"), counted))
    forms.append(("choice counts", ("choice", "chose_first", "chose_second"), counted))
    if patterns and plain_count:
        forms.append(("pattern counts", (*patterns, "count"), counted))
    if patterns:
        forms.append(("sessions", patterns, _KEYS))
    forms += [
        ("trials", needed, trial_keys)
        for needed in (
            ("left", "right", "chosen"),
            ("first", "second", "chosen"),
            ("choice", "response"),
            ("left", "right", "response"),
            ("first", "second", "response"),
            ("choice", "chosen"),
            ("left", "right", "choice"),
            ("first", "second", "choice"),
        )
    ]
    possible = [form for form in forms if all(role in found for role in form[1])]
    if not possible:
        return None
    layout, needed, optional = max(possible, key=lambda form: len(given.keys() & set(form[1])))
    return layout, {role: found[role] for role in (*optional, *needed) if role in found}


def design_roles(found: Mapping[str, int]) -> dict[str, int]:
    return {role: found[role] for role in _KEYS if role in found}
