import pytest

import marterdsl


@pytest.fixture(scope="session")
def awkward_names():
    """Participants whose names a page, a figure or a spreadsheet might act on."""
    return ["<b>x</b>", "$a_b$", "田中", "=1+1", r"$\frac$"]


@pytest.fixture(scope="session")
def study(tmp_path_factory, awkward_names):
    path = tmp_path_factory.mktemp("study") / "study.csv"
    marterdsl.run("intrans2", output=path, participants=len(awkward_names), sessions=12, seed=1)
    header, *rows = path.read_text().splitlines()
    cells = (row.split(",", 1) for row in rows)
    named = [f"{awkward_names[int(number) - 1]},{rest}" for number, rest in cells]
    path.write_text("\n".join([header, *named]) + "\n", encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def report(study):
    specs = ["intrans2", "transitive4", "wst"]
    return marterdsl.report(specs, study, output=study.with_name("report.html"), bootstrap=9)
