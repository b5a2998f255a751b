"""What `run` shows."""

from marterdsl.render.blocks import Block, Heading, Table, Text, labelled
from marterdsl.render.views.rankings import ranking_key
from marterdsl.results.run import RunResult
from marterdsl.support.wording import counted

MOST_STATES = 24


def blocks(result: RunResult) -> list[Block]:
    size = (
        f"{counted(result.sessions, 'session')} from "
        f"{counted(result.participants, 'participant')}, with "
        f"{counted(result.replicates, 'replicate')} of {counted(len(result.choices), 'choice')}"
    )
    shown: list[Block] = [
        Heading(f"Simulation of {result.model}"),
        Text(f"{size}. Seed {result.seed}."),
    ]
    shown += [Text(note, "warning") for note in result.notes]
    tables = tidy(result)
    shown += [tables[name] for name in ("crosstab", "proportions") if name in tables]
    if "states" in tables:
        shown.append(_busiest(tables["states"]))
    shown += ranking_key(result.rankings, shown)
    if result.output not in (None, "-"):
        shown.append(Text(f"Wrote the data to {result.output}."))
    return shown


def tidy(result: RunResult) -> dict[str, Table]:
    proportions = list(result.proportions.items())
    tables = {"proportions": Table("Choice proportions", ["choice", "response 1"], proportions)}
    if result.patterns and result.crosstab:
        paired = result.replicates > 1
        title = "Replicate 1 (rows) by replicate 2 (columns)" if paired else "Response patterns"
        header = ["pattern", *(result.patterns if paired else ["count"])]
        tables["crosstab"] = Table(title, header, labelled(result.patterns, result.crosstab))
    if result.time_in_state:
        long_run = result.stationary or {}
        states = [[name, share, long_run.get(name)] for name, share in result.time_in_state.items()]
        tables["states"] = Table(
            "Time in each true state", ["state", "simulated", "long run"], states
        )
    return tables


def _busiest(table: Table) -> Table:
    if len(table.rows) <= MOST_STATES:
        return table
    rows = sorted(table.rows, key=lambda row: -float(row[1] or 0))[:MOST_STATES]
    note = f"The {MOST_STATES} most visited of {len(table.rows):,} states; --json has them all."
    return Table(table.title, table.header, rows, note=note)
