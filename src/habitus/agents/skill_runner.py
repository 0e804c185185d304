"""Following one skill at a time from Python, without learning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from habitus.agents.assembly import Assembly
from habitus.agents.environments import Env
from habitus.agents.task import Task
from habitus.core.random import Random
from habitus.features.reader import Observation
from habitus.options.skills.layer import Layer


class SkillRun(NamedTuple):
    observations: list[Observation]
    arrived: bool
    """Whether the last is in a new abstract state."""


class SkillRunner:
    """`see` comes first: the other methods are about the observation that was seen last."""

    def __init__(self, agent: Assembly, layer: Layer) -> None:
        self.wiring, self.reader, self.lock = agent.wiring, agent.reader, agent._lock
        self.layer, self.reading = layer, agent.reader.percept.reading
        self.entry, self.random = np.zeros_like(layer.entry), Random(0)

    def see(
        self, observation: Observation, mask: ArrayLike | None = None, ended: bool = False
    ) -> None:
        self.reader.read(observation, mask, False, ended)

    def begin(self) -> None:
        self.layer.abstraction.enter(self.reading, self.entry)

    def has_arrived(self) -> bool:
        """Whether the abstract state has changed since `begin`."""
        return bool(self.layer.abstraction.has_changed(self.reading, self.entry))

    def act(self, skill: int, greedy: bool) -> int:
        """It leaves the skill's action values in `layer.skills.q`."""
        self.layer.abstraction.quantiser.apply(self.reading)
        self.layer.abstraction.track(self.reading, self.entry)
        return self.wiring.actions[self.layer.skills.peek(self.reading, skill, greedy, self.random)]

    def run(self, env: Env, observation: Observation, skill: int, greedy: bool) -> SkillRun:
        """Follow one skill from `observation`, the present one of `env`, for 100 steps at most."""
        task, observations, ended = Task(env), [observation], False
        self.see(observation)
        self.begin()
        while not ended and len(observations) <= min(self.layer.timeout, 100):
            observation, _, terminated, truncated, mask = task.step(self.act(skill, greedy))
            observations.append(observation)
            self.see(observation, mask, ended := terminated or truncated)
            if self.has_arrived():
                return SkillRun(observations, True)
        return SkillRun(observations, False)
