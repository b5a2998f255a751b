"""The key that gives the ranking of each transitive pattern in some tables."""

import re
from collections.abc import Iterable, Mapping

from marterdsl.render.blocks import Block, Table, Text

_MOST = 24


def ranking_key(rankings: Mapping[str, str], shown: Iterable[Block]) -> list[Block]:
    """For the states and patterns that label a row or column, alone or as in prob[221]."""
    labels = (
        label
        for table in shown
        if isinstance(table, Table)
        for label in (*table.header, *(row[0] for row in table.rows))
    )
    names = (name for label in labels for name in re.findall(r"\w+", str(label)))
    entries = [f"{name} is {rankings[name]}" for name in dict.fromkeys(names) if name in rankings]
    more = f"; --json has {len(entries) - _MOST:,} more" if len(entries) > _MOST else ""
    return [Text(f"Rankings: {'; '.join(entries[:_MOST])}{more}.", "note")] if entries else []
