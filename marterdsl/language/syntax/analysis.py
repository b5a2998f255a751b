"""Getting the Lark parser for the grammar.

Analysing the grammar takes longer than all the rest of `check`, so Lark's analysis is shipped.
`python -m marterdsl.language.syntax.analysis` writes it anew. It is `Lark.save` as JSON,
which can be compared. Under another release of Lark, the grammar is analysed each time.
"""

import io
import json
import pickle
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from zlib import crc32

import lark

FOLDER = Path(import_module("marterdsl.grammar").__path__[0])
GRAMMAR, SHIPPED = FOLDER / "marter.lark", FOLDER / "analysis.json"


def analyse(*, strict: bool = False) -> lark.Lark:
    return lark.Lark(
        GRAMMAR.read_text("utf-8"),
        parser="lalr",
        lexer="basic",
        keep_all_tokens=True,
        maybe_placeholders=False,
        strict=strict,
    )


def stamp() -> dict[str, object]:
    """What an analysis is good for."""
    release = lark.__version__.rpartition(".")[0]
    return {"lark": release, "grammar": crc32(GRAMMAR.read_text("utf-8").encode())}


@cache
def parser() -> lark.Lark:
    shipped = json.loads(SHIPPED.read_bytes())
    if shipped["stamp"] != stamp():
        return analyse()
    # JSON turned the numbers that key these tables into text.
    table = shipped["data"]["parser"]["parser"]
    table["tokens"] = _numbered(table["tokens"])
    table["states"] = {n: _numbered(actions) for n, actions in _numbered(table["states"]).items()}
    saved = {"data": shipped["data"], "memo": _numbered(shipped["memo"])}
    return lark.Lark.load(io.BytesIO(pickle.dumps(saved)))


def _numbered(table: dict[str, Any]) -> dict[int, Any]:
    return dict(zip(map(int, table), table.values(), strict=True))


if __name__ == "__main__":
    buffer = io.BytesIO()
    analyse().save(buffer)
    text = json.dumps({"stamp": stamp(), **pickle.loads(buffer.getvalue())}, separators=(",", ":"))
    SHIPPED.write_text(text + "\n", "utf-8")
