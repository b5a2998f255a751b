"""Running one command, delivering its result and choosing the exit status."""

import errno
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import marterdsl
from marterdsl.cli.meter import Meter
from marterdsl.cli.operands import arrange, expand
from marterdsl.cli.parser import parse
from marterdsl.render import export, terminal
from marterdsl.render.blocks import Block, Code
from marterdsl.render.cells import visible
from marterdsl.render.views import blocks_of
from marterdsl.results.document import Document
from marterdsl.support.diagnostics import MarterError, UsageError
from marterdsl.support.files import refuse_overwriting


@dataclass(frozen=True)
class Delivery:
    """Where a result goes."""

    json: bool
    csv: bool
    table: str | None
    save: Sequence[str]
    data_to_stdout: bool
    inputs: Sequence[str]

    def verify(self, output: str | None) -> None:
        """Refuse an impossible output before the computation starts, so that none is wasted."""
        if self.json + self.csv + self.data_to_stdout > 1:
            raise UsageError("only one of --json, --csv and -o - can have standard output")
        suffixes = [export.suffix_of(path) for path in self.save]
        if self.table and not (self.csv or ".csv" in suffixes):
            raise UsageError("--table chooses a table for CSV", hint="add --csv")
        written = [*self.save, *([output] if output and not self.data_to_stdout else [])]
        for position, path in enumerate(written):
            refuse_overwriting(path, self.inputs)
            if Path(path).resolve() in [Path(other).resolve() for other in written[:position]]:
                raise UsageError(f"{path} is named for two outputs")

    def deliver(self, result: Document) -> None:
        if self.json:
            _write_data(result.to_json())
        elif self.csv:
            _write_data(result.to_csv(self.table))
        elif self.data_to_stdout:
            _write_data(result.csv())  # type: ignore[attr-defined]
            _show(blocks_of(result), sys.stderr)
        else:
            _show(blocks_of(result), sys.stdout)


def execute(arguments: Sequence[str]) -> int:
    try:
        return _run(*parse(arguments))
    except MarterError as error:
        return _fail(error)
    except MemoryError:
        return _fail(MarterError("there is not enough memory", hint="try a smaller model or study"))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        return _fail(MarterError("there is no disk space left"))
    except SystemExit as done:  # argparse has shown the help or the version.
        return int(done.code or 0)


def _fail(error: MarterError) -> int:
    _show([Code(str(error))], sys.stderr)
    return error.exit_status


def _run(name: str, given: dict[str, Any]) -> int:
    words = expand(given.pop("operands", []), ".marter")
    operands = arrange(name, words)
    named_by_options = [given.get("from_"), *given.get("like", ()), *given.get("fit", ())]
    delivery = Delivery(
        json=given.pop("json", False),
        csv=given.pop("csv", False),
        table=given.pop("table", None),
        save=given.pop("save", []),
        data_to_stdout=given.get("output") == "-" and name in ("run", "data", "decode"),
        inputs=expand([*words, *filter(None, named_by_options)]),
    )
    delivery.verify(given.get("output"))
    with Meter().watching():
        result: Document = getattr(marterdsl, name)(*operands, **given)
        for path in delivery.save:
            export.save(result, path, delivery.table, delivery.inputs)
    try:
        delivery.deliver(result)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:
            raise BrokenPipeError from None  # This is how Windows reports a closed pipe.
        raise MarterError(f"cannot write to standard output: {error.strerror}") from None
    return result.exit_status


def _show(blocks: Sequence[Block], stream: TextIO) -> None:
    stream.write(terminal.render(blocks, terminal.Screen.of(stream)))


def _write_data(content: str | bytes) -> None:
    """Write JSON or CSV exactly, in UTF-8, unless a terminal would act on its control codes."""
    if sys.stdout.isatty():
        text = content if isinstance(content, str) else content.decode()
        sys.stdout.write(visible(text, keep="\n\t"))
    else:
        sys.stdout.buffer.write(content.encode() if isinstance(content, str) else content)
