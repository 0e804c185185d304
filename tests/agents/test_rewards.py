"""No agent depends on the size of the rewards."""

import numpy as np
import pytest
from gymnasium import spaces

import habitus
from tests.tasks import Lock, opens_the_lock

REAL = spaces.Box(0, 6, (1,)), lambda p: np.float32([p])
WIDE = spaces.Box(0, 1, (7,)), lambda p: np.float32(np.arange(7) == p)
BITS = spaces.MultiBinary(21), lambda p: np.arange(21) // 3 == p
THIRDS = {"abstraction": lambda p: p // 2}
CASES = [
    *((name, (), {}) for name in ("flat", "flat-sweeping", "opaca", "engine", "habs")),
    *((name, REAL, {}) for name in ("flat", "opaca", "engine", "habs")),
    ("flat", WIDE, {}),
    ("habs", BITS, {}),
    ("habs-2007", (), THIRDS),
    ("engine", (), {"planning": {"goals": True}}),
]


@pytest.mark.parametrize(("name", "view", "settings"), CASES)
@pytest.mark.parametrize("cost", [0, 1 / 64])
def test_every_action_is_the_same_at_any_scale(name, view, settings, cost):
    def actions(scale):  # Powers of two change no rounding.
        taken, env = [], Lock(*view, prize=scale, cost=cost * scale)
        agent = habitus.make_agent(name, env, **settings)
        agent.watchers.append(lambda step: taken.append(step.action))
        agent.learn(1500)
        return taken

    assert actions(2.0**-14) == actions(1.0) == actions(2.0**14)


def test_the_engine_learns_a_tiny_reward():
    assert opens_the_lock(habitus.Engine(Lock(prize=1e-4)).learn(1000))
