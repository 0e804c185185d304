"""A task may give its mask in `info`, by a method or in its observation."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import habitus
from habitus import Flat, InputError, Opaca
from habitus.agents.registry import AGENTS
from tests.tasks import Mdp


class Guarded(Mdp):
    """One action is forbidden in each state. The allowed ones all cost, so it would look best."""

    def __init__(self, source, mask=None):
        super().__init__(0)
        self.source, self.rewards = source, -np.abs(self.rewards)
        self.mask = mask or (lambda state: np.arange(3) != 1 + state % 2)
        self.observation_space = spaces.Dict(state=self.observation_space)
        if source == "field":
            self.observation_space["action_mask"] = spaces.MultiBinary(3)
        if source == "method":
            self.action_masks = lambda: self.mask(self.state)

    def reset(self, **arguments):
        super().reset(**arguments)
        return self.shown()

    def step(self, action):
        assert self.mask(self.state)[action]
        reward = super().step(action)[1]
        observation, info = self.shown()
        return observation, reward, False, False, info

    def shown(self):
        mask = {"action_mask": self.mask(self.state)}
        observation = {"state": self.state} | (mask if self.source == "field" else {})
        return observation, mask if self.source == "info" else {}


SOURCES = ["info", "method", "field"]


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("source", SOURCES)
def test_no_forbidden_action_is_taken(name, source):
    env = gymnasium.wrappers.TimeLimit(Guarded(source), 30)
    settings = {"abstraction": lambda x: x["state"] // 2} if name == "habs-2007" else {}
    agent = habitus.make_agent(name, env, **settings).learn(1000)
    assert habitus.evaluate(agent, episodes=3, deterministic=False).lengths.sum() == 90
    env.unwrapped.state = 3
    assert {agent.predict(env.unwrapped.shown()[0])[0] for _ in range(50)} <= {0, 1}


@pytest.mark.parametrize("kind", [Opaca, habitus.Engine])
@pytest.mark.parametrize("source", SOURCES)
def test_a_watcher_values_only_the_allowed_actions(kind, source):
    env, pupil = Guarded(source), kind(Guarded(source), gamma=0.5)
    walker = Flat(env, epsilon=1)
    walker.watchers.append(pupil.watch)
    walker.learn(6000)
    env.rewards[np.arange(6), 1 + np.arange(6) % 2] = -1e9
    for state, value in enumerate(env.exact(0.5).max(axis=1)):
        env.state = state
        assert pupil.estimates(env.shown()[0]).value == pytest.approx(value, abs=0.02)


@pytest.mark.parametrize("source", ["info", "method"])
@pytest.mark.parametrize(
    "mask",
    [[1, 1], [[1, 1, 1]], np.ones((3, 1)), 1, "111", [0, 1, 2], [0, -np.inf, 0], [1, None, 1]],
)
def test_a_misshapen_mask_gets_a_clear_error(source, mask):
    with pytest.raises(InputError, match="action mask"):
        Flat(Guarded(source, lambda state: mask)).learn(1)


def test_a_field_must_have_an_entry_for_each_action():
    env = Guarded("field")
    env.action_space = spaces.Discrete(2)
    with pytest.raises(InputError, match="3 entries, and the task has 2 actions"):
        Flat(env)
