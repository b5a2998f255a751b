"""Which column of a header takes which role, and what layout they make."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Literal

from marterdsl.datasets.headers.templates import Matches, matches
from marterdsl.datasets.options import REPLICATE_COLUMN, ROLES, DataOptions, is_template

Layout = Literal["sessions", "trials", "pattern counts", "crosstab", "choice counts", "design"]

_OTHER_NAMES = {
    "participant": "participantid participantnumber subject subjectid subjectnr subjectnumber "
    "subj subjid sub ppt pid person respondent prolificpid workerid runid participantcode "
    "participantprivateid participantpublicid",
    "session": "sessionid sessionnumber sessionnr sessionno",
    "replicate": "replication",
    "trial": "trialindex trialnumber roundnumber subsessionroundnumber",
    "count": "counts freq frequency n",
}
_SPELLINGS = {role: [role.replace("_", ""), *_OTHER_NAMES.get(role, "").split()] for role in ROLES}
_ROLE_BY_SPELLING = {name: role for role, names in _SPELLINGS.items() for name in names}
_REPLICATE = re.compile(r"(?i)[\W_]*rep(?:licate|lication|etition)?[\W_]*0*([0-9]{1,4})[\W_]*")
TRUE_STATE = "true_state"
"""The column that `run` adds, and that no analysis reads unless a spec or an option names it."""
DESIGN_ROLES = ("participant", "session", "time")


@lru_cache(2**15)
def normalised(name: str) -> str:
    """The name in lower case without punctuation, so `Chose first` matches `chose.first`."""
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(2**15)
def role_of(name: str) -> str | None:
    """The role that a column of this name takes unless told otherwise."""
    if numbered := _REPLICATE.fullmatch(name):
        return f"replicate{numbered[1]}"
    return _ROLE_BY_SPELLING.get(normalised(name))


def position_of(name: str, names: Sequence[str]) -> int | None:
    """Where the column that the user named stands: as typed, or else spelt another way."""
    for same in (str, str.casefold, normalised):
        if (spelling := same(name)) and spelling in (spellings := list(map(same, names))):
            return spellings.index(spelling)
    return None


def positions_of(name: str, names: Sequence[str]) -> list[int]:
    """Find the columns meant by `a`, `a+b` or `a..d`. The list is empty if any is absent."""
    whole = name.casefold() in map(str.casefold, names)
    found: list[int] = []
    for part in [name] if whole else name.split("+"):
        ends = [position_of(end.strip(), names) for end in ([part] if whole else part.split(".."))]
        if ends[0] is None or ends[-1] is None or ends[0] > ends[-1]:
            return []
        found += range(ends[0], ends[-1] + 1)
    return found


@dataclass(frozen=True)
class Roles:
    """The columns of a header that have roles, by position."""

    single: Mapping[str, int] = field(default_factory=dict)
    joined: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Roles that several columns define together."""
    wide: Mapping[str, Matches] = field(default_factory=dict)
    """Roles that have a column for each question and showing."""
    templates: Mapping[str, str] = field(default_factory=dict)
    """How the columns of each `wide` role were named."""

    @cached_property
    def labelled(self) -> set[str]:
        """The roles that the names of the `wide` columns give."""
        return {role for found in self.wide.values() for labels in found for role, _ in labels}

    @cached_property
    def names(self) -> set[str]:
        return {*self.single, *self.joined, *self.wide, *self.labelled}

    @cached_property
    def positions(self) -> set[int]:
        several = chain(*self.joined.values(), *(found.values() for found in self.wide.values()))
        return {*self.single.values(), *several}

    def only(self, roles: Sequence[str]) -> "Roles":
        joined = {role: self.joined[role] for role in roles if role in self.joined}
        single = {role: self.single[role] for role in roles if role in self.single}
        return replace(self, single=single, joined=joined)


def candidates(names: Sequence[str], options: DataOptions) -> Roles:
    """The columns that the user assigned, and then those whose names give them a role."""
    assigned = _assigned(names, options)
    ranked = []
    for position, name in enumerate(names):
        role = role_of(name)
        # A column called time still gives the times when it also orders the sessions.
        both = (role, position) == ("time", assigned.single.get("session"))
        taken = role in options.column or role in assigned.names
        if role and not taken and (both or position not in assigned.positions):
            rank = _SPELLINGS[role].index(normalised(name)) if role in _SPELLINGS else 0
            ranked.append((rank, position, role))
    by_name = {role: position for _, position, role in sorted(ranked, reverse=True)}
    if assigned.wide:
        by_name = {role: at for role, at in by_name.items() if not REPLICATE_COLUMN.fullmatch(role)}
    return replace(assigned, single=by_name | dict(assigned.single))


def _assigned(names: Sequence[str], options: DataOptions) -> Roles:
    given = {role: one.name for role, one in options.column.items() if one.name}
    templates = {role: name for role, name in given.items() if is_template(name)}
    found = {role: positions_of(given[role], names) for role in given if role not in templates}
    taken = set(chain(*found.values()))
    free = {i: name for i, name in enumerate(names) if name and i not in taken}
    wide = {
        role: matches(template, _free_for(template, free)) for role, template in templates.items()
    }
    replicates = {role: found[role] for role in replicate_roles(found)}
    # A replicate given as several columns has one answer in each, in the order of the choices.
    word_codes = any(len(code) > 1 for code in options.codes or ())
    if replicates and (word_codes or any(len(parts) > 1 for parts in replicates.values())):
        templates["response"] = ", ".join(given[role] for role in replicates)
        wide["response"] = {
            (("choice", str(number)), ("replicate", role.removeprefix("replicate"))): position
            for role in replicates
            for number, position in enumerate(found.pop(role), 1)
        }
    return Roles(
        {role: parts[0] for role, parts in found.items() if len(parts) == 1},
        {role: parts for role, parts in found.items() if len(parts) > 1},
        {role: columns for role, columns in wide.items() if columns},
        templates,
    )


def _free_for(template: str, names: Mapping[int, str]) -> Mapping[int, str]:
    """The bare template `{choice}` matches any name, but does not take those that have a role."""
    bare = template.casefold() == "{choice}"
    return {i: name for i, name in names.items() if not (bare and (role_of(name) or is_id(name)))}


def is_id(name: str) -> bool:
    """Whether the column names the respondents, in a file with a row for each."""
    return normalised(name) in ("id", "responseid")


def replicate_roles(roles: Iterable[str]) -> list[str]:
    numbered = [role for role in roles if REPLICATE_COLUMN.fullmatch(role)]
    return sorted(numbered, key=lambda role: int(role.removeprefix("replicate")))


def layout_of(
    roles: Roles, names: Sequence[str], options: DataOptions
) -> tuple[Layout, Roles] | None:
    """The layout that these columns make, with the roles that it uses."""
    found, given = roles.names, {*options.column, *roles.wide, *roles.labelled}
    # Only the rows can show whether a column called count tallies trials: see checks/tallies.py.
    trial_keys = ("participant", "session", "replicate", "time", "trial", *given & {"count"})
    patterns = tuple(replicate_roles(found))
    # Beside a session number, a column called n or freq is more likely a covariate.
    plain_count = "count" in given or "count" in map(normalised, names) or "session" not in found
    counted = ("participant", *(role for role in ("session", "replicate") if role in given))
    forms: list[tuple[Layout, tuple[str, ...], tuple[str, ...]]] = []
    for sides in (("first", "second"), ("left", "right")):
        forms.append(("choice counts", (*sides, "chose_first", "chose_second"), counted))
    forms.append(("choice counts", ("choice", "chose_first", "chose_second"), counted))
    if patterns and plain_count:
        forms.append(("pattern counts", (*patterns, "count"), counted))
    if patterns:
        forms.append(("sessions", patterns, DESIGN_ROLES))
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
    layout, needed, optional = max(possible, key=lambda form: len(given & set(form[1])))
    return layout, roles.only((*optional, *needed))
