"""The manual's examples are run, page by page and in order, in a scratch folder.

- `marter` is a whole spec; with `file=NAME` it is also saved, and with `fragment` only parsed.
- In `sh`, the lines that call marterdsl are run. They must end with 0, or as `# exit N` says.
  `power` is cut down to two studies.
- `python` blocks share one namespace on each page.
- Any other block is saved if it has `file=NAME`, and is otherwise left alone.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from marterdsl.cli import main
from marterdsl.cli.commands import COMMANDS
from marterdsl.cli.parser import option_groups
from marterdsl.language.syntax.parser import parse
from marterdsl.language.syntax.source import Source

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.M | re.S)


def run_shell(block, capsys):
    for line in re.split(r"\n|&&\s*", block.replace("\\\n", " ")):
        if not line.startswith("marterdsl "):
            continue
        words = shlex.split(line, comments=True)[1:]
        target = words[-1] if words[-2:-1] == [">"] else None
        expected = re.search(r"# exit (\d)", line)
        smaller = ["--studies=2", "--bootstrap=0", "--jobs=1"] if words[0] == "power" else []
        capsys.readouterr()
        status = main([*(words[:-2] if target else words), *smaller])
        printed = capsys.readouterr()
        assert status == (int(expected[1]) if expected else 0), f"{line}\n{printed.err}"
        if target:
            Path(target).write_text(printed.out, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder in ("specs", "tests/data"):
        shutil.copytree(ROOT / folder, folder)
    namespace = {}
    for language, marks, block in FENCE.findall(page.read_text(encoding="utf-8")):
        named = re.search(r"file=(\S+)", marks)
        file = named[1] if named else "example.marter"
        Path(file).write_text(block, encoding="utf-8")
        if language == "marter" and "fragment" in marks:
            parse(Source(page.name, block))
        elif language == "marter":
            assert main(["check", file]) == 0, capsys.readouterr().out
        elif language == "sh":
            run_shell(block, capsys)
        elif language == "python":
            exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_command_and_option_is_documented():
    page = "".join(
        (ROOT / "docs" / f"{name}.md").read_text("utf-8") for name in ("commands", "data")
    )
    options = [o for c in COMMANDS.values() for _, group in option_groups(c) for o in group]
    words = {*COMMANDS, *(option.flags[0] for option in options)}
    assert [word for word in words if not re.search(f"`{word}[ `]", page)] == []
