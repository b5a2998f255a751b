"""A command in a message or a report means the same when it is pasted into a shell."""

import json
import random
import re
import subprocess
import sys

import pytest

from marterdsl.support.wording import command_text

LETTERS = "aé1 \"'\\$`!%^&|<>()*?[]{}~#;,=@-"
_rng = random.Random(1)
WORDS = ["", "%PATH%", r"C:\My data\\", '"A" vs "B"']
WORDS += ["".join(_rng.choices(LETTERS, k=_rng.randint(1, 6))) for _ in range(600)]


def test_the_systems_own_shell_gives_back_each_word():
    echo = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    line = command_text([*echo, *WORDS])
    done = subprocess.run(line, shell=True, capture_output=True, check=True)
    assert json.loads(done.stdout) == WORDS


def through_cmd(line):
    """What cmd passes on: it expands %NAME%, and outside quotes acts on & | < > and drops ^."""
    assert not re.search(r"%\w+%", line)
    parts = line.split('"')
    assert not re.search(r"[&|<>()]", "".join(parts[::2]))
    parts[::2] = [re.sub(r"\^(.)", r"\1", part) for part in parts[::2]]
    return '"'.join(parts)


def split_as_windows(line):
    """The C runtime's rules, from Microsoft's "Parsing C command-line arguments"."""
    words, quoted, at = [""], False, 0
    while at < len(line):
        if backslashes := re.match(r'\\+(?=")', line[at:]):
            pairs, odd = divmod(backslashes.end(), 2)
            words[-1] += "\\" * pairs + '"' * odd
            at += 2 * (pairs + odd)
            continue
        if quoted and line.startswith('""', at):
            words[-1] += '"'
            at += 1
        elif line[at] == '"':
            quoted = not quoted
        elif line[at] == " " and not quoted:
            words.append("")
        else:
            words[-1] += line[at]
        at += 1
    return words


def test_a_model_of_cmd_gives_back_each_word(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert split_as_windows(through_cmd(command_text(WORDS))) == WORDS


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_ordinary_words_are_spelt_alike_for_every_shell(platform, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    words = ["fit", "my data.csv", "--set", "p[a]=0.1", "--where", "day!=1"]
    assert command_text(words) == 'fit "my data.csv" --set "p[a]=0.1" --where "day!=1"'
