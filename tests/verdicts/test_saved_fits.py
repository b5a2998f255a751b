"""A spec can always be simulated from its own fit."""

from pathlib import Path

import pytest

import marterdsl

HERE = Path(__file__).parent


def test_copies_take_the_place_of_a_value_that_the_other_estimates_contradict(tmp_path):
    spec, data = HERE / "from.marter", HERE / "from.csv"
    marterdsl.fit(spec, data, bootstrap=0).save(tmp_path / "f.json")
    simulated = marterdsl.run(spec, from_=tmp_path / "f.json", like=data, seed=1)
    assert simulated.time_in_state["221"] == 1


def test_unidentified_parameters_still_reproduce_the_fitted_proportions():
    data = marterdsl.run("intrans3", sessions=300, replicates=1, seed=1)
    fitted = marterdsl.fit("te", data, bootstrap=0)
    assert fitted.fits[0].unidentified
    simulated = marterdsl.run("te", from_=fitted, sessions=40_000, replicates=1, seed=1)
    assert simulated.proportions == pytest.approx(data.proportions, abs=0.01)
    assert "does not identify" in simulated.notes[0]


def test_a_chain_in_which_nobody_moves():
    data = marterdsl.run("intrans2", set={"p": 1e-9}, participants=20, sessions=5, seed=1)
    fitted = marterdsl.fit("intrans2", data, bootstrap=0)
    assert fitted.fits[0].parameters["p"].estimate == 0
    simulated = marterdsl.run("intrans2", from_=fitted, participants=3000, sessions=2, seed=1)
    assert list(simulated.time_in_state.values()) == pytest.approx([1 / 3] * 3, abs=0.03)
