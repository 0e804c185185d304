import numpy as np
import pytest
from gymnasium import spaces

import habitus
from habitus.core.snapshot import snapshot
from habitus.experiments.search_space import search_space
from tests.tasks import Corridor

THIRDS = {"abstraction": lambda x: x // 3}


def whole():
    return Corridor(length=12, limit=100)


def reals():
    return Corridor(spaces.Box(0, 11, (1,)), lambda x: np.float32([x]), length=12, limit=100)


def learned(agent):
    """The values, which decide all that it does. Option models count only through them."""
    state = snapshot(agent.learn(1500).interaction)
    return [state[key] for key in sorted(state) if ".models." not in key]


@pytest.mark.parametrize(
    ("name", "task", "given"),
    [
        ("habs", whole, THIRDS),
        ("habs", reals, THIRDS),
        ("habs-2007", whole, THIRDS),
        ("flat", whole, {}),
        ("flat", reals, {}),
        ("flat-sweeping", whole, {}),
        ("opaca", whole, {}),
        ("engine", lambda: "FrozenLake-v1", {}),
        ("engine", reals, {}),
        ("engine", whole, {"options": 0}),
    ],
)
def test_a_setting_is_searched_just_if_it_changes_what_is_learned(name, task, given):
    agent = habitus.make_agent(name, task(), **given)
    used = set()
    for setting, values in agent.tunable.items():
        low, high = (
            learned(habitus.make_agent(name, task(), **given, **{setting: value}))
            for value in (values[0], values[-1])
        )
        if not all(np.array_equal(a, b, equal_nan=True) for a, b in zip(low, high, strict=True)):
            used.add(setting)
    assert set(search_space(agent, given)) == used
