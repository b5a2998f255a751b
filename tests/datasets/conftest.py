import pytest

from marterdsl.datasets.load import load_data
from marterdsl.datasets.options import DataOptions
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import DataError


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
