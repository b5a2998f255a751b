"""How the result of `check` is shown."""

from marterdsl.render.blocks import Block, Code, Table, fields
from marterdsl.results.check import CheckedSpec, CheckResult
from marterdsl.support.wording import counted


def blocks(result: CheckResult) -> list[Block]:
    verdicts = "\n".join(map(_verdict, result.specs))
    return [*(Code(str(finding)) for finding in result.diagnostics), Code(verdicts)]


def _verdict(spec: CheckedSpec) -> str:
    counts = {"error": spec.errors, "warning": spec.warnings}
    found = " and ".join(counted(n, kind) for kind, n in counts.items() if n)
    verdict = f"{spec.spec}: {found or 'ok'}"
    if spec.stand_in:
        verdict += f" (it takes the data's pairs; checked with {', '.join(spec.stand_in[:10])})"
    return verdict


def tidy(result: CheckResult) -> dict[str, Table]:
    header = ["file", "line", "column", "severity", "message", "hint"]
    rows = [fields(finding, header) for finding in result.diagnostics]
    return {"diagnostics": Table("Diagnostics", header, rows)}
