import numpy as np
import pytest
from gymnasium import spaces

from habitus.features.choice import choose_coding
from habitus.features.columns import Columns, fields_of
from habitus.features.scaling import Scaler
from habitus.features.states import UNSEEN, States


def test_states_get_the_numbers_that_a_dictionary_gives():
    rng, states, numbers = np.random.default_rng(0), States(np.arange(3)), {}
    for key in rng.integers(-12, 12, (20_000, 3)).astype(float):
        states.reserve(1)
        assert states.row(key, True) == numbers.setdefault(tuple(key), len(numbers) + 1)
    assert states.row(np.array([0.5, 0, 0]), False) == UNSEEN


def test_states_that_python_hashes_alike_stay_apart():
    states = States(np.arange(2))
    states.reserve(8)
    keys = [(0, -1), (0, -2), (-1, 0), (2**24, 0), (2**24 + 1, 0), (0.0, 1), (-0.0, 1)]
    assert hash(keys[0]) == hash(keys[1])
    assert [states.row(np.array(key, float), True) for key in keys] == [1, 2, 3, 4, 5, 6, 6]


def test_tiles_overlap_less_with_distance():
    coding = choose_coding(Columns(fields_of(spaces.Box(-3, 5, (2,)))), np.arange(2), 1, tiled=True)

    def active(*point):
        coding.encode(np.array(point, float), 0, True)
        return set(coding.active[0])

    shared = [len(active(0, 0) & active(step, 0)) for step in (0, 0.2, 0.4, 0.6, 0.81)]
    assert shared == [16, 12, 8, 4, 0]
    assert max(active(5, 5) | active(-3, -3)) < coding.tiles.size


@pytest.mark.parametrize("bound", [np.inf, 3e38])
def test_unbounded_columns_are_scaled_by_experience_and_survive_an_outlier(bound):
    scaler = Scaler(
        Columns(fields_of(spaces.Box(-bound, bound, (1,)))), np.arange(1), centred=False
    )
    values, scaled = np.random.default_rng(0).normal(500, 0.01, (2000, 1)), np.zeros((2000, 1))
    values[1000] = 1e9
    for value, out in zip(values, scaled, strict=True):
        scaler.apply(value, out, True)
    assert abs(scaled[1001:].mean()) < 0.1 and 0.3 < scaled[1001:].std() < 0.5
