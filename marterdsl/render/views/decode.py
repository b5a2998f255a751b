"""What `decode` shows."""

from collections import Counter
from string import ascii_letters

from marterdsl.render.blocks import Block, Cell, Code, Heading, Table, Text
from marterdsl.render.cells import visible
from marterdsl.render.views.fit.phrases import size_of, titled
from marterdsl.render.views.reading import reading_blocks
from marterdsl.results.decode import DecodeResult, Decoding, Path

SESSIONS_TITLE = "Sessions"
STRIP = 60
MOST_STRIPS = 30
MOST_ROWS = 20
MOST_STATES = 12
MOST_GROUPS = 4


def blocks(result: DecodeResult) -> list[Block]:
    shown = reading_blocks(result.data)
    for decoding in result.results[:MOST_GROUPS]:
        shown += _decoding(decoding)
    if len(result.results) > MOST_GROUPS:
        shown.append(
            Text(f"The first {MOST_GROUPS} of {len(result.results):,} groups; -o FILE.csv has all.")
        )
    return shown


def _decoding(decoding: Decoding) -> list[Block]:
    fit = decoding.fit
    busiest = sorted(range(len(decoding.states)), key=lambda s: -decoding.share[s])[:MOST_STATES]
    states = sorted(busiest)
    rows: list[list[Cell]] = [
        [
            decoding.states[s],
            "intransitive" if decoding.intransitive[s] else "transitive",
            fit.rankings.get(decoding.states[s], ""),
            decoding.share[s],
            fit.matrices.stationary[s] if fit.matrices.stationary else None,
            decoding.expected_stay.get(decoding.states[s]),
        ]
        for s in states
    ]
    header = [
        "state",
        "",
        "ranking" if fit.rankings else "",
        "share of sessions",
        "long run",
        "expected stay",
    ]
    shown: list[Block] = [
        Heading(titled(f"States under {fit.model}", fit)),
        Text(f"Decoded at the estimates from {size_of(fit)}."),
        Table("States", header, rows, ["", "", "", ".3f", ".3f", ".1f"]),
        Code(_strips(decoding, [decoding.states[s] for s in states])),
        _first_sessions(decoding, states),
        *(Text(note, "warning") for note in fit.notes),
    ]
    cyclic = fit.parameters.get("prob[intransitive]")
    if cyclic and cyclic.estimate is not None:
        verdict = f"Intransitive states take {cyclic.estimate:.1%} of the long run"
        if not cyclic.fixed and cyclic.lower is not None:
            verdict += f" (95% interval {cyclic.lower:.1%} to {cyclic.upper or 0:.1%})"
        shown.append(Text(f"{verdict}.", "verdict"))
    return shown


def _strips(decoding: Decoding, states: list[str]) -> str:
    """A line for each participant. Intransitive states are capital letters."""
    cyclic = dict(zip(decoding.states, decoding.intransitive, strict=True))
    marks = {name: ascii_letters[at + 26 * cyclic[name]] for at, name in enumerate(states)}
    people = decoding.participants[:MOST_STRIPS]
    each = -(-max(len(person.state) for person in people) // STRIP)
    names = [visible(person.participant)[:14] for person in people]
    lines = [
        "Most likely path"
        + (f" (a mark is the commonest state of {each} steps)" if each > 1 else "")
    ]
    for name, person in zip(names, people, strict=True):
        runs = (Counter(person.state[at : at + each]) for at in range(0, len(person.state), each))
        strip = "".join(marks.get(run.most_common(1)[0][0], ".") for run in runs)
        lines.append(f"{name:>{max(map(len, names))}}  {strip}")
    if len(decoding.participants) > MOST_STRIPS:
        lines.append(f"and {len(decoding.participants) - MOST_STRIPS:,} more")
    key = [f"{mark} = {visible(name)}" for name, mark in marks.items()]
    key += [". = another"] if len(states) < len(decoding.states) else []
    lines += ["  ".join(key[at : at + 5]) for at in range(0, len(key), 5)]
    return "\n".join(lines)


def _first_sessions(decoding: Decoding, states: list[int]) -> Table:
    states = states if len(states) <= 8 else []
    rows: list[list[Cell]] = []
    for person in decoding.participants:
        rows += [
            [*_keys(person, at), person.state[at], *(person.probabilities[at][s] for s in states)]
            for at in range(min(len(person.state), MOST_ROWS - len(rows)))
        ]
    total = sum(len(person.state) for person in decoding.participants)
    note = f"The first {len(rows)} of {total:,} rows; -o FILE.csv writes them all."
    header = [*_key_names(decoding), "state", *(f"P({decoding.states[s]})" for s in states)]
    return Table(SESSIONS_TITLE, header, rows, note=note if total > len(rows) else None)


def _key_names(decoding: Decoding) -> list[str]:
    return ["participant", "session", "replicate"][: len(_keys(decoding.participants[0], 0))]


def _keys(person: Path, at: int) -> list[Cell]:
    keys: list[Cell] = [person.participant, person.session[at]]
    return [*keys, person.replicate[at]] if person.replicate else keys


def tidy(result: DecodeResult) -> dict[str, Table]:
    first = result.results[0]
    keys = [name for name in first.group if name.lower() != "participant"]
    names = list(dict.fromkeys(name for decoding in result.results for name in decoding.states))
    sessions: list[list[Cell]] = []
    states: list[list[Cell]] = []
    for decoding in result.results:
        lead = [decoding.group[key] for key in keys]
        place = {name: at for at, name in enumerate(decoding.states)}
        for person in decoding.participants:
            for at, row in enumerate(person.probabilities):
                chances = (
                    row
                    if decoding.states == names
                    else [row[place[n]] if n in place else None for n in names]
                )
                sessions.append(
                    [*lead, *_keys(person, at), person.state[at], person.likeliest[at], *chances]
                )
        for name, share in zip(decoding.states, decoding.share, strict=True):
            states.append([*decoding.group.values(), name, share, decoding.expected_stay.get(name)])
    header = [*keys, *_key_names(first), "state", "likeliest", *(f"prob[{name}]" for name in names)]
    return {
        "sessions": Table("Sessions", header, sessions),
        "states": Table("States", [*first.group, "state", "share", "expected_stay"], states),
    }
