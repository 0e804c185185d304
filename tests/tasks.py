"""Small environments whose right answers are known."""

import gymnasium
import numpy as np
from gymnasium import spaces

import habitus
from habitus.core.snapshot import snapshot


class Corridor(gymnasium.Env):
    """Walk right to the end for +1. `show` turns the position into an observation of `space`."""

    def __init__(self, space=None, show=int, length=6, first_action=0, limit=40):
        self.observation_space = spaces.Discrete(length) if space is None else space
        self.action_space = spaces.Discrete(2, start=first_action)
        self.show, self.length, self.limit = show, length, limit
        self.total_steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.steps = 0
        return self.show(0), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.position = max(self.position + (1 if action > self.action_space.start else -1), 0)
        self.steps += 1
        self.total_steps += 1
        done = self.position == self.length - 1
        return self.show(self.position), float(done), done, self.steps >= self.limit, {}


class Mdp(gymnasium.Env):
    """A random deterministic task with no end, and its exact action values."""

    def __init__(self, seed, states=6, actions=3):
        rng = np.random.default_rng(seed)
        self.next = rng.integers(states, size=(states, actions))
        self.next[:, 0] = (np.arange(states) + 1) % states
        self.rewards = rng.normal(size=(states, actions))
        self.observation_space = spaces.Discrete(states)
        self.action_space = spaces.Discrete(actions)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return 0, {}

    def step(self, action):
        reward, self.state = self.rewards[self.state, action], self.next[self.state, action]
        return self.state, reward, False, False, {}

    def exact(self, gamma, epsilon=0.0):
        q = np.zeros_like(self.rewards)
        for _ in range(2000):
            v = (1 - epsilon) * q.max(axis=1) + epsilon * q.mean(axis=1)
            q = self.rewards + gamma * v[self.next]
        return q


def values_at(agent, observation, learner=None):
    """A learner's action values in one state."""
    learner = learner or agent.machine.learner
    agent.reader.read(observation, None, False)
    learner.peek(agent.reader.percept.reading, 0, True, agent.acting_random)
    return learner.q.copy()


def assert_same_state(first, second):
    first, second = snapshot(first.interaction), snapshot(second.interaction)
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], name)


class Lock(gymnasium.Env):
    """Six digits must be entered in order, so each position needs an action of its own."""

    code = (1, 0, 2, 0, 1, 2)

    def __init__(self, space=None, show=int, prize=1.0, cost=0.0):
        self.observation_space = spaces.Discrete(7) if space is None else space
        self.action_space = spaces.Discrete(3)
        self.show, self.prize, self.cost = show, prize, cost

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.steps = 0
        return self.show(0), {}

    def step(self, action):
        self.position += int(action == self.code[self.position])
        self.steps += 1
        done = self.position == len(self.code)
        reward = self.prize * done - self.cost
        return self.show(self.position), reward, done, self.steps >= 50, {}


def opens_the_lock(agent, env=None):
    return habitus.evaluate(agent, env, episodes=1, deterministic=True).lengths == len(Lock.code)
