"""The top of the hierarchy: it plans over skills, for the task's reward or for novelty."""

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random
from habitus.features.states import States
from habitus.options.skills.discovery import Quantiser
from habitus.options.skills.growing import TERMINATED
from habitus.planning.learner import SweepingLearner
from habitus.planning.novelty import NoveltySearch


class HighLevelPlanner(Part):
    """A planner for the task and a scout for exploring, which share one model of the skills.

    Their values are never added, so no bonus has to be matched to the size of the rewards.
    The layer below writes `prospects`, and the `way_back` that would undo its last behaviour.
    """

    def __init__(self, task: SweepingLearner, places: States, context: Quantiser) -> None:
        self.task, self.mask, self.gamma = task, task.mask, task.gamma
        self.scout = NoveltySearch(task.sweeper.model, places, self.mask)
        self.context, self.memory_size = context, 0
        self.prospects, self.way_back = np.ones(len(self.mask)), NO_ACTION
        self.hope, self.probability = 5.0, 1.0  # For when it is a layer's free skill.

    @kernel
    def start(self, reading: Array) -> None:
        self.context.apply(reading)
        self.task.begin(reading, 0)
        self.scout.arrive(reading, self.task.state(), self.prospects)

    @kernel
    def choose(self, reading: Array, curious: bool) -> int:
        if not curious and self.task.knows(reading):
            return self.task.choose()
        return self.scout.choose(self.task.state())

    @kernel
    def release(self) -> None:
        pass

    @kernel
    def observe(
        self, reading: Array, done: int, tried: int, reward: float, discount: float, ending: int
    ) -> None:
        task, state = self.task, self.task.state()
        task.action, task.also = done, NO_ACTION if tried == done else tried
        self.scout.note(state, done, tried)
        if ending == TERMINATED:
            task.finish(reward)
            return
        self.context.apply(reading)
        task.learn(reward, discount, reading)
        self.scout.arrive(reading, task.state(), self.prospects)
        if done != NO_ACTION and self.way_back != NO_ACTION:
            self.scout.ways_back[task.state(), self.way_back] = state

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        self.context.apply(reading)
        return self.task.peek(reading, 0, deterministic and self.task.knows(reading), random)
