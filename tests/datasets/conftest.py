import re
import subprocess

import pytest

from marterdsl.datasets.load import load_data
from marterdsl.datasets.options import DataOptions
from marterdsl.datasets.remedies import parsed
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import DataError

REPEATED = ("by", "where", "column", "missing")


def shell_words(line):
    done = subprocess.run(["sh", "-c", f"printf '%s\\0' {line}"], capture_output=True, check=True)
    return done.stdout.decode().split("\0")[:-1]


def pairs_of(words):
    parts = [p for word in words for p in (word[2:].split("=", 1) if word[:2] == "--" else [word])]
    return list(zip(parts[::2], parts[1::2], strict=True))


def as_options(words):
    return parsed(pairs_of(words))


class Reader:
    """Loads text, bytes, paths or frames. A spec's choices are written as "AB BC CA"."""

    def __init__(self, folder):
        self.folder = folder

    def save(self, content, name="data.csv"):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, source, spec=None, *, keep=(), timed=False, all_columns=False, **options):
        source = self.save(source) if isinstance(source, str | bytes) else source
        wanted = (
            tuple(Choice.between(*pair) for pair in spec.split()) if isinstance(spec, str) else spec
        )
        asked = DataOptions.of(**options)
        return load_data(source, asked, wanted, keep=keep, timed=timed, all_columns=all_columns)

    def dataset(self, *arguments, **options):
        (group,) = self.load(*arguments, **options).groups
        return group.dataset

    def rows(self, *arguments, **options):
        return self.spelt(self.dataset(*arguments, **options))

    def notes(self, *arguments, **options):
        return " ".join(self.load(*arguments, **options).reading.notes)

    def refusal(self, *arguments, kind=DataError, **options):
        with pytest.raises(kind) as caught:
            self.load(*arguments, **options)
        return str(caught.value)

    def offered(self, source, spec=None, **options):
        """The rows that the command in a refusal reads, once a real shell has split its words."""
        line = re.search(r"^ +marterdsl data (.*)", self.refusal(source, spec, **options), re.M)[1]
        words = shell_words(line)
        first = next(i for i, word in enumerate(words) if word.startswith("--"))
        return self.spelt(
            load_data(words[:first], as_options(words[first:]), None).groups[0].dataset
        )

    def remedied(self, source, spec=None, *, which=0, **options):
        """The rows that are read with one of the sets of options that a refusal offers."""
        hint = self.refusal(source, spec, **options).partition("help:")[2]
        offers = re.findall(r"""(?:--[a-z]+(?:=\S*|\ (?:"[^"]*"|'[^']*'|\S+)) ?)+""", hint)
        for name, value in pairs_of(shell_words(offers[which].rstrip(",;. "))):
            options[name] = [*options.get(name, []), value] if name in REPEATED else value
        return self.rows(source, spec, **options)

    @staticmethod
    def spelt(dataset):
        """Each row as "participant session-or-weight pattern pattern ..."."""
        names = [dataset.participant.levels[code] for code in dataset.participant.codes]
        numbers = dataset.session if dataset.weight is None else dataset.weight
        return [
            " ".join([name, str(number), *("".join("?12"[r] for r in one) for one in responses)])
            for name, number, responses in zip(names, numbers, dataset.responses, strict=True)
        ]


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)
