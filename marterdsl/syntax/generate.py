"""Making the parser's table from the grammar: `python -m marterdsl.syntax.generate`.

Lark takes longer to analyse the grammar than `check` may take in all, so its table is shipped.
"""

import json
from collections import defaultdict
from typing import Any

import lark
from lark.parsers.lalr_analysis import Shift

from marterdsl.syntax.automaton import TABLE


class _NoLexer(lark.lexer.Lexer):
    """The grammar declares its tokens and leaves the making of them to `tokens.py`."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, *_: Any) -> Any:
        raise NotImplementedError


def table_text() -> str:
    """The LALR(1) table, the same on every run. Lark raises if the grammar has any conflict."""
    grammar = TABLE.with_name("marter.lark").read_text("utf-8")
    parser = lark.Lark(
        grammar,
        parser="lalr",
        lexer=_NoLexer,
        keep_all_tokens=True,
        maybe_placeholders=False,
        strict=True,
    )
    table = parser.parser.parser._parse_table
    words = {terminal.name: terminal.pattern.value for terminal in parser.terminals}
    rules = {rule.origin.name for rule in parser.rules}
    order = [table.start_states["start"]]
    states = []
    for state in order:
        shifts: dict[str, int] = {}
        gotos: dict[str, int] = {}
        reductions = defaultdict(list)
        for symbol, (action, target) in sorted(
            table.states[state].items(), key=lambda item: item[0]
        ):
            word = words.get(symbol, symbol)
            if action is Shift:
                order += [] if target in order else [target]
                (gotos if symbol in rules else shifts)[word] = order.index(target)
            else:
                kind = target.alias or target.origin.name
                transparent = target.options.expand1 and not target.alias
                reductions[target.origin.name, len(target.expansion), kind, transparent].append(
                    word
                )
        states.append(
            [shifts, gotos, [[" ".join(ahead), *rule] for rule, ahead in reductions.items()]]
        )
    return (
        "[\n" + ",\n".join(json.dumps(state, separators=(",", ":")) for state in states) + "\n]\n"
    )


if __name__ == "__main__":
    TABLE.write_text(table_text(), "utf-8")
