"""The response scale, with two responses and with a third that has no direction."""

import numpy as np
import pytest

from marterdsl.model.scale import FORCED_CHOICE, ResponseScale

THREE = ResponseScale(opposites=(2, 1, 3))


def test_turning_a_pair_round_keeps_missing_and_indifferent_responses():
    assert FORCED_CHOICE.flipped(np.array([[0, 1, 2]])).tolist() == [[0, 2, 1]]
    assert THREE.flipped(np.array([0, 1, 2, 3])).tolist() == [0, 2, 1, 3]


def test_patterns_ascend():
    assert FORCED_CHOICE.pattern_names(2) == ["11", "12", "21", "22"]
    assert THREE.pattern_names(2)[2:5] == ["13", "21", "22"]


@pytest.mark.parametrize("scale", [FORCED_CHOICE, THREE])
@pytest.mark.parametrize("n_choices", [1, 4])
def test_names_codes_and_indices_agree(scale, n_choices):
    names, codes = scale.pattern_names(n_choices), scale.patterns(n_choices)
    places = list(range(scale.n_patterns(n_choices)))
    assert codes.tolist() == [list(map(int, name)) for name in names]
    assert [scale.pattern_index(name) for name in names] == places
    assert [scale.pattern_name(place, n_choices) for place in places] == names
    assert scale.pattern_indices(codes)[0].tolist() == places


def test_missing_responses_are_not_counted_and_leave_a_pattern_incomplete():
    responses = np.array([[1, 3, 3], [0, 2, 1]], np.int8)
    assert THREE.counts(responses, axis=1).tolist() == [[1, 0, 2], [1, 1, 0]]
    assert THREE.pattern_indices(responses)[1].tolist() == [True, False]
