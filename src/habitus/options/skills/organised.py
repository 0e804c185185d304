"""Self-organised skills as the agent's step sees them: one more kind of option, with a plan."""

import math
from typing import ClassVar

import numpy as np

from habitus.control.exploration import greedy, highest
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, ignore
from habitus.core.random import Random
from habitus.options.choices import Choices
from habitus.options.skills.discovery import SLOTS, EffectCounts, Quantiser
from habitus.options.skills.growing import GrowingLayer
from habitus.options.skills.level import GOING_ON, TERMINATED, TRUNCATED

ENDING = 4.0  # It outweighs whatever else changed, so that finishing is a skill of its own.
_TIMEOUT_VALUE = math.exp(-2)  # A skill's value when it expects to arrive only as it times out.


class Skills(Part):
    """The lowest layer of the hierarchy, and the search for its abstraction."""

    saved = ("revised",)
    section = "discovery"
    constants: ClassVar = {"ending_size": ENDING, "abstraction_slots": SLOTS}
    episodic = ("revised", "known_revisions")

    def __init__(
        self, layer: GrowingLayer, effects: EffectCounts, context: Quantiser, ended: int
    ) -> None:
        """`ended` is the column that shows skills an episode's end as one more kind of change."""
        self.layer, self.effects, self.context, self.ended = layer, effects, context, ended
        self.advice, self.memory_size = layer.advice, layer.memory_size
        self.revised, self.advising = False, True
        self.revisions, self.known_revisions = 0, 0
        self.restored()

    def owns(self) -> Sections:
        return {self.layer: "", self.effects: "discovery", self.context: "discovery.context"}

    def restored(self) -> None:
        self.layer.choices.live = self.layer.given + self.layer.clusters.used

    def discover(self) -> bool:
        """Add to the abstraction any columns that have earned a place. Returns whether one did."""
        added = self.effects.extend(self.layer.abstraction.quantiser, self.context)
        self.revised, self.revisions = self.revised or added, self.revisions + added
        return added

    @kernel
    def locate(self, reading: Array, action: int, terminated: bool) -> None:
        """Write the abstract state into the reading. `action` led here, or is `NO_ACTION`."""
        reading[self.ended] = ENDING * terminated
        self.effects.note(reading, action)
        self.layer.abstraction.quantiser.apply(reading)

    @kernel
    def start(self, reading: Array) -> None:
        self.layer.start(reading)

    @kernel
    def learn(
        self, reading: Array, action: int, reward: float, terminated: bool, truncated: bool
    ) -> None:
        if self.revised or self.known_revisions < self.revisions:
            # The abstraction has gained a column, which no skill brought about.
            self.revised, self.known_revisions = False, self.revisions
            self.start(reading)
        else:
            ending = TERMINATED if terminated else TRUNCATED if truncated else GOING_ON
            self.layer.observe(reading, action, action, reward, self.layer.gamma, ending)

    @kernel
    def describe(self, reading: Array, starting: bool, choices: Choices) -> None:
        """Each skill's greedy action. It ends in a new abstract state.

        A timeout is no function of the state, so in its place a skill that is stuck, or does not
        expect to arrive in time, gives up with the chance 1 ÷ twice the timeout.
        """
        layer, skills = self.layer, self.layer.skills
        choices.live = layer.given + layer.clusters.used
        if layer.clusters.used:
            skills.values.forward(skills.slot, skills.values.averages)
        for skill in range(layer.clusters.used):
            skills.read(skills.slot, skill, skills.values.averages)
            failing, option = (
                layer.free.stuck or highest(skills.q) < _TIMEOUT_VALUE,
                layer.given + skill,
            )
            choices.pick(option, greedy(skills.q))
            choices.stop[option] = failing / (2 * layer.timeout) if layer.waited else 1.0
            choices.available[option] = True

    @kernel
    def choose(self, reading: Array, curious: bool) -> int:
        return self.layer.choose(reading, curious)

    @kernel
    def advise(self, reading: Array, curious: bool) -> None:
        self.layer.advise(reading, curious)

    @kernel
    def for_reward(self) -> bool:
        return self.layer.for_reward

    @kernel
    def release(self) -> None:
        self.layer.release()

    @kernel
    def forget_rewards(self) -> None:
        self.layer.forget_rewards()

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        reading[self.ended] = 0
        return self.layer.act(reading, memory, deterministic, random)


class ExecutedSkills(Skills):
    """This and the next spare an agent compiling the half that it never calls."""

    advise = ignore


class AdvisingSkills(Skills):
    choose = act = ignore


class NoSkills(Part):
    """In the place of `Skills`, so that an agent without them compiles none of their code."""

    def __init__(self) -> None:
        self.advice, self.memory_size, self.advising = np.zeros(0), 0, False

    locate = start = learn = describe = choose = advise = for_reward = ignore
    release = forget_rewards = act = ignore
