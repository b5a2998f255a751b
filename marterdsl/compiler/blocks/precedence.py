"""Which entry of a block wins where several cover the same edge, weight or error rate."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from marterdsl.compiler.problems import Problems
from marterdsl.language.syntax import ast
from marterdsl.support.arrays import Ints


class Coverage(NamedTuple):
    place: ast.Node
    cells: Ints
    """What the entry covers, each cell once, in any numbering."""
    detail: int = 0
    """Settles a tie: `AB when 1` beats `AB` even if every state has a 1 there."""


def winners(
    entries: Sequence[Coverage], describe: Callable[[int], str], problems: Problems
) -> tuple[Ints, Ints]:
    """The covered cells in order, and for each the narrowest entry that covers it, which wins."""
    cells, places = np.unique(
        np.concatenate([np.zeros(0, int), *(c.cells for c in entries)]), return_inverse=True
    )
    bounds = np.cumsum([0, *(len(entry.cells) for entry in entries)])
    owners = np.full(len(cells), -1)
    breadth = [(-len(entry.cells), entry.detail) for entry in entries]
    for at in sorted(range(len(entries)), key=breadth.__getitem__):
        mine = places[bounds[at] : bounds[at + 1]]
        held = owners[mine]
        rivals = set(held.tolist()) if len(held) < 100 else set(np.unique(held).tolist())
        rival = max(rivals - {-1}, key=breadth.__getitem__, default=None)
        if rival is not None and (len(rivals) > 1 or breadth[rival] == breadth[at]):
            earlier, later = entries[min(rival, at)].place, entries[max(rival, at)].place
            shared = describe(int(cells[mine[held == rival][0]]))
            if len(rivals) == 1:
                message = f"{shared} is given twice"
                hint = f"remove this or the entry at {earlier.span}"
            else:
                message = f"this entry and the one at {earlier.span} overlap on {shared}"
                hint = "narrow one of them: an entry wins only over one that covers strictly more"
            problems.report(later.error(message, hint))
        owners[mine] = at
    return cells, owners
