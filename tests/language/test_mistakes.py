"""Wrong specs against their recorded messages.

`python tests/language/test_mistakes.py` records them anew, so that wording is reviewed as a diff.
"""

import re
from pathlib import Path

import pytest

from marterdsl.compiler import build, parse_spec
from marterdsl.compiler.default_choices import default_choices
from marterdsl.language import bundled
from marterdsl.support.diagnostics import SpecError

RECORD = Path(__file__).with_name("mistakes.txt")
CASES = re.findall(
    r"=== (.*?)\n(.*?)^---\n(.*?)\n?(?=^=== |\Z)", RECORD.read_text("utf-8"), re.S | re.M
)


def diagnose(text):
    try:
        spec = parse_spec(text)
        return build(spec, default_choices(spec)).warnings
    except SpecError as error:
        return error.diagnostics


def shown(problems):
    text = "".join(f"{problem}\n" for problem in problems)
    return re.sub(re.escape(str(bundled.FOLDER)) + r"[/\\]", "", text)


@pytest.mark.parametrize(("name", "text", "recorded"), CASES, ids=[case[0] for case in CASES])
def test_message_is_as_recorded(name, text, recorded):
    problems = diagnose(text)
    assert shown(problems) == recorded
    assert any(p.severity == "error" for p in problems) != name.startswith("warning")
    assert all(p.hint and p.span.line and p.span.column and p.span.excerpt for p in problems)


if __name__ == "__main__":
    cases = (f"=== {name}\n{text}---\n{shown(diagnose(text))}\n" for name, text, _ in CASES)
    RECORD.write_text("".join(cases), "utf-8")
