"""HABS (Moerman, Bakker and Wiering, 2007): a layer of self-organising skills below a policy."""

from typing import Protocol

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.control.control import Control
from habitus.control.replay import Replay
from habitus.control.td import TDLearner
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.random import Random
from habitus.options.skills.abstraction import Abstraction
from habitus.options.skills.clusters import Clusters
from habitus.options.skills.record import MATCHED, MISMATCHED, TIMED_OUT, Record
from habitus.options.skills.settings import SkillSettings

# What `act` keeps in a caller's memory. The entry follows, and then the memory of `above`.
SKILL, AGE, ENTRY = range(3)


class Acting(Protocol):
    """Whatever can choose among a layer's skills without learning, as a `Machine` does."""

    memory_size: int

    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int: ...


class Layer(Part):
    """Skills that are the actions of another state machine, `above`.

    `above` hears of each finished skill and cannot tell a skill from an action. So it may be a
    flat learner, or a further layer.
    """

    section = "skills"

    def __init__(
        self,
        above: Acting,
        skills: TDLearner | Replay,
        abstraction: Abstraction,
        clusters: Clusters,
        timeout: int,
    ) -> None:
        self.above, self.skills, self.mask = above, skills, skills.mask
        self.abstraction, self.clusters, self.timeout = abstraction, clusters, timeout
        self.record = Record(len(abstraction.behaviour))
        self.age, self.gathered, self.options = 0, 0.0, skills.policies
        self.entry = np.zeros(len(abstraction.remembered))
        self.memory_size = ENTRY + len(self.entry) + above.memory_size

    def owns(self) -> Sections:
        return {
            self.skills: "skills",
            self.clusters: "skills",
            self.abstraction: "skills.abstraction",
            self.record: "skills.record",
        }

    @kernel
    def run(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        """Behave without learning. `memory` is all zeros when an episode starts."""
        entry = memory[ENTRY:]
        arrived = memory[AGE] == 0 or self.abstraction.has_changed(reading, entry)
        if arrived:
            self.abstraction.enter(reading, entry)
        self.abstraction.track(reading, entry)
        known = 0 <= memory[SKILL] < self.options
        if arrived or memory[AGE] >= self.timeout or not known:
            memory[SKILL] = self.above.act(reading, entry[len(self.entry) :], deterministic, random)
            memory[AGE] = 0
        memory[AGE] += 1
        return self._behave(reading, memory, deterministic, random)

    act = run

    @kernel
    def _behave(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        return self.skills.peek(reading, int(memory[SKILL]), deterministic, random)


class SkillLayer(Layer):
    """The published algorithm."""

    above: Control
    skills: TDLearner
    saved = ("age", "gathered", "entry")
    episodic = ("age", "gathered", "entry")

    def __init__(
        self,
        above: Control,
        skills: TDLearner,
        abstraction: Abstraction,
        clusters: Clusters,
        settings: SkillSettings,
    ) -> None:
        super().__init__(above, skills, abstraction, clusters, settings.timeout)
        self.timeout_reward = settings.timeout_reward
        self.mismatch_reward = settings.mismatch_reward

    def owns(self) -> Sections:
        return super().owns() | {self.above.learner: "high_level", self.skills.random: "random"}

    @kernel
    def start(self, reading: Array) -> int:
        self.abstraction.enter(reading, self.entry)
        return self._launch(self.above.start(reading), reading)

    @kernel
    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool) -> int:
        """The slides' pseudo-code, one action at a time."""
        skills, skill, ended = self.skills, self.skills.policy, terminated or truncated
        behaviour = self.abstraction.behaviour
        self.gathered += reward
        self.age += 1
        if self.abstraction.has_changed(reading, self.entry):
            self.abstraction.measure_behaviour(reading, self.entry)
            if self.clusters.nearest(behaviour) == skill:
                skills.finish(1.0)
                self.clusters.move(skill, behaviour)
                self.record.add(skill, MATCHED, self.age, behaviour)
            else:
                skills.finish(self.mismatch_reward)
                self.record.add(skill, MISMATCHED, self.age, behaviour)
            self.abstraction.enter(reading, self.entry)
        elif self.age >= self.timeout or terminated:
            skills.finish(self.timeout_reward)
            self.record.add(skill, TIMED_OUT, self.age, behaviour)
            self.abstraction.track(reading, self.entry)
        else:
            self.abstraction.track(reading, self.entry)
            skills.learn(0.0, skills.gamma, reading)
            if not ended:
                return skills.choose()
        skill = self.above.step(reading, self.gathered, terminated, truncated)
        return NO_ACTION if ended else self._launch(skill, reading)

    @kernel
    def _launch(self, skill: int, reading: Array) -> int:
        self.age, self.gathered = 0, 0.0
        self.skills.begin(reading, skill)
        return self.skills.choose()

    @kernel
    def probability(self) -> float:
        """Of the last action, given the running skill."""
        return self.skills.probability
