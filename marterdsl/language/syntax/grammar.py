"""Lark's LALR parser for `grammar/marter.lark`.

Building the parse table takes longer than all the rest of `check`, so Lark keeps it in the user's
cache folder. Lark builds it again if the file is damaged, and does without if it cannot write.
"""

import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from zlib import crc32

import lark

from marterdsl.support.cache import cache_folder

GRAMMAR = Path(import_module("marterdsl.grammar").__path__[0], "marter.lark")


@cache
def parser() -> lark.Lark:
    text = GRAMMAR.read_text("utf-8")
    # Installations that share the folder would otherwise keep replacing each other's table.
    checksum = crc32(f"{text} {lark.__version__} {sys.version}".encode())
    table = str(cache_folder() / f"grammar-{checksum:08x}.pickle")
    return lark.Lark(text, parser="lalr", lexer="basic", propagate_positions=True, cache=table)
