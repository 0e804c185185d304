"""The top of the hierarchy: it plans over options, for the task's reward or for novelty."""

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import highest
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.random import Random
from habitus.features.states import States
from habitus.options.skills.discovery import Quantiser
from habitus.options.skills.level import TERMINATED
from habitus.planning.learner import SweepingLearner
from habitus.planning.novelty import NoveltySearch

_SHARPNESS = 16  # An option with nine tenths of the best novelty gets a fifth of its weight.


class HighLevelPlanner(Part):
    """An `UpperLevel` with two plans, which share one model of the options between abstract states.

    Their values are never added, so no bonus has to be matched to the size of the rewards.
    """

    saved = ("for_reward", "advice")
    episodic = ("for_reward", "advice")

    def __init__(
        self, task: SweepingLearner, places: States, context: Quantiser, skills: int
    ) -> None:
        self.task, self.mask, self.gamma = task, task.mask, task.gamma
        self.novelty = NoveltySearch(task.sweeper.model, places, self.mask, skills)
        self.context, self.memory_size = context, 0
        self.prospects, self.way_back = np.ones(len(self.mask)), NO_ACTION
        self.advice, self.for_reward = np.zeros(len(self.mask)), False
        self.prospect, self.stuck = 5.0, False  # For when it is a layer's `FreeLevel`.

    def owns(self) -> Sections:
        return {self.task: "", self.novelty: "novelty"}

    @kernel
    def start(self, reading: Array) -> None:
        self.context.apply(reading)
        self.task.begin(reading, 0)
        self.novelty.arrive(reading, self.task.state(), self.prospects)

    @kernel
    def choose(self, reading: Array, curious: bool) -> int:
        self.for_reward = not curious and self.task.knows(reading)
        choice = self.task.choose() if self.for_reward else self.novelty.choose(self.task.state())
        for option in range(len(self.advice)):
            self.advice[option] = option == choice
        return choice

    @kernel
    def advise(self, reading: Array, curious: bool) -> None:
        self.choose(reading, curious)
        values, best = self.novelty.values, highest(self.novelty.values)
        for option in range(len(values)):
            if self.for_reward:
                self.advice[option] = self.task.explorer.policy[option]
            elif best:
                self.advice[option] = (values[option] / best) ** _SHARPNESS

    @kernel
    def release(self) -> None:
        pass

    @kernel
    def observe(
        self, reading: Array, done: int, tried: int, reward: float, discount: float, ending: int
    ) -> None:
        task, state = self.task, self.task.state()
        task.action, task.also = done, NO_ACTION if tried == done else tried
        self.novelty.note(state, done, tried)
        if ending == TERMINATED:
            task.finish(reward)
            return
        self.context.apply(reading)
        task.learn(reward, discount, reading)
        self.novelty.arrive(reading, task.state(), self.prospects)
        if done != NO_ACTION and self.way_back != NO_ACTION:
            self.novelty.ways_back[task.state(), self.way_back] = state

    @kernel
    def forget_rewards(self) -> None:
        """The reward may now be anywhere, so every place is worth another look."""
        self.task.sweeper.forget_rewards()
        self.novelty.counts[:] = 0

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        self.context.apply(reading)
        return self.task.peek(reading, 0, deterministic and self.task.knows(reading), random)
